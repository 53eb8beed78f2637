// Decides which of the changes between two snapshots are a command's own.
import { isInside } from "../../core/paths.ts";
import { statOf } from "../disk.ts";
import type { Note } from "./activity.ts";
import { type Change, sameVersion } from "./records.ts";
import type { Difference } from "./snapshots.ts";

export interface Span {
	session: string;
	/** When the first snapshot began. */
	start: number;
	/** When the second began. */
	end: number;
	movedHead: boolean;
	/** What else went on meanwhile. */
	notes: Note[];
}

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 20;

/** Whether another session's command was running when the file last changed. */
function overlapsCommand(path: string, { session, notes }: Span): boolean {
	const others = notes.filter((note) => !note.writes && note.writer !== session && isInside(note.root, path));
	if (others.length === 0) return false;
	const changed = statOf(path)?.ctimeMs;
	if (changed === undefined) return true;
	return others.some(({ start, end = changed }) => start - CLOCK_SLACK_MS <= changed && changed <= end);
}

/** The steps from `before` to `after` that the exact writes made meanwhile do not account for. */
function unexplained({ path, before, after }: Difference, writes: Change[], span: Span): Change[] {
	// A write made while the second snapshot was being taken may have missed it.
	const seen = writes.slice(0, writes.findLastIndex((w) => w.time < span.end || sameVersion(w.after, after)) + 1);
	const steps: Change[] = [];
	let at = before;
	for (const write of seen) {
		// And one made during the first may be in it already.
		if (sameVersion(write.after, at)) continue;
		if (!sameVersion(write.before, at)) steps.push({ path, before: at, after: write.before, time: write.time - 0.5 });
		at = write.after;
	}
	const time = Math.max(span.end, ...seen.map((write) => write.time + 0.5));
	return sameVersion(at, after) ? steps : [...steps, { path, before: at, after, time }];
}

export function attribute(differences: Difference[], span: Span): Change[] {
	const exact = span.notes.flatMap(({ writer, writes = [] }) => writes.map((write) => ({ ...write, writer })));
	const byPath = Map.groupBy(
		exact.toSorted((a, b) => a.time - b.time),
		(write) => write.path,
	);
	return differences.flatMap((difference) => {
		const writes = byPath.get(difference.path) ?? [];
		const isShared = writes.some(({ writer }) => writer !== span.session) || overlapsCommand(difference.path, span);
		const uncertain = span.movedHead ? "HEAD moved" : isShared ? "another writer was active" : undefined;
		return unexplained(difference, writes, span).map((change) => ({ ...change, uncertain }));
	});
}

/** A file that appears but is older than the command was ignored or elsewhere before. Deleting it would be no revert. */
export function doubtOldFiles(changes: Change[], { start }: Span): Change[] {
	return changes.map((change) => {
		const born = change.before ? undefined : statOf(change.path)?.birthtimeMs;
		return born && born < start - CLOCK_SLACK_MS ? { ...change, uncertain: "the file existed before" } : change;
	});
}
