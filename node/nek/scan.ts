// What grep, find and the search for a symbol share.
import { resolve } from "node:path";
import { MAX_STREAM_BYTES, PatternError, type Scan, type Scope } from "../code/search.ts";
import { NekError, type Result } from "./command.ts";
import { KIB, Output, showPath } from "./output.ts";
import { ask } from "./session.ts";

const MAX_ROOTS = 64;
const MAX_GLOBS = 16;
export const DEFAULT_LIMIT = 100;

export function scopeOf(roots: string[], globs: string[]): Scope {
	if (roots.length > MAX_ROOTS)
		throw new NekError(`${roots.length} paths are more than ${MAX_ROOTS}. Name their folder instead.`);
	if (globs.length > MAX_GLOBS)
		throw new NekError(`${globs.length} globs are more than ${MAX_GLOBS}. Combine them, as in '*.{ts,js}'.`);
	if (globs.some((glob) => /^!?\/*$/.test(glob))) throw new NekError("a glob is empty. Use '*' for every file.");
	return { cwd: process.cwd(), roots, globs };
}

/** Lets the session's rules and gates refuse a search, as they could refuse Pi's own tool of that name. */
export async function clearSearch(
	tool: "grep" | "find",
	pattern: string,
	roots: string[],
	glob?: string,
): Promise<void> {
	await ask("search", { tool, pattern, glob, paths: (roots.length > 0 ? roots : ["."]).map((root) => resolve(root)) });
}

/** For `catch`: words ripgrep's refusal of a pattern or glob. */
export function explainRefusal(error: unknown): never {
	if (!(error instanceof PatternError)) throw error;
	if (error.message.includes("parsing glob")) throw new NekError(`${error.message}. Correct the glob.`);
	throw new NekError(`bad regex: ${error.message}. Correct it, or use -F for literal text. A match cannot span lines.`);
}

/** Ends a search's output with what it may have missed. */
export function finish(output: Output, { overflowed, problems }: Scan<unknown>): Result {
	if (overflowed)
		output.note(`Incomplete: the search stopped at ${MAX_STREAM_BYTES / KIB / KIB} MiB of results. Narrow it.`);
	if (problems.length === 0) return { output: String(output) };
	const more = problems.length > 3 ? `; and ${problems.length - 3} more` : "";
	return {
		output: String(output),
		error: `incomplete result: ${problems.slice(0, 3).join("; ")}${more}. Check the paths.`,
	};
}

export function listPaths(scan: Scan<string>, limit: number, maxBytes: number): Result {
	const output = new Output(maxBytes);
	let shown = 0;
	for (const path of scan.found.slice(0, limit)) {
		if (!output.add(showPath(path))) break;
		shown++;
	}
	const advice =
		shown === limit
			? "Raise --limit or narrow the search"
			: `The output limit is ${maxBytes / KIB} KiB. Narrow the search`;
	if (shown < scan.found.length) output.note(`Truncated: ${shown} of ${scan.found.length} files. ${advice}.`);
	// Not among the paths, where xargs would take the words for files.
	if (scan.found.length === 0) process.stderr.write("No matching files.\n");
	return finish(output, scan);
}
