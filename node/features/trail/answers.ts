// The answers that the tools and /trail give, as rows that can be printed or put in a quickfix list.

import { join } from "node:path";
import { SOURCE_GLOBS } from "../../code/parse.ts";
import { findLines, PatternError } from "../../code/search.ts";
import { displayPath } from "../../core/paths.ts";
import { countOf } from "../../core/words.ts";
import { oneLine } from "../../transcript/sections.ts";
import { qualifiedName } from "./graph/sources.ts";
import type { CodeMap } from "./map/code-map.ts";
import { EXCLUDED } from "./map/sources.ts";
import type { Definition, Store } from "./map/store.ts";
import type { Hit } from "./rank.ts";

export interface Reference {
	/** From the project's root. */
	path: string;
	line: number;
	text: string;
	indent?: number;
}

export type Row = string | Reference;

const MOST_CHARACTERS = 32_000;
const MOST_MATCHES = 200;
const MOST_MATCHES_IN_FILE = 30;

export const isReference = (row: Row): row is Reference => typeof row !== "string";

/** Rows as text, with paths that Pi's tools can open from `cwd`. */
export function print(rows: Row[], root: string, cwd: string): string {
	const lines = rows.map((row) =>
		isReference(row)
			? `${"  ".repeat(row.indent ?? 0)}${displayPath(join(root, row.path), cwd)}:${row.line} ${row.text}`.trimEnd()
			: row,
	);
	const text = lines.join("\n");
	if (text.length <= MOST_CHARACTERS) return text;
	const shown = text.slice(0, text.lastIndexOf("\n", MOST_CHARACTERS));
	return `${shown}\n[${countOf(lines.length - shown.split("\n").length, "more line")} left out.]`;
}

const described = ({ signature, doc }: Definition) => (doc ? `${signature} — ${doc}` : signature);

export function hitRow({ path, definition }: Hit): Reference {
	if (!definition) return { path, line: 1, text: "" };
	const owner = definition.owners.at(-1);
	const prefix = owner && !definition.signature.includes(owner) ? `${owner}: ` : "";
	return { path, line: definition.line, text: oneLine(prefix + described(definition), 220) };
}

export function fileApi(store: Store, path: string): Row[] {
	const outline = store.outline(path);
	const depths: number[] = [];
	const rows = outline.flatMap((definition) => {
		const parent = outline[definition.parent ?? -1];
		const isLocal = parent && /^(function|method|constructor)$/.test(parent.kind);
		// What is inside a function is no part of the API.
		const depth = isLocal ? Number.NaN : (depths[definition.parent ?? -1] ?? -1) + 1;
		depths.push(depth);
		const { line, end } = definition;
		return Number.isNaN(depth)
			? []
			: `${"  ".repeat(depth)}${line}${end > line ? `-${end}` : ""} ${described(definition)}`;
	});
	return rows.length > 0 ? rows : ["The file declares nothing."];
}

export async function findAll(map: CodeMap, pattern: { text: string; fixed?: boolean }, scope: string): Promise<Row[]> {
	// From the root, so that what is ignored stays so. Globs only spare ripgrep work: the map says what is indexed.
	const indexed = new Set(map.read((store) => store.paths(scope)));
	const hasOddNames = [...indexed].some((path) => !/\.[a-z+]+$/.test(path));
	const where = {
		cwd: map.root,
		roots: scope ? [scope] : [],
		globs: [...(hasOddNames ? [] : SOURCE_GLOBS), ...EXCLUDED],
	};
	const scan = await findLines(where, pattern, { context: 0, perFile: MOST_MATCHES_IN_FILE + 1 }).catch((error) => {
		throw error instanceof PatternError ? new Error(`Bad regex: ${error.message}. Set fixed for literal text.`) : error;
	});
	const files = scan.found.filter(({ path }) => indexed.has(path));
	return map.read((store) => {
		const rows: Row[] = [];
		for (const [index, { path, read }] of files.entries()) {
			if (rows.length >= MOST_MATCHES)
				return [...rows, `[${countOf(files.length - index, "more file")}. Narrow the search.]`];
			const [outline, matches] = [store.outline(path), read().rows];
			for (const { line, text, column = 0 } of matches.slice(0, MOST_MATCHES_IN_FILE)) {
				const around = outline.findLast((definition) => definition.line <= line && line <= definition.end);
				const excerpt = oneLine(text.slice(Math.max(0, column - 100)));
				rows.push({ path, line, text: around ? `[${qualifiedName(around)}] ${excerpt}` : excerpt });
			}
			if (matches.length > MOST_MATCHES_IN_FILE) rows.push("[That file has more.]");
		}
		if (scan.overflowed) rows.push("[The search stopped early. Narrow it.]");
		return rows.length > 0 ? rows : ["No indexed file has a match. Docs, data and settings are not indexed."];
	});
}
