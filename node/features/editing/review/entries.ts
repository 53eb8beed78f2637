// Pending changes as the entries of a review.
import { displayPath } from "../../../core/paths.ts";
import type { ReviewItem, ReviewTarget } from "../../../editor/protocol/review.ts";
import { bare, splitLines } from "../../../workspace/lines.ts";
import type { PendingFile, PendingHunk } from "../../../workspace/pending.ts";

export interface Entry {
	change: PendingFile;
	/** Absent for an entry that stands for the whole file, or only marks a place. */
	hunk?: PendingHunk;
	/** The user has rewritten the agent's lines here, so there is nothing to keep or revert. */
	isOverwritten?: boolean;
	isUncertain?: boolean;
	item: ReviewItem;
}

/** How much of a hunk a comment or a notice of a revert quotes to the model. */
const QUOTED_LINES = 30;
const SUMMARY_CHARS = 100;

function summarize({ added, removed }: PendingHunk): string {
	const line = [...added, ...removed].find((each) => each.trim()) ?? "";
	return `+${added.length} -${removed.length}  ${line.trim().slice(0, SUMMARY_CHARS)}`;
}

function plainEntries(change: PendingFile, cwd: string): Entry[] {
	const { path, kind, hunks, detail } = change;
	const lastLine = Math.max(1, splitLines(change.file.text ?? "").length);
	const item = (text: string, whole: boolean, hunk?: PendingHunk): ReviewItem => ({
		path,
		lnum: Math.min((hunk?.start ?? 0) + 1, lastLine),
		start: hunk?.start ?? 0,
		count: hunk?.added.length ?? 0,
		removed: hunk?.removed.map(bare) ?? [],
		text,
		whole,
	});
	// The buffer of a deleted file may still show its lines.
	const drawn = kind === "deleted" && change.file.buffer?.text ? undefined : hunks[0];
	if (kind === "added" || kind === "deleted") return [{ change, item: { ...item(kind, true, drawn), note: kind } }];
	const facts = [
		kind === "renamed" && `renamed from ${displayPath(change.origin, cwd)}`,
		detail && `changed: ${detail}`,
	];
	const whole = facts.filter(Boolean).join(", ");
	const overwritten = change.overwritten.map((lnum) => ({
		change,
		isOverwritten: true,
		item: { ...item("another edit stands in place of the agent's; left alone", false), lnum: Math.min(lnum, lastLine) },
	}));
	const lines = [...hunks.map((hunk) => ({ change, hunk, item: item(summarize(hunk), false, hunk) })), ...overwritten];
	return [...(whole ? [{ change, item: item(whole, true) }] : []), ...lines.sort((a, b) => a.item.lnum - b.item.lnum)];
}

export function entriesOf(change: PendingFile, cwd: string): Entry[] {
	const entries = plainEntries(change, cwd);
	if (!change.uncertain) return entries;
	const keyOf = ({ item }: Entry) => JSON.stringify(item);
	const certain = new Set(change.certain && plainEntries(change.certain, cwd).map(keyOf));
	const note = `uncertain: ${change.uncertain}`;
	// The reason goes last, since a narrow list cuts its lines short.
	const marked = (text: string) => `[uncertain] ${text}  (${change.uncertain})`;
	return entries.map((entry) =>
		entry.isOverwritten || certain.has(keyOf(entry))
			? entry
			: { ...entry, isUncertain: true, item: { ...entry.item, note, text: marked(entry.item.text) } },
	);
}

/** The entry that the user means: the hunk on that line, or else the one for the whole file. */
export function entryAt(entries: Entry[], { path, lnum, whole }: ReviewTarget): Entry | undefined {
	const inFile = entries.filter(({ item }) => item.path === path);
	const onLine = inFile.find(
		({ item }) => !item.whole && item.lnum <= lnum && lnum < item.lnum + Math.max(1, item.count),
	);
	return (whole ? undefined : onLine) ?? inFile.find(({ item }) => item.whole);
}

/** An entry in words for the model. */
export function quote({ item, hunk }: Entry, cwd: string): string {
	const name = displayPath(item.path, cwd);
	if (!hunk) return `${name} (${item.text})`;
	const lines = [...hunk.removed.map((line) => `-${bare(line)}`), ...hunk.added.map((line) => `+${bare(line)}`)];
	const shown = lines.slice(0, QUOTED_LINES).map((line) => `    ${line.slice(0, 2 * SUMMARY_CHARS)}`);
	return [`${name}:${item.lnum}`, "", ...shown, ...(lines.length > QUOTED_LINES ? ["    ..."] : [])].join("\n");
}
