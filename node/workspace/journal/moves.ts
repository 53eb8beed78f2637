import { splitLines } from "../lines.ts";
import type { Change } from "./records.ts";
import type { Store } from "./store.ts";

/** Past this many pairs of a deleted and a new file, only those with the same content are matched. */
const MAX_PAIRS = 400;

/** The share of their lines that two files have in common. */
function likeness(a: Set<string>, b: Set<string>): number {
	return a.intersection(b).size / Math.max(a.size, b.size);
}

/** Joins each deleted file and the new file that it became into one change. */
export async function findMoves(changes: Change[], store: Store): Promise<Change[]> {
	const deleted = new Set(changes.filter((change) => !change.after));
	const created = new Set(changes.filter((change) => !change.before));
	const sources = new Map<Change, Change>();
	const pair = (target: Change, source: Change) => {
		sources.set(target, source);
		created.delete(target);
		deleted.delete(source);
	};

	const byContent = Map.groupBy(deleted, (change) => change.before?.oid);
	for (const target of created) {
		const source = byContent.get(target.after?.oid)?.shift();
		if (source) pair(target, source);
	}

	const pairs = deleted.size * created.size;
	if (pairs > 0 && pairs <= MAX_PAIRS) {
		const candidates = [...deleted, ...created];
		const contentOf = await store.load(candidates.map((change) => change.before ?? change.after));
		const read = (change: Change) => contentOf(change.before ?? change.after)?.bytes.toString("latin1") ?? "";
		const lines = new Map(candidates.map((change) => [change, new Set(splitLines(read(change)))]));
		for (const target of created) {
			const score = (source: Change) => likeness(lines.get(source) ?? new Set(), lines.get(target) ?? new Set());
			const [best] = [...deleted].filter((source) => score(source) >= 0.5).sort((a, b) => score(b) - score(a));
			if (best) pair(target, best);
		}
	}

	const moved = new Set(sources.values());
	return changes.flatMap((change) => {
		const source = sources.get(change);
		if (!source) return moved.has(change) ? [] : change;
		return { ...change, from: source.path, before: source.before, uncertain: change.uncertain ?? source.uncertain };
	});
}
