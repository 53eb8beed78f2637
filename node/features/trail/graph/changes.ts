// What the work tree's diff against HEAD changes, by file.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { languageOf, MAX_PARSED_BYTES } from "../../../code/parse.ts";
import { commitOf, fields, git, gitRoot, objectsIn } from "../../../core/git.ts";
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

const MOST_FILES = 5000;
const MOST_MEGABYTES = 200;
const NO_OBJECT = "0".repeat(40);

const textOf = (bytes?: Buffer): string => (bytes && bytes.length <= MAX_PARSED_BYTES ? decode(bytes).text : "");

async function changeOf(root: string, path: string, committed?: Buffer): Promise<Change> {
	const [before, after] = [textOf(committed), textOf(await readFile(join(root, path)).catch(() => undefined))];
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
	const [diff, added] = await Promise.all([
		hasCommit ? list("diff", "HEAD", "--raw", "--no-abbrev", "--no-renames", "--relative") : [],
		list("ls-files", "--others", "--exclude-standard", ...(hasCommit ? [] : ["--cached"])),
	]);
	/** Each file's object at HEAD. */
	const objects = new Map(added.filter(isSource).map((path) => [path, NO_OBJECT]));
	for (let at = 0; at < diff.length; at += 2) {
		const [[, , object = NO_OBJECT, , status], path = ""] = [diff[at]?.split(" ") ?? [], diff[at + 1]];
		if (status === "D" ? languageOf(path) : isSource(path)) objects.set(path, object);
	}
	if (objects.size > MOST_FILES)
		throw new Error(`The diff has ${objects.size} source files, over the limit of ${MOST_FILES}.`);
	const input = [...objects.values()].map((object) => `${object}\n`).join("");
	const committed = objectsIn(await git(["cat-file", "--batch"], { cwd: root, input, mostMegabytes: MOST_MEGABYTES }));
	const changes: Change[] = [];
	for (const path of objects.keys()) changes.push(await changeOf(root, path, committed[changes.length]));
	// A file may differ only in its mode or its line endings.
	return changes.filter(({ ranges }) => ranges.length > 0);
}

/** The definitions that a change took away. They have no lines, so nothing lies inside them. */
export function removedBy({ before }: Change, now: Definition[]): Definition[] {
	const kept = new Set(now.map(qualifiedName));
	const isLocal = ({ parent }: Definition) => /^(function|method)$/.test(before[parent ?? -1]?.kind ?? "");
	const gone = before.filter((definition) => !kept.has(qualifiedName(definition)) && !isLocal(definition));
	return gone.map((definition) => ({ ...definition, parent: undefined, line: 0, end: -1 }));
}
