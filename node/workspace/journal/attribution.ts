// Decides which of the changes between two snapshots are a command's own.
import { basename } from "node:path";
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
	/** Whether another of the session's commands was still running at `end`. */
	goesOn: boolean;
	/** What else went on meanwhile. */
	notes: Note[];
}

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 20;
/** A command that takes this long leaves a person time to change a few files with some other program. */
const SLOW_MS = 1000;
const MOST_STRAYS = 3;

/** Whether another session's command was running when the file last changed. */
function overlapsCommand(path: string, { session, notes }: Span): boolean {
	const others = notes.filter((note) => !note.writes && note.writer !== session && isInside(note.root, path));
	if (others.length === 0) return false;
	const changed = statOf(path)?.ctimeMs;
	if (changed === undefined) return true;
	return others.some(({ start, end = changed }) => start - CLOCK_SLACK_MS <= changed && Math.floor(changed) <= end);
}

/** Whether something unknown wrote the file while the second snapshot was being taken, after the command had ended. */
function changedAfter(path: string, writes: Change[], { end, goesOn }: Span): boolean {
	const changed = Math.floor(statOf(path)?.ctimeMs ?? 0);
	// A time in the future is that of a file server's clock.
	return !goesOn && changed > Math.max(end, ...writes.map(({ time }) => time)) && changed <= Date.now();
}

function doubtAbout(path: string, writes: (Change & { writer: string })[], span: Span): string | undefined {
	if (span.movedHead) return "HEAD moved";
	// A write after the end, such as the auto-save of a buffer that has just followed, says what the command left.
	const meddled = writes.some((w) => w.writer !== span.session && w.time < span.end && !sameVersion(w.before, w.after));
	if (meddled || overlapsCommand(path, span) || changedAfter(path, writes, span)) return "another writer was active";
	return undefined;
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
		const uncertain = doubtAbout(difference.path, writes, span);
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

/** What is known of the commands that ran between two snapshots. */
export interface Commands {
	milliseconds: number;
	/** The text of each. One without may be expected to change any file. */
	texts: (string | undefined)[];
	/** The files that the session has certainly changed before. */
	earlier(): Set<string>;
}

/**
 * No system says who wrote a file. So a few changes during a slow command, to files that the agent has neither named
 * nor worked on, are not taken for its own. Many at once are a formatter's or a generator's.
 */
export function doubtStrays(changes: Change[], { milliseconds, texts, earlier }: Commands): Change[] {
	if (milliseconds < SLOW_MS || changes.length === 0) return changes;
	const known = earlier();
	const isExpected = (path: string) => known.has(path) || texts.some((text) => text?.includes(basename(path)) ?? true);
	const strays = changes.filter(({ path, from, uncertain }) => !uncertain && !isExpected(from ?? path));
	if (strays.length > MOST_STRAYS) return changes;
	const uncertain = "the command does not name this file";
	return changes.map((change) => (strays.includes(change) ? { ...change, uncertain } : change));
}
