// A file's bytes as text, and back, such that bytes outside the changed lines stay as they are.
import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { applyHunks, diffLines, splitLines } from "./lines.ts";

export interface TextFile {
	/** With "\n" for every line ending, and no byte order mark. */
	text: string;
	/** With the line endings that the file has. */
	raw: string;
	encoding: string;
	hasBom: boolean;
}

const BOM = "\uFEFF";
/** Longest mark first: UTF-32LE's begins with UTF-16LE's. */
const MARKED = ["utf-32le", "utf-32be", "utf-8", "utf-16le", "utf-16be"];
const ENDING = /\r?\n$|\r$/;

const load = createRequire(import.meta.filename);
/** It takes longer to load than nek takes to patch a file, so UTF-8 does without it. */
const iconv = (): typeof import("iconv-lite") => load("iconv-lite");

const toBytes = (raw: string, encoding: string): Buffer =>
	encoding === "utf-8" ? Buffer.from(raw) : iconv().encode(raw, encoding, { addBOM: false });
const toRaw = (bytes: Buffer, encoding: string): string =>
	encoding === "utf-8" ? bytes.toString() : iconv().decode(bytes, encoding, { stripBOM: false });

function isMarkedAs(bytes: Buffer, encoding: string): boolean {
	const mark = toBytes(BOM, encoding);
	return mark.equals(bytes.subarray(0, mark.length));
}

/**
 * Reads bytes as Neovim does, in the first encoding that gives every byte back: the one that a mark names, `known`,
 * UTF-8, or Latin-1, which always does.
 */
export function decode(bytes: Buffer, known?: string): TextFile {
	const marked = (isUtf8(bytes) ? ["utf-8"] : MARKED).filter((name) => isMarkedAs(bytes, name));
	const candidates = [...marked, known ?? "utf-8", "utf-8"];
	const fits = (name: string) =>
		(name === "utf-8" || iconv().encodingExists(name)) && toBytes(toRaw(bytes, name), name).equals(bytes);
	const encoding = candidates.find(fits) ?? "latin1";
	const whole = toRaw(bytes, encoding);
	const hasBom = whole.startsWith(BOM);
	const raw = hasBom ? whole.slice(1) : whole;
	// A lone CR ends a line only in a file that has no other ending.
	return { text: raw.replaceAll(raw.includes("\n") ? "\r\n" : "\r", "\n"), raw, encoding, hasBom };
}

/** `text` with the file's line endings. A new line ends as the one that it replaces or follows. */
function withEndings(file: TextFile, text: string): string {
	if (file.raw === file.text) return text;
	const own = file.raw.includes("\n") ? splitLines(file.raw) : file.raw.split(/(?<=\r)/);
	const endingAt = (index: number) => own[index]?.slice(-2).match(ENDING)?.[0];
	const hunks = diffLines(splitLines(file.text), splitLines(text)).map(({ start, end, lines }) => {
		const endingOf = (n: number) => endingAt(Math.max(0, Math.min(start + n, end - 1))) ?? endingAt(0) ?? "\n";
		return { start, end, lines: lines.map((line, n) => line.replace(/\n$/, endingOf(n))) };
	});
	return applyHunks(own, hunks).join("");
}

/** The bytes of `file` once it holds `text`. */
export function encode(file: TextFile, text: string): Buffer {
	const raw = (file.hasBom ? BOM : "") + withEndings(file, text);
	const bytes = toBytes(raw, file.encoding);
	if (toRaw(bytes, file.encoding) === raw) return bytes;
	const stray = [...new Set(raw)].find((char) => toRaw(toBytes(char, file.encoding), file.encoding) !== char);
	throw new Error(`The file is encoded as ${file.encoding}, which has no "${stray}". Nothing was changed.`);
}

/** Like `encode`, for text that is only recorded or compared: what does not fit becomes marked UTF-8. */
export function encodeLoosely(file: TextFile, text: string): Buffer {
	try {
		return encode(file, text);
	} catch {
		return Buffer.from(BOM + text);
	}
}

/** A file's kind of line ending, by its name in 'fileformat'. */
export function endingsOf({ raw, text }: TextFile): "unix" | "dos" | "mac" | "mixed" {
	if (raw === text) return "unix";
	if (!raw.includes("\n")) return "mac";
	return /(?<!\r)\n/.test(raw) ? "mixed" : "dos";
}

/** Names a file's encoding, mark and kinds of line ending, so that two files can be compared by them. */
export function formatOf(file: TextFile): string {
	return `${file.encoding} ${file.hasBom} ${endingsOf(file)}`;
}

/** What a whole new `content` means for a file that holds `old`, which keeps its mark and its final newline or none. */
export function conform(content: string, old: string): string {
	if (old === "") return content;
	const text = content.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
	const body = text.replace(/\n$/, "");
	// When the final newline is all that differs, it is the edit.
	if (text === "" || body === old.replace(/\n$/, "")) return text;
	return old.endsWith("\n") ? `${body}\n` : body;
}
