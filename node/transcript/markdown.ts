import { visibleWidth } from "@earendil-works/pi-tui";
import { breakPoint, HIDDEN, MAX_LINE, printable, type Section, type Span, toLines } from "./sections.ts";
import { codeSpans } from "./syntax.ts";
import { alignTable, isTableRow } from "./table.ts";

interface Fence {
	marker: string;
	label: string;
	/** The index of its first line of code. */
	start: number;
}

const FENCE = /^\s*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})\s*([^\s:{]*)/;
// Every repeat is bounded, so a line of stray markers costs linear time.
const INLINE = new RegExp(
	[
		"(?<tick>`{1,2})[^`].{0,400}?\\k<tick>",
		"(?<strong>\\*\\*)(?=[^\\s*]).{1,400}?(?<=\\S)\\*\\*",
		"(?<![\\w*])(?<emphasis>[*_])(?=[^\\s*_]).{1,200}?(?<=[^\\s*_])\\k<emphasis>(?![\\w*])",
		"\\[[^\\]]{1,200}\\]\\([^)\\s]{1,500}\\)|https?://[^\\s)>]+",
	].join("|"),
	"g",
);

function inlineSpans(text: string, offset: number): Span[] {
	return [...text.matchAll(INLINE)].flatMap(({ 0: match, index, groups = {} }): Span[] => {
		const [start, end] = [offset + index, offset + index + match.length];
		const width = (groups.tick ?? groups.strong ?? groups.emphasis)?.length;
		if (!width) return [[start, end, "PinionLink"]];
		const group = groups.tick ? "PinionCode" : groups.strong ? "PinionStrong" : "PinionEmphasis";
		const inner = groups.tick ? [] : inlineSpans(match.slice(width, -width), start + width);
		return [[start, end, group], ...inner, [start, start + width, HIDDEN], [end - width, end, HIDDEN]];
	});
}

/** The columns that a text takes, with its markers concealed. */
function shownWidth(text: string): number {
	const hidden = inlineSpans(text, 0).filter(([, , group]) => group === HIDDEN);
	return hidden.reduce((width, [start, end]) => width - (end - start), visibleWidth(text));
}

/** Lines up, in place, the table that is the last `count` of `lines`. */
function alignLast(lines: string[], count: number): void {
	const start = lines.length - count;
	for (const [index, line] of alignTable(lines.slice(start), shownWidth).entries()) lines[start + index] = line;
}

function proseSpans(line: string): Span[] {
	if (/^#{1,6} /.test(line)) return [[0, line.length, "PinionHeading"], ...inlineSpans(line, 0)];
	if (/^[\s|:*_-]*$/.test(line) || FENCE.test(line)) return line ? [[0, line.length, "PinionMuted"]] : [];
	const marker = /^\s*(?:[-*+>]|\d+[.)]) /.exec(line)?.[0] ?? "";
	const spans = inlineSpans(line.slice(marker.length), marker.length);
	return marker ? [[0, marker.length, "PinionBullet"], ...spans] : spans;
}

/** Markdown that arrives in pieces. Each piece costs only its own length, and highlighting waits until it is seen. */
export class Markdown {
	readonly #lines: string[] = [];
	/** For each finished line, the fence that it is code of. */
	readonly #fences: (Fence | undefined)[] = [];
	#open: Fence | undefined;
	/** How many of the last finished lines are rows of a table. */
	#tableRows = 0;
	#unfinished = "";

	constructor(text = "") {
		this.append(text);
	}

	append(piece: string): void {
		this.#unfinished += piece;
		if (!piece.includes("\n") && this.#unfinished.length <= MAX_LINE) return;
		const end = this.#unfinished.lastIndexOf("\n");
		if (end >= 0) for (const line of toLines(this.#unfinished.slice(0, end + 1)).slice(0, -1)) this.#finish(line);
		this.#unfinished = this.#unfinished.slice(end + 1);
		// One more than the limit, since a last "\r" may prove to be part of the line's ending.
		while (this.#unfinished.length > MAX_LINE + 1) {
			const cut = breakPoint(this.#unfinished);
			this.#finish(printable(this.#unfinished.slice(0, cut)));
			this.#unfinished = this.#unfinished.slice(cut);
		}
	}

	/** The text so far, without blank lines at its end. */
	section(): Section {
		const last = printable(this.#unfinished.replace(/\r$/, ""));
		const isRow = !this.#open && isTableRow(last);
		const lines = this.#lines.concat(isRow ? last : []);
		alignLast(lines, this.#tableRows + Number(isRow));
		if (!isRow) lines.push(last);
		const unfinished = this.#lines.length;
		const open = this.#closes(lines[unfinished] ?? "") ? undefined : this.#open;
		const fenceAt = (index: number) => (index === unfinished ? open : this.#fences[index]);
		while (lines.at(-1)?.trim() === "") lines.pop();
		return {
			lines,
			spans(from, to) {
				const spans: Span[][] = [];
				for (let index = from; index < to; index = from + spans.length) {
					const fence = fenceAt(index);
					let end = index + 1;
					while (fence && end < to && fenceAt(end) === fence) end++;
					spans.push(
						...(fence ? codeSpans(lines, fence.label, fence.start, index, end) : [proseSpans(lines[index] ?? "")]),
					);
				}
				return spans;
			},
		};
	}

	#closes(line: string): boolean {
		return this.#open !== undefined && line.trimStart().startsWith(this.#open.marker) && /^\s*(`+|~+)\s*$/.test(line);
	}

	#finish(line: string): void {
		if (this.#lines.length === 0 && line.trim() === "") return;
		const [wasOpen, closes] = [this.#open, this.#closes(line)];
		const isRow = !wasOpen && isTableRow(line);
		if (!isRow && this.#tableRows > 0) alignLast(this.#lines, this.#tableRows);
		this.#tableRows = isRow ? this.#tableRows + 1 : 0;
		this.#fences.push(closes ? undefined : wasOpen);
		this.#lines.push(line);
		const [, marker, label = ""] = wasOpen ? [] : (FENCE.exec(line) ?? []);
		if (closes) this.#open = undefined;
		else if (marker) this.#open = { marker, label, start: this.#lines.length };
	}
}

export function markdown(text: string): Section {
	return new Markdown(text).section();
}
