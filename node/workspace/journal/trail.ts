// Separates some recorded changes from everything else that has happened to a file since.
import { type Content, isLink, sameContent, sameMode } from "../disk.ts";
import { bareLines, diffLines } from "../lines.ts";
import { merge } from "../merge.ts";
import { decode, encodeLoosely, formatOf, type TextFile } from "../text.ts";
import type { Change, JournalRecord } from "./records.ts";
import type { Store } from "./store.ts";

export interface Trail {
	path: string;
	/** Where the file would be without the changes. */
	origin: string;
	/** What it would hold without them. */
	without?: Content;
	/** What it was last seen to hold. */
	actual?: Content;
	/** Lines of `actual`, from 1, where someone has since rewritten what the changes wrote. */
	overwritten: number[];
	/** Why some of the changes may be someone else's. */
	uncertain?: string;
	/** The trail of the others, if there are any. */
	certain?: Trail;
	/** The trail before the latest revert or formatting, which `u` can bring back. */
	unreverted?: Trail;
}

/** The text of content that has lines worth merging. An absent file is empty. */
export function textOf(content: Content | undefined, encoding?: string): TextFile | undefined {
	if (content && isLink(content)) return undefined;
	const file = decode(content?.bytes ?? Buffer.alloc(0), encoding);
	return file.text.includes("\0") ? undefined : file;
}

/** Where lines of one text, from 1, are in the next. Those that were changed are left out. */
function carried(lnums: number[], before: string, after: string): number[] {
	const hunks = lnums.length > 0 ? diffLines(bareLines(before), bareLines(after)) : [];
	return lnums
		.filter((lnum) => !hunks.some(({ start, end }) => start < lnum && lnum <= end))
		.map((lnum) =>
			hunks.reduce((at, { start, end, lines }) => (end < lnum ? at + lines.length - (end - start) : at), lnum),
		);
}

/**
 * The trail after someone else has made the file hold `next`. Their change is made to `without` too, so that it is no
 * difference; and where it rewrites a change of ours, those lines are theirs from then on.
 */
export function advance(trail: Trail, next: Content | undefined): Trail {
	const { without, actual } = trail;
	if (sameContent(actual, next)) return trail;
	for (let earlier = trail.unreverted; earlier; earlier = earlier.unreverted) {
		if (sameContent(earlier.actual, next)) return earlier;
	}
	const [old, base, theirs] = [without, actual, next].map((content) => textOf(content));
	if (!actual || !next || !old || !base || !theirs || sameContent(without, actual)) {
		return { ...trail, without: next, actual: next, overwritten: [] };
	}
	const { text, conflicts } = merge(base.text, theirs.text, old.text);
	const format = without && formatOf(base) === formatOf(theirs) ? old : theirs;
	const mode = without && sameMode(actual, next) ? without.mode : next.mode;
	const merged = !without && text === "" ? undefined : { bytes: encodeLoosely(format, text), mode };
	const lnums = [
		...carried(trail.overwritten, base.text, theirs.text),
		...conflicts.map(({ ourStart }) => ourStart + 1),
	];
	return { ...trail, without: merged, actual: next, overwritten: [...new Set(lnums)] };
}

/** The trail after a formatter has made the file hold `next`. Unlike the user, it takes none of our lines over. */
function reformat(trail: Trail, next: Content | undefined): Trail {
	const { without, actual } = trail;
	const [old, base, formatted] = [without, actual, next].map((content) => textOf(content));
	if (!actual || !old || !base || !formatted || sameContent(without, actual)) return advance(trail, next);
	return {
		...trail,
		without: without && { ...without, bytes: encodeLoosely(old, merge(base.text, old.text, formatted.text).text) },
		actual: next,
		overwritten: carried(trail.overwritten, base.text, formatted.text),
		unreverted: trail,
	};
}

type Step = Change & Pick<JournalRecord, "kind">;

/** What a trail's file would hold without the changes, once the one from `before` to `after` no longer counts. */
function withKept(trail: Trail, before: Content | undefined, after: Content | undefined): Content | undefined {
	return advance({ ...trail, actual: before, unreverted: undefined }, after).without;
}

function follow(steps: Step[], contentOf: Awaited<ReturnType<Store["load"]>>): Trail[] {
	const trails = new Map<string, Trail>();
	const change = (path: string, before?: Content, after?: Content, uncertain?: string): Trail => {
		const known = trails.get(path) ?? { path, origin: path, without: before, actual: before, overwritten: [] };
		return {
			...advance(known, before),
			actual: after,
			overwritten: [],
			unreverted: undefined,
			uncertain: uncertain ?? known.uncertain,
		};
	};
	for (const { path, from, kind, uncertain, ...versions } of steps) {
		const [before, after] = [contentOf(versions.before), contentOf(versions.after)];
		const known = trails.get(path);
		if (kind === "revert") {
			// Two steps, so that what others did before the revert is not mixed up with it.
			const unreverted = known && !from && advance(known, before);
			if (unreverted) trails.set(path, { ...advance(unreverted, after), unreverted });
		} else if (kind === "format") {
			// One that an agent's command ran is recorded as that command's too.
			if (known && !sameContent(known.actual, after)) trails.set(path, reformat(advance(known, before), after));
		} else if (kind === "keep hunk") {
			if (known) trails.set(path, { ...known, without: withKept(known, before, after), unreverted: undefined });
		} else if (kind === "keep file") {
			const without = known && withKept(advance(known, after), before, after);
			const kept = { without, actual: after, overwritten: [], unreverted: undefined };
			if (known) trails.set(path, { ...known, ...kept, origin: from ? path : known.origin });
		} else if (from && !known) {
			trails.set(path, { ...change(from, before, after, uncertain), path });
			trails.delete(from);
		} else {
			if (from) trails.set(from, change(from, before, undefined, uncertain));
			trails.set(path, change(path, from ? undefined : before, after, uncertain));
		}
	}
	return [...trails.values()];
}

/** The records, less the reverts that were taken back, what took them back, and their files' formatting in between. */
export function withoutUndone(records: JournalRecord[]): JournalRecord[] {
	const undone = new Set(records.flatMap((record) => (record.kind === "undone" ? record.batch : [])));
	/** The files that are reverted for now, each with the first batch that did it. */
	const reverted = new Map<string, string>();
	return records.filter((record) => {
		if (record.kind === "format") return !record.changes.some(({ path }) => reverted.has(path));
		if (record.kind === "undone")
			for (const [path, batch] of reverted) if (batch === record.batch) reverted.delete(path);
		if (record.kind !== "revert") return true;
		const batch = record.undoes ?? record.batch ?? "";
		if (!undone.has(batch)) return true;
		for (const { path } of record.changes) reverted.set(path, reverted.get(path) ?? batch);
		return false;
	});
}

/** The trail of each file that the agent may have changed in these records, less what they say was kept. */
export async function trailsOf(records: JournalRecord[], store: Store): Promise<Trail[]> {
	const steps = withoutUndone(records)
		.flatMap(({ kind, changes }) => changes.map((change) => ({ ...change, kind })))
		.sort((a, b) => a.time - b.time);
	const contentOf = await store.load(steps.flatMap(({ before, after }) => [before, after]));
	const trails = follow(steps, contentOf);
	if (!steps.some((step) => step.uncertain)) return trails;
	// In these, an uncertain change counts as someone else's.
	const certain = new Map(
		follow(
			steps.filter((step) => !step.uncertain),
			contentOf,
		).map((trail) => [trail.path, trail]),
	);
	return trails.map((trail) => (trail.uncertain ? { ...trail, certain: certain.get(trail.path) } : trail));
}
