// Replacements by the rules of Pi's edit tool, which nek may not load: each oldText occurs once, and none overlap.
import { messageOf } from "../../core/errors.ts";
import type { OpenFile } from "../../workspace/plan.ts";
import { NekError } from "../command.ts";
import { foldPunctuation, listLines } from "../matching.ts";
import { quote, showPath } from "../output.ts";
import { commit, type Desk, pathInside, textOf } from "./desk.ts";

interface Replacement {
	oldText: string;
	newText: string;
}

const SHAPE = 'Give [{"oldText":"…","newText":"…"}] on standard input.';
const MAX_CANDIDATES = 3;
const MAX_REPLACEMENTS = 1000;

function parseReplacements(input: string): Replacement[] {
	let parsed: { edits?: unknown } | null;
	try {
		parsed = JSON.parse(input);
	} catch (error) {
		throw new NekError(`the input is not JSON (${messageOf(error).replace(/\s+/g, " ")}). ${SHAPE}`);
	}
	const list = [parsed?.edits ?? parsed].flat() as (Partial<Replacement> | null)[];
	if (list.length === 0) throw new NekError(`the list is empty. ${SHAPE}`);
	if (list.length > MAX_REPLACEMENTS)
		throw new NekError(`there are over ${MAX_REPLACEMENTS} replacements. Split them, or use nek patch.`);
	return list.map((item, n) => {
		if (typeof item?.oldText !== "string" || typeof item.newText !== "string" || item.oldText === "")
			throw new NekError(`replacement ${n + 1} needs a newText, and an oldText that is not empty. ${SHAPE}`);
		return { oldText: item.oldText.replaceAll("\r\n", "\n"), newText: item.newText.replaceAll("\r\n", "\n") };
	});
}

const foldPart = (text: string) => foldPunctuation(text.normalize("NFKC"));

function occurrences(text: string, part: string): number[] {
	const found: number[] = [];
	for (let at = text.indexOf(part); at >= 0 && part !== ""; at = text.indexOf(part, at + 1)) found.push(at);
	return found;
}

/** The one-based lines of ascending offsets. */
function linesAt(text: string, offsets: number[]): number[] {
	let [line, end] = [1, text.indexOf("\n")];
	return offsets.map((offset) => {
		for (; end >= 0 && end < offset; end = text.indexOf("\n", end + 1)) line++;
		return line;
	});
}

/** A text without its trailing spaces and its forms of quotes, dashes and accents. */
class Folded {
	readonly text: string;
	readonly #original: string;
	/** Where each line starts, here and in the original. */
	readonly #starts: { folded: number; original: number }[] = [];

	constructor(original: string) {
		const start = { folded: 0, original: 0 };
		const lines = original.split("\n").map((line) => {
			const folded = foldPart(line).trimEnd();
			this.#starts.push({ ...start });
			start.folded += folded.length + 1;
			start.original += line.length + 1;
			return folded;
		});
		this.text = lines.join("\n");
		this.#original = original;
	}

	/** The offset in the original of an offset here. */
	unfold(offset: number): number {
		const line = this.#starts.findLast(({ folded }) => folded <= offset) ?? { folded: 0, original: 0 };
		let [left, at] = [offset - line.folded, line.original];
		for (const [character] of this.#original.slice(at).matchAll(/\P{M}\p{M}*|\p{M}+/gu)) {
			if (left <= 0) break;
			left -= foldPart(character).length;
			at += character.length;
		}
		return at;
	}
}

/** The lines that share the most words with the first line of a text that was not found. */
function candidates(text: string, oldText: string): string[] {
	const wordsOf = (line: string) => new Set(line.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
	const wanted = wordsOf(oldText.split("\n").find((line) => wordsOf(line).size > 0) ?? "");
	return text
		.split("\n")
		.map((line, n) => ({ line, n, shared: wordsOf(line).intersection(wanted).size }))
		.filter(({ shared }) => shared > 0 && shared >= wanted.size / 2)
		.sort((a, b) => b.shared - a.shared)
		.slice(0, MAX_CANDIDATES)
		.map(({ line, n }) => `line ${n + 1} ${quote(line)}`);
}

/** Where `oldText` is: exactly, or else but for trailing spaces and the forms of quotes, dashes and accents. */
function locate(text: string, fold: () => Folded, oldText: string, name: string): { start: number; end: number } {
	const folded = text.includes(oldText) ? undefined : fold();
	const [whole, part] = folded ? [folded.text, new Folded(oldText).text] : [text, oldText];
	const found = occurrences(whole, part);
	const [start] = found;
	if (start === undefined) {
		const near = candidates(text, oldText);
		const hint = near.length > 0 ? ` Candidates: ${near.join("; ")}.` : "";
		throw new NekError(`${name} is not in the file.${hint} Read the file and copy its text.`);
	}
	if (found.length > 1)
		throw new NekError(`${name} is ambiguous: it is at ${listLines(linesAt(whole, found))}. Add the text around it.`);
	const end = start + part.length;
	return folded ? { start: folded.unfold(start), end: folded.unfold(end) } : { start, end };
}

export async function edit(desk: Desk, name: string, input: string): Promise<string> {
	const replacements = parseReplacements(input);
	const [file] = (await desk.open([pathInside(desk, name)])) as [OpenFile];
	const [old, shown] = [textOf(file, name), showPath(name)];
	let folded: Folded | undefined;
	const fold = () => (folded ??= new Folded(old));
	const spans = replacements
		.map(({ oldText, newText }, n) => ({ ...locate(old, fold, oldText, `oldText ${n + 1} for ${shown}`), newText }))
		.sort((a, b) => a.start - b.start);
	let [text, at] = ["", 0];
	for (const { start, end, newText } of spans) {
		if (start < at) throw new NekError(`two replacements overlap in ${shown}. Merge them.`);
		text += old.slice(at, start) + newText;
		at = end;
	}
	text += old.slice(at);
	if (text === old) throw new NekError(`the replacements leave ${shown} as it is. Check each newText.`);
	const notes = await commit(desk, [{ tool: "edit", file, text, replacements }]);
	const starts = spans.map(({ start }) => start);
	return `Edited ${shown} at ${listLines(linesAt(old, starts))}.\n${notes}`;
}
