// One file's text, as what the map keeps of it.
import { type Language, parse } from "../../../code/parse.ts";
import { type References, referencesIn } from "../../../code/references.ts";
import { type CodeSymbol, symbolsIn } from "../../../code/symbols.ts";
import { termsOf } from "../../../code/terms.ts";
import type { Definition } from "./store.ts";

export interface Digest {
	language: Language;
	outline: Definition[];
	references: References;
	/** A line for each definition: the terms of its name, of its signature and comment, and of its body, between bars. */
	terms: string;
	/** The terms of the whole file, by where they stand. */
	words: { names: string; comments: string; body: string };
}

/** A file that lies mostly in longer lines than this is minified, or data. */
const LONG_LINE = 1000;
const MOST_NESTING = 1000;
const MOST_SIGNATURE_LINES = 12;
const MOST_SIGNATURE = 240;
const MOST_DOC = 160;
const COMMENT = /^\s*(\/\/|\/\*|\*( |\/|$)|--|#( |$))/;
const DECORATOR = /^\s*(@|#\[|\[\w.*\]\s*$)/;

const flat = (text: string) => text.replace(/\s+/g, " ").trim();

/** The line that has the name, below any decorators. */
function headOf({ start, end, name }: CodeSymbol, lines: string[]): number {
	const own = lines.slice(start.line - 1, Math.min(end.line, start.line + 50));
	return (
		start.line +
		Math.max(
			0,
			own.findIndex((line) => !DECORATOR.test(line) && line.includes(name)),
		)
	);
}

/** From the name's line to where the body begins, and how many lines that takes. */
function signatureOf(lines: string[], { kind }: CodeSymbol): { signature: string; length: number } {
	const text = lines.join("\n").slice(0, MOST_SIGNATURE * 4);
	const isValue = ["const", "variable", "field", "type"].includes(kind);
	let depth = 0;
	let stop = text.length;
	for (const { 0: mark, index } of text.matchAll(/[()[\]\n]|\{(?!\})|=>/g)) {
		if ("([".includes(mark)) depth++;
		else if (")]".includes(mark)) depth--;
		else if (depth <= 0 || (isValue && mark === "\n")) {
			stop = index;
			break;
		}
	}
	const head = text.slice(0, stop);
	const signature = flat(head)
		.replace(/\( /g, "(")
		.replace(/,? \)/g, ")")
		.replace(/ ?(\{\}|[:;=])$/, "");
	return { signature: signature.slice(0, MOST_SIGNATURE), length: head.split("\n").length };
}

/** Python's docstring, or else the comment just above. */
function docOf(lines: string[], first: number, afterSignature: number): string {
	if (/^\s*r?"""/.test(lines[afterSignature] ?? ""))
		return (
			lines
				.slice(afterSignature, afterSignature + 60)
				.join("\n")
				.split('"""')[1] ?? ""
		);
	let from = first;
	while (from > 0 && first - from < 60 && COMMENT.test(lines[from - 1] ?? "")) from--;
	return lines
		.slice(from, first)
		.map((line) => line.replace(/^\s*[-/*#!]+|\*\/\s*$|<\/?summary>/g, ""))
		.join("\n");
}

function isForPeople(text: string, lines: string[]): boolean {
	const inLongLines = lines.reduce((sum, { length }) => sum + (length > LONG_LINE ? length : 0), 0);
	if (text.includes("\0") || inLongLines > Math.max(text.length / 2, LONG_LINE * 4)) return false;
	let depth = 0;
	for (const bracket of text.match(/[(){}]/g) ?? []) {
		depth += bracket === "(" || bracket === "{" ? 1 : -1;
		if (depth > MOST_NESTING) return false;
	}
	return true;
}

/** Nothing for a file that is not source code that people read. */
export async function digest(path: string, text: string): Promise<Digest | undefined> {
	const lines = text.split("\n");
	if (!isForPeople(text, lines)) return undefined;
	const tree = await parse(path, text);
	if (!tree) return undefined;
	const symbols = symbolsIn(tree);
	const indexes = new Map(symbols.map((symbol, index) => [symbol, index]));
	const lineTerms = lines.map(termsOf);
	// Each line counts for the innermost definition around it.
	const bodies = symbols.map(() => new Set<string>());
	const ownerOfLine = new Int32Array(lines.length + 1).fill(-1);
	for (const [index, { start, end }] of symbols.entries()) ownerOfLine.fill(index, start.line - 1, end.line);
	for (const [row, terms] of lineTerms.entries()) for (const term of terms) bodies[ownerOfLine[row] ?? -1]?.add(term);

	const described = symbols.map((symbol, index) => {
		const { kind, name, owners, start, end, parent } = symbol;
		const line = headOf(symbol, lines);
		const head = lines.slice(line - 1, Math.min(end.line, line + MOST_SIGNATURE_LINES));
		const { signature, length } = signatureOf(head, symbol);
		const doc = docOf(lines, start.line - 1, line - 1 + length);
		const summary =
			flat(doc)
				.split(/(?<=\.) /, 1)[0]
				?.slice(0, MOST_DOC) ?? "";
		const definition = { kind, name, owners, line, end: end.line, signature, doc: summary };
		const [names, comments] = [termsOf(name).join(" "), termsOf(doc).join(" ")];
		const about = `${termsOf(`${owners.join(" ")} ${signature}`).join(" ")} ${comments}`;
		const terms = ` ${names} | ${about} | ${[...(bodies[index] ?? [])].join(" ")} `;
		return { definition: { ...definition, parent: parent && indexes.get(parent) }, names, comments, terms };
	});
	const outline = described.map(({ definition }) => definition);
	return {
		language: tree.language,
		outline,
		references: referencesIn(tree, text, outline),
		terms: described.map(({ terms }) => terms).join("\n"),
		words: {
			names: described.map(({ names }) => names).join(" "),
			comments: described.map(({ comments }) => comments).join(" "),
			body: lineTerms.map((terms) => terms.join(" ")).join(" "),
		},
	};
}
