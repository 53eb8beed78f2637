// Separates some recorded changes from everything else that has happened to a file since.
import { type Content, isLink, sameContent, sameMode } from "../disk.ts";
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
	/** Why the changes may be someone else's. */
	uncertain?: string;
}

/** The text of content that has lines worth merging. An absent file is empty. */
export function textOf(content: Content | undefined, encoding?: string): TextFile | undefined {
	if (content && isLink(content)) return undefined;
	const file = decode(content?.bytes ?? Buffer.alloc(0), encoding);
	return file.text.includes("\0") ? undefined : file;
}

/**
 * The trail after someone else has made the file hold `next`. Their change is made to `without` too, so that it is no
 * difference; and where it rewrites a change of ours, those lines are theirs from then on.
 */
export function advance(trail: Trail, next: Content | undefined): Trail {
	const { without, actual } = trail;
	if (sameContent(actual, next)) return trail;
	const [old, base, theirs] = [without, actual, next].map((content) => textOf(content));
	if (!actual || !next || !old || !base || !theirs || sameContent(without, actual)) {
		return { ...trail, without: next, actual: next, overwritten: [] };
	}
	const { text, conflicts } = merge(base.text, theirs.text, old.text);
	const format = without && formatOf(base) === formatOf(theirs) ? old : theirs;
	const mode = without && sameMode(actual, next) ? without.mode : next.mode;
	const merged = !without && text === "" ? undefined : { bytes: encodeLoosely(format, text), mode };
	return { ...trail, without: merged, actual: next, overwritten: conflicts.map(({ ourStart }) => ourStart + 1) };
}

type Step = Change & Pick<JournalRecord, "kind">;

/** What a trail's file would hold without the changes, once the one from `before` to `after` no longer counts. */
function withKept(trail: Trail, before: Content | undefined, after: Content | undefined): Content | undefined {
	return advance({ ...trail, actual: before }, after).without;
}

function follow(steps: Step[], contentOf: Awaited<ReturnType<Store["load"]>>): Trail[] {
	const trails = new Map<string, Trail>();
	const change = (path: string, before?: Content, after?: Content, uncertain?: string): Trail => {
		const known = trails.get(path) ?? { path, origin: path, without: before, actual: before, overwritten: [] };
		return { ...advance(known, before), actual: after, overwritten: [], uncertain };
	};
	for (const { path, from, kind, uncertain, ...versions } of steps) {
		const [before, after] = [contentOf(versions.before), contentOf(versions.after)];
		const known = trails.get(path);
		if (kind === "keep hunk") {
			if (known) known.without = withKept(known, before, after);
		} else if (kind === "keep file") {
			const without = known && withKept(advance(known, after), before, after);
			if (known) trails.set(path, { ...known, without, actual: after, origin: from ? path : known.origin });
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

/**
 * The trail of each file that the agent changed in these records, less what they say was kept. Certain and uncertain
 * changes have separate trails, in which the other kind counts as someone else's.
 */
export async function trailsOf(records: JournalRecord[], store: Store): Promise<Trail[]> {
	const steps = records
		.flatMap(({ kind, changes }) => (kind === "revert" ? [] : changes.map((c) => ({ ...c, kind }))))
		.sort((a, b) => a.time - b.time);
	const contentOf = await store.load(steps.flatMap(({ before, after }) => [before, after]));
	const certain = steps.filter((step) => !step.uncertain);
	const uncertain = steps.filter((step) => step.uncertain || step.kind !== "agent");
	return [...follow(certain, contentOf), ...follow(uncertain, contentOf)];
}
