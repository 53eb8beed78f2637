// Decides which of the changes between two snapshots are a command's own.
import { isInside } from "../../core/paths.ts";
import { statOf } from "../disk.ts";
import type { Note } from "./activity.ts";
import { type Call, type Claims, claimsOf } from "./claims.ts";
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
/** Even a utility can wait or work for longer than this, and then a person had the time to write too. */
const BRIEF_MS = 2000;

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

/** A call that was running between two snapshots. */
export interface Running extends Call {
	/** When it could begin. */
	since: number;
}

function isClaimed({ path, from, before, after }: Change, claims: Claims): boolean {
	if (!after) return claims.has("remove", path);
	if (from && !claims.has("remove", from)) return false;
	if (before?.oid === after.oid) return Boolean(from) || claims.has("mode", path);
	return claims.has("write", path) || (!before && claims.has("create", path));
}

/** A change is a command's own if its words say so, and nobody else had the time to write that file too. */
export function doubtUnclaimed(changes: Change[], calls: Running[], { end }: Span): Change[] {
	if (changes.length === 0) return changes;
	const said = calls.filter(({ since }) => end - since <= BRIEF_MS).map(claimsOf);
	const uncertain = `changed while ${calls.map(({ name }) => name).join(" and ")} ran`;
	return changes.map((change) =>
		change.uncertain || said.some((claims) => isClaimed(change, claims)) ? change : { ...change, uncertain },
	);
}
