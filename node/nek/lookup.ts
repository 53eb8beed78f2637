// Finding the declaration that `nek read --symbol` names.
import { resolve } from "node:path";
import { MAX_PARSED_BYTES, SOURCE_GLOBS } from "../code/parse.ts";
import { type CodeSymbol, labelOf, matchSymbols, parseQuery, symbolsOf } from "../code/symbols.ts";
import { NekError } from "./command.ts";
import { describeSymbol } from "./outline.ts";
import { KIB, showPath } from "./output.ts";
import { ask } from "./session.ts";
import { readSource } from "./source.ts";

const MAX_CANDIDATE_FILES = 200;
const MAX_LISTED = 24;

export interface Declaration extends CodeSymbol {
	path: string;
	/** The text of the file, as it was parsed. */
	source: string;
}

export interface Lookup {
	/** One declaration, or several in one file that no label tells apart, such as overloads. */
	found: [Declaration, ...Declaration[]];
	/** What the search left out. */
	caveat?: string;
}

async function declarationsOf(path: string, source: string): Promise<Declaration[] | undefined> {
	return (await symbolsOf(path, source))?.map((symbol) => ({ ...symbol, path, source }));
}

function choose(declarations: Declaration[], query: string, advice: string, caveat?: string): Lookup {
	const [first, ...others] = matchSymbols(declarations, query);
	const limits = caveat ? ` ${caveat}` : "";
	if (!first) throw new NekError(`no declaration matches "${query}". ${advice}${limits}`);
	if (others.every((other) => other.path === first.path && labelOf(other) === labelOf(first)))
		return { found: [first, ...others], caveat };
	const rows = [first, ...others]
		.slice(0, MAX_LISTED)
		.map((match) => `\n${showPath(match.path)}:${describeSymbol(match)}`);
	const count = `${others.length + 1} declarations${others.length < MAX_LISTED ? "" : ` (${MAX_LISTED} shown)`}`;
	throw new NekError(
		`"${query}" is ambiguous: ${count}. Give the file with one of these labels or ranges.${limits}${rows.join("")}`,
	);
}

export async function lookUpInFile(path: string, source: string, query: string): Promise<Lookup> {
	const declarations = await declarationsOf(path, source);
	if (declarations) return choose(declarations, query, `Look for it in ${showPath(path)} with nek grep.`);
	throw new NekError(
		`${showPath(path)} is not parsed: it has no grammar, or is over ${MAX_PARSED_BYTES / KIB / KIB} MiB. Use --lines.`,
	);
}

export async function lookUpInWorkspace(query: string): Promise<Lookup> {
	const { findFiles } = await import("../code/search.ts");
	const name = parseQuery(query).names.at(-1) ?? query;
	const scan = await findFiles(
		{ cwd: process.cwd(), roots: [], globs: SOURCE_GLOBS },
		{ text: name, fixed: true, wholeWord: true },
	);
	const paths = scan.found.slice(0, MAX_CANDIDATE_FILES);
	const unsaved = await ask("unsaved", { paths: paths.map((path) => resolve(path)) });
	const declared = async (path: string) => declarationsOf(path, unsaved?.[resolve(path)] ?? (await readSource(path)));
	const parsed = await Promise.all(paths.map((path) => declared(path).catch(() => undefined)));
	const searched = parsed.filter((declarations) => declarations !== undefined);
	const caveats = [
		searched.length < scan.found.length &&
			`Searched ${searched.length} of the ${scan.found.length} files that have this name; the limits are ${MAX_CANDIDATE_FILES} files of ${MAX_PARSED_BYTES / KIB / KIB} MiB.`,
		scan.problems.length > 0 && "Some folders could not be read.",
	];
	return choose(searched.flat(), query, "Look for it with nek grep.", caveats.filter(Boolean).join(" ") || undefined);
}
