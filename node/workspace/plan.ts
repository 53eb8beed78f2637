// What an edit means for the disk, the buffer and the journal, worked out before anything is touched.
import type { BufferUpdate } from "../editor/protocol/buffers.ts";
import { mirror, type OpenBuffer, updateTo } from "./buffer-updates.ts";
import { type Content, NEW_FILE_MODE } from "./disk.ts";
import { merge } from "./merge.ts";
import { decode, encode, encodeLoosely, type TextFile } from "./text.ts";

/** A file as the user sees it at one moment. */
export interface OpenFile {
	path: string;
	/** The buffer's text if it is unsaved, else the disk's. Absent when there is neither. */
	text?: string;
	/** The text on disk, which is empty when there is no file. */
	saved: TextFile;
	disk?: Content;
	buffer?: OpenBuffer;
}

/** New text for a file, which keeps its format; or exact content, where `undefined` deletes it. A move is two edits. */
export type Edit = { file: OpenFile; text: string } | { file: OpenFile; content: Content | undefined };

/** Where an edit went. The last two leave the buffer unsaved. */
export type Landing = "disk" | "saved buffer" | "buffer and disk" | "buffer only";

export interface Plan {
	file: OpenFile;
	landing: Landing;
	/** What the disk will hold. */
	disk?: Content;
	/** If present, Neovim changes the buffer and writes the disk in one step. */
	update?: BufferUpdate;
	/** The change as the journal records it. */
	before?: Content;
	after?: Content;
	/** The change as the user sees it, where unsaved text makes that another. */
	visible?: { before?: Content; after?: Content };
}

export function openFile(path: string, disk: Content | undefined, buffer?: OpenBuffer): OpenFile {
	const saved = decode(disk?.bytes ?? Buffer.alloc(0), buffer?.encoding);
	return { path, text: buffer?.modified ? buffer.text : disk && saved.text, saved, disk, buffer };
}

/** The file as it would be if it held `text` and were saved. For recording and comparing only. */
export function contentWith({ saved, disk }: OpenFile, text: string): Content {
	return { bytes: encodeLoosely(saved, text), mode: disk?.mode ?? NEW_FILE_MODE };
}

/** What the user sees of a file, as content. */
export function visibleContent(file: OpenFile): Content | undefined {
	return file.buffer?.modified ? contentWith(file, file.buffer.text) : file.disk;
}

function onDisk(file: OpenFile, disk: Content | undefined): Plan {
	return { file, landing: "disk", disk, before: file.disk, after: disk };
}

function saving(file: OpenFile, text: string): Plan & { disk: Content } {
	const disk = { bytes: encode(file.saved, text), mode: file.disk?.mode ?? NEW_FILE_MODE };
	return { ...onDisk(file, disk), disk };
}

function besideUnsavedText(file: OpenFile, buffer: OpenBuffer, text: string): Plan {
	if (buffer.behind)
		throw new Error(`${file.path} has unsaved text, and Neovim is too busy to merge it with the disk.`);
	const update = updateTo(buffer, text);
	const visible = { before: visibleContent(file), after: contentWith(file, text) };
	const alone = merge(buffer.text, text, file.saved.text);
	if (file.disk && alone.conflicts.length === 0) {
		const plan = saving(file, alone.text);
		return { ...plan, landing: "buffer and disk", update: { ...update, write: plan.disk.bytes }, visible };
	}
	return { file, landing: "buffer only", disk: file.disk, update, ...visible };
}

export function planEdit(edit: Edit): Plan {
	const { file } = edit;
	if (!("text" in edit)) return onDisk(file, edit.content);
	if (file.buffer?.modified) return besideUnsavedText(file, file.buffer, edit.text);
	const plan = saving(file, edit.text);
	if (!file.buffer) return plan;
	const update = { ...mirror(file.buffer, plan.disk.bytes), write: plan.disk.bytes };
	return { ...plan, landing: "saved buffer", update };
}
