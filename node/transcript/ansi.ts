import { stripVTControlCharacters } from "node:util";
import Anser from "anser";
import { lineByLine, plain, type Section, type Span, toLines } from "./sections.ts";

const COLOURS = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
// biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences are what it matches
const STRING_SEQUENCE = /\x1b[\]_P][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const palette = new Anser();
palette.setupPalette();

/** A colour as a terminal colour's number, or as "rrggbb". */
function colour(name: string | null, truecolor: string | null): string {
	if (!name) return "";
	const [, bright, base = ""] = /^ansi-(bright-)?(.*)$/.exec(name) ?? [];
	if (COLOURS.includes(base)) return String(COLOURS.indexOf(base) + (bright ? 8 : 0));
	const table = Reflect.get(palette, "PALETTE_COLORS") as string[];
	const rgb = base === "truecolor" ? truecolor : table[Number(base.replace("palette-", ""))];
	return Buffer.from((rgb ?? "").split(",").map(Number)).toString("hex");
}

/** Lua defines such a group from its name: `PinionAnsi_<foreground>_<background>_<styles joined by dots>`. */
function groupOf(piece: Anser.AnserJsonEntry): string | undefined {
	const parts = [
		colour(piece.fg, piece.fg_truecolor),
		colour(piece.bg, piece.bg_truecolor),
		piece.decorations.join("."),
	];
	return parts.some(Boolean) ? `PinionAnsi_${parts.join("_")}` : undefined;
}

/** A program's output as a terminal would leave it: colour codes become highlights, and other codes go. */
export function ansi(output: string): Section {
	if (!output.includes("\x1b") && !output.includes("\r")) return plain(output);
	const lines = [""];
	const spans: Span[][] = [[]];
	const source = output.replace(STRING_SEQUENCE, "").replace(/\r+(?=\n|$)/g, "");
	for (const piece of Anser.ansiToJson(source, { use_classes: true, remove_empty: true })) {
		const group = groupOf(piece);
		for (const [index, text] of toLines(stripVTControlCharacters(piece.content)).entries()) {
			// A progress bar returns to the start of its line, and only its last state counts.
			const restart = text.lastIndexOf("␍");
			const at = index > 0 ? lines.length : lines.length - 1;
			if (index > 0 || restart >= 0) [lines[at], spans[at]] = ["", []];
			const before = lines[at] ?? "";
			const line = before + text.slice(restart + 1);
			lines[at] = line;
			if (group && line.length > before.length) spans[at]?.push([before.length, line.length, group]);
		}
	}
	return lineByLine(lines, (_line, index) => spans[index] ?? []);
}
