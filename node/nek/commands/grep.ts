import { statSync } from "node:fs";
import { extname, resolve } from "node:path";
import { languageOf, MAX_PARSED_BYTES } from "../../code/parse.ts";
import { type FileHits, findFiles, findLines, type Row } from "../../code/search.ts";
import { type CodeSymbol, symbolAt, symbolsOf } from "../../code/symbols.ts";
import { type Arguments, NekError, type Options, type Result } from "../command.ts";
import { showLabel } from "../outline.ts";
import { clipAround, KIB, Output, showPath } from "../output.ts";
import { clearSearch, DEFAULT_LIMIT, explainRefusal, finish, listPaths, scopeOf } from "../scan.ts";
import { ask } from "../session.ts";
import { readSource } from "../source.ts";

const MAX_BYTES = 50 * KIB;
const MAX_CONTEXT = 20;
const MAX_LABELLED_FILES = 24;
const LINE_WIDTH = 400;

export const help = `Usage: nek grep PATTERN [PATH...] [OPTIONS]

Prints each hit as path:line: [declaration] text. Ignored files and .git are left out.

  -e, --regexp PATTERN   The pattern, which may start with a dash. Write alternatives as 'a|b'
  -F, --fixed            Search for literal text, not a regex
  -i, --ignore-case      Ignore case
  -g, --glob GLOB        Only these files; '!GLOB' excludes. Repeatable, and a later rule wins
  -C, --context N        Show N lines around each hit (0 to ${MAX_CONTEXT})
      --files            Print only the paths of files that match
      --limit N          Show N results (default ${DEFAULT_LIMIT})
      --                 Treat what follows as a pattern or paths
`;

export const options: Options = {
	regexp: { type: "string", short: "e", multiple: true },
	fixed: { type: "boolean", short: "F" },
	"ignore-case": { type: "boolean", short: "i" },
	glob: { type: "string", short: "g", multiple: true },
	context: { type: "string", short: "C" },
	files: { type: "boolean" },
	limit: { type: "string" },
};

interface ShownFile {
	path: string;
	rows: Row[];
	binary: boolean;
}

/** The first `limit` hits with their context, and whether there are more. */
function firstHits(found: FileHits[], limit: number, context: number): { files: ShownFile[]; more: boolean } {
	const files: ShownFile[] = [];
	let left = limit;
	for (const { path, read } of found) {
		if (left === 0) return { files, more: true };
		const { rows, binary } = read();
		const hits = rows.filter((row) => row.column !== undefined).slice(0, binary ? 1 : undefined);
		const [last, next] = [hits[left - 1], hits[left]];
		if (last && next) {
			files.push({ path, binary, rows: rows.filter(({ line }) => line < next.line && line <= last.line + context) });
			return { files, more: true };
		}
		files.push({ path, rows, binary });
		left -= hits.length;
	}
	return { files, more: false };
}

/** A file that cannot be read or parsed still has its hits. */
async function symbolsIfAny(path: string): Promise<CodeSymbol[] | undefined> {
	try {
		return statSync(path).size > MAX_PARSED_BYTES ? undefined : await symbolsOf(path, await readSource(path));
	} catch {
		return undefined;
	}
}

function formatRow(path: string, { line, text, column }: Row, symbols: CodeSymbol[] = []): string {
	const clipped = clipAround(text, column ?? 0, LINE_WIDTH);
	if (column === undefined) return `${path}:${line}- ${clipped}`;
	// A match in the indentation belongs to what the line starts with.
	const symbol = symbolAt(symbols, { line, column: Math.max(column, text.search(/\S/)) });
	return `${path}:${line}: ${symbol ? `[${showLabel(symbol)}] ` : ""}${clipped}`;
}

/** A line for those of these files that have unsaved changes in the session's editor. */
async function unsavedNote(paths: string[]): Promise<string[]> {
	const texts = (await ask("unsaved", { paths: paths.map((path) => resolve(path)) })) ?? {};
	const names = paths.filter((path) => resolve(path) in texts).map(showPath);
	if (names.length === 0) return [];
	const list = clipAround(names.join(", "), 0, 2 * KIB);
	return [`[Unsaved changes in ${list}: the hits are from the disk, and nek read shows the buffer.]`];
}

export async function run(args: Arguments): Promise<Result> {
	if (args.all("regexp").length > 1) throw new NekError("give -e only once. Combine alternatives as 'a|b'.");
	const [text, ...roots] = [...args.all("regexp"), ...args.positionals];
	if (text === undefined) throw new NekError("give a pattern, as in: nek grep 'parse|decode' src");
	const pattern = { text, fixed: args.has("fixed"), ignoreCase: args.has("ignore-case") };
	const scope = scopeOf(roots, args.all("glob"));
	const limit = args.integer("limit", DEFAULT_LIMIT, 1);
	const context = args.integer("context", 0, 0, MAX_CONTEXT);
	await clearSearch("grep", text, roots, scope.globs.length === 1 ? scope.globs[0] : undefined);
	if (args.has("files")) {
		const paths = await findFiles(scope, pattern).catch(explainRefusal);
		// Not among the paths, where xargs would take the words for files.
		for (const note of await unsavedNote(paths.found.slice(0, limit))) process.stderr.write(`${note}\n`);
		return listPaths(paths, limit, MAX_BYTES);
	}

	const scan = await findLines(scope, pattern, { context, perFile: limit + 1 }).catch(explainRefusal);
	const { files, more } = firstHits(scan.found, limit, context);
	const sources = files.map(({ path }) => path).filter((path) => languageOf(path) || !extname(path));
	const symbols = new Map(sources.slice(0, MAX_LABELLED_FILES).map((path) => [path, symbolsIfAny(path)]));

	const output = new Output(MAX_BYTES, await unsavedNote(files.map(({ path }) => path)));
	for (const { path, rows, binary } of files) {
		const [shown, declared] = [showPath(path), await symbols.get(path)];
		const fits = binary
			? output.add(`${shown}: binary file matches`)
			: rows.every((row) => output.add(formatRow(shown, row, declared)));
		if (fits) continue;
		output.note(`Truncated at ${MAX_BYTES / KIB} KiB. Narrow the search.`);
		return finish(output, scan);
	}
	if (more) output.note(`Truncated at ${limit} hits. Raise --limit or narrow the search.`);
	// In grep's own default syntax, this is how alternatives are written.
	const hint = !pattern.fixed && text.includes("\\|") ? " Here \\| is a literal bar: write alternatives as 'a|b'." : "";
	if (files.length === 0) output.note(`No matches.${hint}`);
	return finish(output, scan);
}
