// The tree as rows. A line goes straight on, and only its side branches are indented, so a long session stays narrow.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";

export interface Row {
	entry: SessionEntry;
	/** The lines to the left of it, and its own dot. */
	graph: string;
	/** Whether it lies on the way to the leaf. */
	isActive: boolean;
}

interface Node extends Row {
	children: Node[];
}

/** Lanes beyond this many characters are cut on the left. */
const MOST_LANES = 12;

/** The rows of the entries that are `shown`. Each of the rest hands its children up. It ends on any input. */
export function layOut(
	entries: SessionEntry[],
	active: Set<SessionEntry>,
	shown: (entry: SessionEntry) => boolean,
): Row[] {
	const byId = new Map(entries.map((entry) => [entry.id, entry]));
	const root = { children: [] as Node[], isActive: true };
	/** For each entry, the node that its children hang from. */
	const anchors = new Map<SessionEntry, typeof root>();
	for (const last of byId.values()) {
		// A parent comes first in the file, unless that was mended.
		const unplaced: SessionEntry[] = [];
		let above: SessionEntry | undefined = last;
		for (; above && !anchors.has(above); above = byId.get(above.parentId ?? "")) {
			anchors.set(above, root);
			unplaced.push(above);
		}
		let anchor = (above && anchors.get(above)) ?? root;
		for (const entry of unplaced.reverse()) {
			if (shown(entry)) {
				const node: Node = { entry, graph: "", isActive: active.has(entry), children: [] };
				anchor.children.push(node);
				anchor = node;
			}
			anchors.set(entry, anchor);
		}
	}

	const rows: Row[] = [];
	const stack: [node: Node, lead: string, lanes: string][] = [];
	function pushChildren({ children, isActive }: typeof root, lanes: string): void {
		// Past the leaf, nothing goes straight on.
		const straight = isActive ? children.find((child) => child.isActive) : children.at(-1);
		if (straight) stack.push([straight, lanes, lanes]);
		const sides = children.filter((child) => child !== straight).reverse();
		for (const [index, side] of sides.entries()) {
			const [lead, lane] = index === 0 && !straight ? ["╰─", "  "] : ["├─", "│ "];
			stack.push([side, (lanes + lead).slice(-MOST_LANES), (lanes + lane).slice(-MOST_LANES)]);
		}
	}
	pushChildren(root, "");
	for (let next = stack.pop(); next; next = stack.pop()) {
		const [node, lead, lanes] = next;
		node.graph = lead + (node.isActive ? "●" : "○");
		rows.push(node);
		pushChildren(node, lanes);
	}
	return rows;
}
