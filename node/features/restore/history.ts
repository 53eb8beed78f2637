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
	return records.flatMap(({ kind, changes }): JournalRecord[] => {
		if (kind === "format") return [{ kind, changes }];
		const counts = (time: number) =>
			kind === "agent" || (kind === "revert" && restores.some((one) => holds(one, time)));
		const inside = changes.filter(({ time }) => holds(stretch, time) && counts(time));
		return inside.length > 0 ? [{ kind: "agent", turn: "", changes: inside }] : [];
	});
}
