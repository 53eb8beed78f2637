// The protocol's positions, whose columns count what the server chose, as indexes into our strings.
import type { Position, TextEdit } from "vscode-languageserver-types";
import type { Server } from "../../editor/protocol/lsp.ts";

type Encoding = Server["encoding"];

export function widthOf(text: string, encoding: Encoding): number {
	if (encoding === "utf-16") return text.length;
	return encoding === "utf-8" ? Buffer.byteLength(text) : [...text].length;
}

/** The index of a column in a line. One beyond the line means its end. */
export function indexOf(line: string, column: number, encoding: Encoding): number {
	if (encoding === "utf-16") return Math.min(column, line.length);
	if (encoding === "utf-8") return Buffer.from(line).subarray(0, column).toString().length;
	return [...line].slice(0, column).join("").length;
}

export function applyTextEdits(text: string, edits: TextEdit[], encoding: Encoding): string {
	const lines = text.split("\n");
	const starts = [0];
	for (const line of lines) starts.push((starts.at(-1) ?? 0) + line.length + 1);
	const offsetOf = ({ line, character }: Position) =>
		line < lines.length ? (starts[line] ?? 0) + indexOf(lines[line] ?? "", character, encoding) : text.length;
	const spans = edits.map(({ range, newText }) => ({ from: offsetOf(range.start), to: offsetOf(range.end), newText }));
	let [result, at] = ["", 0];
	for (const { from, to, newText } of spans.sort((a, b) => a.from - b.from || a.to - b.to)) {
		if (from < at || to < from) throw new Error("The language server's edits overlap, so none was made.");
		result += text.slice(at, from) + newText.replaceAll("\r\n", "\n");
		at = to;
	}
	return result + text.slice(at);
}

/** The index of a symbol in a line. Where it stands as a whole word, its matches inside other words do not count. */
export function findSymbol(line: string, symbol: string, occurrence = 1): number | undefined {
	const matches: number[] = [];
	for (let at = line.indexOf(symbol); at >= 0; at = line.indexOf(symbol, at + 1)) matches.push(at);
	const isWhole = (at: number) => !/[\p{L}\p{N}_]/u.test(line.charAt(at - 1) + line.charAt(at + symbol.length));
	const at = (matches.some(isWhole) ? matches.filter(isWhole) : matches)[occurrence - 1];
	// Of a qualified name, the last part is meant.
	return at === undefined ? undefined : at + (/(?<=\.|:|->)[\p{L}\p{N}_$]+$/u.exec(symbol)?.index ?? 0);
}
