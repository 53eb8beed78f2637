// The tree as rows. A line goes straight on, and only its side branches are indented, so a long session stays narrow.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";

export interface Row {
	entry: SessionEntry;
	/** The lines to the left of it, and its own dot. */
	graph: string;
	/** Whether it lies on the way to the leaf. */
	isActive: boolean;
}

/** Children are a linked list, newest first, since nearly every node has just one. */
interface Node extends Row {
	parent: Node | undefined;
	/** Where its children hang, once it is placed: from itself if it is shown. */
	anchor: Fork | undefined;
	youngest: Node | undefined;
	elder: Node | undefined;
}

type Fork = Pick<Node, "youngest" | "isActive">;

/** Lanes beyond this many characters are cut on the left. */
const MOST_LANES = 12;

/** The tree of the entries that are `shown`. Each of the rest hands its children up. It ends on any input. */
function grow(entries: SessionEntry[], leaf: string | null, shown: (entry: SessionEntry) => boolean): Fork {
	const root: Fork = { youngest: undefined, isActive: true };
	const nodes = new Map<string | null, Node>();
	const none = undefined;
	entries.forEach((entry) => {
		nodes.set(entry.id, { entry, graph: "", isActive: false, parent: none, anchor: none, youngest: none, elder: none });
	});
	// A parent comes first in the file, unless that was mended.
	const unplaced: Node[] = [];
	nodes.forEach((last) => {
		let above: Node | undefined = last;
		for (; above && !above.anchor; above = above.parent) {
			above.anchor = root;
			above.parent = nodes.get(above.entry.parentId);
			unplaced.push(above);
		}
		let anchor = above?.anchor ?? root;
		for (let node = unplaced.pop(); node; node = unplaced.pop()) {
			if (shown(node.entry)) {
				node.elder = anchor.youngest;
				anchor.youngest = node;
				anchor = node;
			}
			node.anchor = anchor;
		}
	});
	for (let node = nodes.get(leaf); node && !node.isActive; node = node.parent) node.isActive = true;
	return root;
}

export function layOut(entries: SessionEntry[], leaf: string | null, shown: (entry: SessionEntry) => boolean): Row[] {
	const rows: Row[] = [];
	const stack: { node: Node; lead: string; lanes: string }[] = [];
	function pushChildren({ youngest, isActive }: Fork, lanes: string): void {
		// Past the leaf, nothing goes straight on.
		let straight = youngest;
		while (isActive && straight && !straight.isActive) straight = straight.elder;
		if (straight) stack.push({ node: straight, lead: lanes, lanes });
		for (let node = youngest; node; node = node.elder) {
			if (node === straight) continue;
			const [lead, lane] = node === youngest && !straight ? ["╰─", "  "] : ["├─", "│ "];
			stack.push({ node, lead: (lanes + lead).slice(-MOST_LANES), lanes: (lanes + lane).slice(-MOST_LANES) });
		}
	}
	pushChildren(grow(entries, leaf, shown), "");
	for (let next = stack.pop(); next; next = stack.pop()) {
		next.node.graph = next.lead + (next.node.isActive ? "●" : "○");
		rows.push(next.node);
		pushChildren(next.node, next.lanes);
	}
	return rows;
}
