/**
 * A highlight on part of a line: start and end in UTF-16 units, and a highlight group. An end of `WHOLE_ROW` shades the
 * row to the window's edge, and the group `HIDDEN` conceals the text.
 */
export type Span = [start: number, end: number, group: string];
export const WHOLE_ROW = -1;
export const HIDDEN = "";

/** Some lines, and a way to highlight any run of them later: most lines are never looked at. */
export interface Section {
	readonly lines: readonly string[];
	/** The spans of each line from `from` up to `to`. */
	spans(from: number, to: number): Span[][];
}

/** Neovim lays out a whole line to draw any of it, so a longer one continues on the next. */
export const MAX_LINE = 8000;

/** Replaces control characters, except tabs, with their visible stand-ins. */
export function printable(line: string): string {
	// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is replaced
	return line.replace(/[\x00-\x08\x0a-\x1f]/g, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)));
}

/** Text on one line, cut to `limit` characters. */
export function oneLine(text: string, limit = 200): string {
	const line = printable(
		text
			.slice(0, limit * 4)
			.replace(/\s+/g, " ")
			.trim(),
	);
	return line.length > limit ? `${line.slice(0, limit - 1).toWellFormed()}…` : line;
}

/** Where a line that is too long breaks: after a nearby space if there is one, and never inside a character. */
export function breakPoint(line: string): number {
	const space = line.lastIndexOf(" ", MAX_LINE - 1);
	if (space > MAX_LINE - 200) return space + 1;
	return (line.codePointAt(MAX_LINE - 1) ?? 0) > 0xffff ? MAX_LINE - 1 : MAX_LINE;
}

/** Any text as lines that a buffer can hold. */
export function toLines(text: string): string[] {
	const lines: string[] = [];
	for (let line of text.split(/\r?\n/)) {
		while (line.length > MAX_LINE) {
			const end = breakPoint(line);
			lines.push(printable(line.slice(0, end)));
			line = line.slice(end);
		}
		lines.push(printable(line));
	}
	return lines;
}

/** Lines that are each highlighted on their own. */
export function lineByLine(lines: readonly string[], spansOf: (line: string, index: number) => Span[]): Section {
	return { lines, spans: (from, to) => lines.slice(from, to).map((line, index) => spansOf(line, from + index)) };
}

export function plain(text: string, group?: string): Section {
	return lineByLine(toLines(text), (line) => (group && line ? [[0, line.length, group]] : []));
}

/** One line, from pieces of text with their groups. */
export function row(...pieces: [text: string, group?: string][]): Section {
	let line = "";
	const spans: Span[] = [];
	for (const [text, group] of pieces) {
		if (group && text) spans.push([line.length, line.length + text.length, group]);
		line += printable(text);
	}
	return lineByLine([line], () => spans);
}

/** Indents a section by two columns, with `mark` in the first line's margin. */
export function indented(section: Section, mark = " ", group?: string): Section {
	const shift = ([start, end, name]: Span): Span => (end === WHOLE_ROW ? [0, end, name] : [start + 2, end + 2, name]);
	return {
		lines: section.lines.map((line, index) => `${index === 0 ? mark : " "} ${line}`),
		spans(from, to) {
			const spans = section.spans(from, to).map((line) => line.map(shift));
			if (from === 0 && group) spans[0]?.push([0, 1, group]);
			return spans;
		},
	};
}

/** Puts a background behind every row of a section. */
export function shaded(section: Section, group: string): Section {
	return {
		lines: section.lines,
		spans: (from, to) => section.spans(from, to).map((spans) => [[0, WHOLE_ROW, group], ...spans]),
	};
}

export function joined(sections: readonly Section[]): Section {
	return {
		lines: ([] as string[]).concat(...sections.map((section) => section.lines)),
		spans(from, to) {
			let start = 0;
			return sections.flatMap((section) => {
				const [first, last] = [Math.max(from - start, 0), Math.min(to - start, section.lines.length)];
				start += section.lines.length;
				return first < last ? section.spans(first, last) : [];
			});
		},
	};
}
