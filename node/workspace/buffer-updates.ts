// Works out, as data, how a buffer must change.
import type { BufferState, BufferUpdate } from "../editor/protocol/buffers.ts";
import { bareLines, diffLines } from "./lines.ts";
import { merge } from "./merge.ts";
import { decode, encode, endingsOf, formatOf, type TextFile } from "./text.ts";

export interface OpenBuffer
	extends Pick<BufferState, "path" | "bufnr" | "tick" | "modified" | "opaque" | "encoding" | "behind"> {
	/** What it shows, ending in a newline if its file does. */
	text: string;
	/** Its lines in Neovim's memory. */
	memory: Buffer;
	disk?: Buffer;
	/** The file as the buffer last knew it. */
	base?: Buffer;
}

export const fromBase64 = (text?: string): Buffer | undefined =>
	text === undefined ? undefined : Buffer.from(text, "base64");
const terminated = (text: string) => (text.endsWith("\n") ? text : `${text}\n`);

export function parseBuffer(state: BufferState): OpenBuffer {
	const [memory, disk] = [Buffer.from(state.text, "base64"), fromBase64(state.disk)];
	const base = state.behind ? fromBase64(state.base) : disk;
	const saved = base ? decode(base, state.encoding).text : "";
	// A buffer always has a line, and does not hold the final newline.
	let { text } = decode(memory);
	if (text === "\n" ? saved !== "\n" : saved !== "" && !saved.endsWith("\n")) text = text.slice(0, -1);
	return { ...state, text, memory, disk, base };
}

/** The update that makes a buffer show `text`. */
export function updateTo(buffer: OpenBuffer, text: string): BufferUpdate {
	// Latin-1 maps bytes to characters one to one.
	const linesOf = (bytes: Buffer) => bareLines(bytes.toString("latin1"));
	const wanted = text === "" ? [] : linesOf(encode(decode(buffer.memory), terminated(text)));
	const hunks = diffLines(linesOf(buffer.memory), wanted).map((hunk) => ({
		...hunk,
		lines: hunk.lines.map((line) => Buffer.from(line, "latin1")),
	}));
	const endofline = text.endsWith("\n");
	const options = text === "" || endofline === buffer.text.endsWith("\n") ? undefined : { endofline };
	return { bufnr: buffer.bufnr, tick: buffer.tick, disk: buffer.disk, hunks, options };
}

/** The update that has Neovim read the file again. */
function reload({ bufnr, tick, disk }: OpenBuffer): BufferUpdate {
	return { bufnr, tick, disk };
}

/** The update that makes an unmodified buffer show a file with these bytes. */
export function mirror(buffer: OpenBuffer, bytes: Buffer): BufferUpdate {
	const next = decode(bytes, buffer.encoding);
	const base = buffer.base ?? Buffer.alloc(0);
	// Only Neovim can read a file whose format has changed, or one that a plugin decodes for it.
	const isPlain = decode(base, buffer.encoding).text === buffer.text;
	if (isPlain && formatOf(decode(base)) === formatOf(decode(bytes))) return updateTo(buffer, next.text);
	return reload(buffer);
}

/** The options that keep the user's next save from undoing a change of line endings or byte order mark. */
function formatChange(base: TextFile, disk: TextFile): BufferUpdate["options"] {
	const [from, to] = [endingsOf(base), endingsOf(disk)];
	// Mixed endings are part of a buffer's text.
	const isConverted = from !== to && from !== "mixed" && to !== "mixed" && disk.text.includes("\n");
	const isRemarked = base.hasBom !== disk.hasBom && base.encoding === disk.encoding && disk.text !== "";
	return { ...(isConverted && { fileformat: to }), ...(isRemarked && { bomb: disk.hasBom }) };
}

function mergeIn(buffer: OpenBuffer, disk: TextFile): BufferUpdate {
	// With no common ancestor, every difference is a conflict.
	const base = decode(buffer.base ?? Buffer.alloc(0), buffer.encoding);
	const { text, conflicts } = merge(base.text, buffer.text, disk.text);
	const update = updateTo(buffer, text);
	update.options = { ...update.options, ...formatChange(base, disk) };
	if (conflicts.length === 0) return update;
	const spots = conflicts.map(({ start, ours, theirs }) => ({ start, count: ours.length, lines: theirs }));
	return { ...update, conflict: { spots, lines: bareLines(disk.text) } };
}

/** The update for a buffer whose file has changed. A buffer whose file is gone keeps its text. */
export function catchUp(buffer: OpenBuffer): BufferUpdate {
	const unchanged = { ...reload(buffer), hunks: [] };
	if (!buffer.disk) return unchanged;
	if (!buffer.modified) return buffer.opaque ? reload(buffer) : mirror(buffer, buffer.disk);
	const disk = decode(buffer.disk, buffer.encoding);
	// Only the plugin knows what its buffer's lines have to do with the file's.
	if (buffer.opaque) return { ...unchanged, conflict: { spots: [], lines: bareLines(disk.text) } };
	return mergeIn(buffer, disk);
}
