// What is left of recorded changes in the files as they are now, and how to keep or revert it.
import { type Content, isEditable, isLink, sameContent, sameMode } from "./disk.ts";
import type { Journal } from "./journal/journal.ts";
import type { Origin } from "./journal/records.ts";
import { advance, type Trail, textOf } from "./journal/trail.ts";
import { applyHunks, diffLines, splitLines } from "./lines.ts";
import { contentWith, type Edit, type OpenFile, visibleContent } from "./plan.ts";
import { retryingStale, type Workspace } from "./workspace.ts";

/** A session's write path and journal. */
export interface Files {
	workspace: Workspace;
	journal: Journal;
}

export interface PendingHunk {
	/** Where `added` stands in the file, from 0. */
	start: number;
	added: string[];
	removed: string[];
}

export interface PendingFile extends Trail {
	file: OpenFile;
	kind: "modified" | "added" | "deleted" | "renamed" | "unchanged";
	/** None for a binary file, a link, or a change of format alone. */
	hunks: PendingHunk[];
	/** What differs besides lines of text. */
	detail?: string;
	/** Where some of it is uncertain: the rest, if there is any. */
	certain?: PendingFile;
}

function kindOf({ path, origin, without, actual }: Trail): PendingFile["kind"] {
	if (!without) return actual ? "added" : "unchanged";
	if (!actual) return "deleted";
	if (origin !== path) return "renamed";
	return sameContent(without, actual) ? "unchanged" : "modified";
}

function detailOf(before: Content, after: Content, isText: boolean, hunks: PendingHunk[]): string | undefined {
	if (isLink(before) || isLink(after)) return "link";
	if (!sameMode(before, after)) return "mode";
	if (hunks.length > 0 || before.bytes.equals(after.bytes)) return undefined;
	return isText ? "line endings or encoding" : "binary";
}

export function pendingIn(recorded: Trail, file: OpenFile): PendingFile {
	const trail = advance(recorded, visibleContent(file));
	const { without, actual } = trail;
	const [old, now] = [without, actual].map((content) => textOf(content, file.buffer?.encoding));
	const lines = splitLines(now?.text ?? "");
	const hunks = diffLines(lines, old && now ? splitLines(old.text) : lines).map(({ start, end, lines: removed }) => ({
		start,
		added: lines.slice(start, end),
		removed,
	}));
	const detail = without && actual && detailOf(without, actual, Boolean(old && now), hunks);
	const certain = recorded.certain && pendingIn(recorded.certain, file);
	const all = { ...trail, file, kind: kindOf(trail), hunks, detail, uncertain: recorded.uncertain };
	// What was uncertain may have been kept or reverted since.
	if (certain?.origin === all.origin && sameContent(certain.without, without))
		return { ...all, uncertain: undefined, certain: undefined };
	return { ...all, certain: certain?.kind === "unchanged" ? undefined : certain };
}

/** The state of each trail's file. One that can no longer be read as a file is left out. */
export async function pending(trails: Trail[], workspace: Workspace): Promise<PendingFile[]> {
	const readable = trails.filter(({ path }) => isEditable(path));
	const files = await workspace.open(readable.map(({ path }) => path));
	return readable.map((trail, index) => pendingIn(trail, files[index] as OpenFile));
}

/** The changes, less all that may be someone else's. */
export function certainOf(changes: PendingFile[]): PendingFile[] {
	return changes.flatMap((change) => (change.uncertain ? change.certain : change) ?? []);
}

/** The file's text without one hunk. */
function textWithout({ file }: PendingFile, { start, added, removed }: PendingHunk): string {
	return applyHunks(splitLines(file.text ?? ""), [{ start, end: start + added.length, lines: removed }]).join("");
}

async function reversal(change: PendingFile, workspace: Workspace): Promise<Edit[]> {
	const { file, without, origin } = change;
	const isUnsaved = file.buffer?.modified === true;
	if (change.kind === "renamed") {
		const home = await workspace.openOne(origin);
		if (isUnsaved) throw new Error("it has unsaved text, and so cannot be moved back");
		if (home.disk) throw new Error("a file of its old name exists again");
		return [
			{ file: home, content: without },
			{ file, content: undefined },
		];
	}
	const text = isUnsaved ? textOf(without, file.buffer?.encoding)?.text : undefined;
	return [text === undefined ? { file, content: without } : { file, text }];
}

/** Takes back one hunk, or all that is pending in a file. Throws `Stale` if the file has changed since. */
export async function revert(
	{ workspace, journal }: Files,
	change: PendingFile,
	hunk?: PendingHunk,
	origin: Origin = { kind: "revert" },
): Promise<void> {
	const edits = hunk ? [{ file: change.file, text: textWithout(change, hunk) }] : await reversal(change, workspace);
	await workspace.commit(edits, journal.recorder(origin));
}

/** New files go first, since a moved or deleted one may need their place. */
export const newFirst = (a: Trail, b: Trail): number => Number(!!a.without) - Number(!!b.without);

/** Takes back all that is pending in each file as it is by then. Gives the files that failed, with the reasons. */
export async function revertEach(files: Files, changes: Trail[], origin?: Origin): Promise<[string, unknown][]> {
	const failures: [string, unknown][] = [];
	for (const change of changes.toSorted(newFirst)) {
		await retryingStale(async () => {
			const [now] = await pending([change], files.workspace);
			if (!now) throw new Error("it is no longer a file");
			if (now.kind !== "unchanged") await revert(files, now, undefined, origin);
		}).catch((error) => failures.push([change.path, error]));
	}
	return failures;
}

/** Accepts one hunk, or all that is pending in a file, so that no review shows it again. */
export function keep(journal: Journal, change: PendingFile, hunk?: PendingHunk): void {
	const before = hunk ? contentWith(change.file, textWithout(change, hunk)) : change.without;
	const from = !hunk && change.kind === "renamed" ? change.origin : undefined;
	journal.append({
		kind: hunk ? "keep hunk" : "keep file",
		changes: [{ ...journal.project.store.describe(change.path, before, change.actual), from }],
	});
}
