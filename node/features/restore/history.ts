// The conversation is a tree, but the files have only one history. So the files of a point in the tree are those of its
// time, and the way there is to take back what the agent and earlier restores have done since, on any branch.
import { isCustom, RESTORE, type Session } from "../../core/branches.ts";
import type { JournalRecord } from "../../workspace/journal/records.ts";

/** Epoch milliseconds, both included. */
export interface Stretch {
	start: number;
	end: number;
}

/** Oldest first. A fork has its parent's restores, but not the changes that they took back, so it disowns them. */
export function restoresOf(session: Session): Stretch[] {
	const all = session.getEntries().flatMap((entry) => (isCustom(entry, RESTORE) ? [Object(entry.data)] : []));
	return all.filter((data) => data.session === session.getSessionId());
}

/** The changes in a stretch that were not the user's own. A revert in a review is the user's. */
export function changesIn(stretch: Stretch, records: JournalRecord[], restores: Stretch[]): JournalRecord[] {
	const holds = ({ start, end }: Stretch, time: number) => start <= time && time <= end;
	const doubts = new Map<string, string>();
	return records.flatMap(({ kind, changes }): JournalRecord[] => {
		if (kind === "format") return [{ kind, changes }];
		const counts = (time: number) =>
			kind === "agent" || (kind === "revert" && restores.some((one) => holds(one, time)));
		const inside = changes.filter(({ time }) => holds(stretch, time) && counts(time));
		for (const { path, uncertain } of inside) if (uncertain) doubts.set(path, uncertain);
		// A restore may have taken an uncertain change back. To undo that alone would bring the change in again.
		const steps =
			kind === "revert" ? inside.map((change) => ({ ...change, uncertain: doubts.get(change.path) })) : inside;
		return steps.length > 0 ? [{ kind: "agent", turn: "", changes: steps }] : [];
	});
}
