// Which files the map covers. ripgrep leaves out what git ignores, and follows no link.
import { extname } from "node:path";
import { languageOf } from "../../../code/parse.ts";
import { findFiles } from "../../../code/search.ts";

export const MOST_FILES = 100_000;
export const IGNORE_FILES = [".gitignore", ".ignore", ".rgignore"];
/** Left out even where nothing ignores them. */
export const EXCLUDED = ["!.pi", "!node_modules", "!.venv", "!*.min.js"];

/** A file without an extension may be a script. */
export const mayBeSource = (path: string): boolean => !extname(path) || languageOf(path) !== undefined;

export async function listSources(root: string): Promise<string[]> {
	const { found, overflowed } = await findFiles({ cwd: root, roots: [], globs: EXCLUDED });
	const sources = found.filter(mayBeSource);
	if (overflowed || sources.length > MOST_FILES)
		throw new Error(`The project has too many files to map (the limit is ${MOST_FILES}). List some in a .ignore file.`);
	return sources;
}
