// What the work tree's diff against HEAD changes, by file.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { languageOf, MAX_PARSED_BYTES } from "../../../code/parse.ts";
import { commitOf, fields, git, gitRoot } from "../../../core/git.ts";
import { diffLines, splitLines } from "../../../workspace/lines.ts";
import { decode } from "../../../workspace/text.ts";
import { digest } from "../map/digest.ts";
import type { Definition } from "../map/store.ts";
import { qualifiedName } from "./sources.ts";

export interface Change {
	path: string;
	/** The lines that are new, or between which some were taken out: first and last. */
	ranges: [number, number][];
	/** What the file defined at HEAD, if any of that may be gone. */
	before: Definition[];
}

const MOST_FILES = 500;

async function changeOf(root: string, path: string, isNew: boolean): Promise<Change> {
	const textOf = (bytes: Promise<Buffer>) =>
		bytes.then(
			(read) => decode(read).text,
			() => "",
		);
	const [before, after] = await Promise.all([
		isNew
			? ""
			: textOf(git(["cat-file", "blob", `HEAD:./${path}`], { cwd: root, mostMegabytes: MAX_PARSED_BYTES / 2 ** 20 })),
		textOf(readFile(join(root, path))),
	]);
	const hunks = diffLines(splitLines(before), splitLines(after));
	let shift = 0;
	const ranges = hunks.map(({ start, end, lines }): [number, number] => {
		const first = start + shift + 1;
		shift += lines.length - (end - start);
		return [first, first + lines.length - 1];
	});
	const hasLost = hunks.some(({ start, end }) => end > start);
	return { path, ranges, before: (hasLost && (await digest(path, before))?.outline) || [] };
}

/** Staged, unstaged and untracked alike. `isSource` knows the files that are there now. */
export async function changesIn(root: string, isSource: (path: string) => boolean): Promise<Change[]> {
	if (!(await gitRoot(root))) throw new Error("There is no diff, since this is not a git repository.");
	const list = async (...args: string[]) => fields(await git([...args, "-z"], { cwd: root }));
	const hasCommit = await commitOf(root, "HEAD");
	const diff = async (filter: string): Promise<string[]> =>
		hasCommit ? list("diff", "HEAD", "--name-only", "--no-renames", "--relative", `--diff-filter=${filter}`) : [];
	const [edited, deleted, added] = await Promise.all([
		diff("d"),
		diff("D"),
		list("ls-files", "--others", "--exclude-standard", ...(hasCommit ? [] : ["--cached"])),
	]);
	const paths = new Set([...[...edited, ...added].filter(isSource), ...deleted.filter((path) => languageOf(path))]);
	if (paths.size > MOST_FILES)
		throw new Error(`The diff has ${paths.size} source files, over the limit of ${MOST_FILES}.`);
	const changes: Change[] = [];
	for (const path of paths) changes.push(await changeOf(root, path, added.includes(path) && !deleted.includes(path)));
	return changes;
}

/** The definitions that a change took away. They have no lines, so nothing lies inside them. */
export function removedBy({ before }: Change, now: Definition[]): Definition[] {
	const kept = new Set(now.map(qualifiedName));
	const isLocal = ({ parent }: Definition) => /^(function|method)$/.test(before[parent ?? -1]?.kind ?? "");
	const gone = before.filter((definition) => !kept.has(qualifiedName(definition)) && !isLocal(definition));
	return gone.map((definition) => ({ ...definition, parent: undefined, line: 0, end: -1 }));
}
