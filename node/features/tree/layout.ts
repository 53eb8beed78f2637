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
	/** The lines to the left of its children. */
	lanes: string;
	youngest: Node | undefined;
	elder: Node | undefined;
}

type Fork = Pick<Node, "youngest" | "isActive" | "lanes">;

/** Lanes beyond this many characters are cut on the left. */
const MOST_LANES = 12;
const NONE = -1;

/** The index of each entry's parent. Only a branch's first entry does not follow it, so few need be looked up. */
function parentsOf(entries: SessionEntry[]): Int32Array {
	const parents = new Int32Array(entries.length);
	const sought = new Map<string | null, number[]>();
	let before: string | null = null;
	entries.forEach(({ id, parentId }, index) => {
		parents[index] = parentId === before ? index - 1 : NONE;
		if (parentId !== before && !sought.get(parentId)?.push(index)) sought.set(parentId, [index]);
		before = id;
	});
	entries.forEach(({ id }, index) => {
		const children = sought.get(id);
		if (children) for (const child of children) parents[child] = index;
	});
	return parents;
}

/** The tree of the entries that are `shown`. Each of the rest hands its children up. It ends on any input. */
function grow(entries: SessionEntry[], leaf: string | null, shown: (entry: SessionEntry) => boolean): Fork {
	const root: Fork = { youngest: undefined, isActive: true, lanes: "" };
	const parents = parentsOf(entries);
	const active = new Uint8Array(entries.length);
	const last = entries.findLastIndex(({ id }) => id === leaf);
	for (let at = last; active[at] === 0; at = parents[at] as number) active[at] = 1;
	/** Where each placed entry's children hang: from its own node if it is shown. */
	const anchors: (Fork | undefined)[] = Array(entries.length);
	// A parent comes first in the file, unless that was mended.
	const unplaced: number[] = [];
	entries.forEach((_entry, index) => {
		let above = index;
		for (; above !== NONE && !anchors[above]; above = parents[above] as number) {
			anchors[above] = root;
			unplaced.push(above);
		}
		let anchor = anchors[above] ?? root;
		for (let at = unplaced.pop(); at !== undefined; at = unplaced.pop()) {
			const entry = entries[at] as SessionEntry;
			if (shown(entry)) {
				const elder = anchor.youngest;
				anchor.youngest = { entry, graph: "", isActive: active[at] === 1, lanes: "", youngest: undefined, elder };
				anchor = anchor.youngest;
			}
			anchors[at] = anchor;
		}
	});
	return root;
}

export function layOut(entries: SessionEntry[], leaf: string | null, shown: (entry: SessionEntry) => boolean): Row[] {
	const rows: Row[] = [];
	const stack: Node[] = [];
	function push(node: Node, lead: string, lanes: string): void {
		node.graph = lead + (node.isActive ? "●" : "○");
		node.lanes = lanes;
		stack.push(node);
	}
	function pushChildren({ youngest, isActive, lanes }: Fork): void {
		// Past the leaf, nothing goes straight on.
		let straight = youngest;
		while (isActive && straight && !straight.isActive) straight = straight.elder;
		if (straight) push(straight, lanes, lanes);
		for (let node = youngest; node; node = node.elder) {
			if (node === straight) continue;
			const [lead, lane] = node === youngest && !straight ? ["╰─", "  "] : ["├─", "│ "];
			push(node, (lanes + lead).slice(-MOST_LANES), (lanes + lane).slice(-MOST_LANES));
		}
	}
	pushChildren(grow(entries, leaf, shown));
	for (let node = stack.pop(); node; node = stack.pop()) {
		rows.push(node);
		pushChildren(node);
	}
	return rows;
}
