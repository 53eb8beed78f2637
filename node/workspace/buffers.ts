// Neovim's buffers, as the write path sees them.
import { EventEmitter } from "node:events";
import { join } from "node:path";
import { packageRoot } from "../core/paths.ts";
import { type Editor, EditorUnavailable } from "../editor/editor.ts";
import type { BufferUpdate } from "../editor/protocol/buffers.ts";
import { catchUp, fromBase64, type OpenBuffer, parseBuffer, updateTo } from "./buffer-updates.ts";
import { NEW_FILE_MODE, statOf } from "./disk.ts";
import { noteSave } from "./journal/activity.ts";
import { type OpenFile, openFile } from "./plan.ts";

/** How long to wait for a busy Neovim before going on with the disk, which is safe only with no unsaved text. */
const BRIEF = { timeout: 1500 };
const FOLLOW_ATTEMPTS = 5;
const MERGER = [process.execPath, join(packageRoot, "dist", "merger.cjs")];

const all = new WeakMap<Editor, Buffers>();

/** The one `Buffers` of a Neovim, which all sessions share. */
export function buffersOf(editor: Editor): Buffers {
	const buffers = all.get(editor) ?? new Buffers(editor);
	all.set(editor, buffers);
	return buffers;
}

/** What a formatter did at a save. */
export interface Formatted {
	file: OpenFile;
	before: string;
	after: string;
}

export class Buffers extends EventEmitter<{
	saved: [path: string, before: Buffer | undefined];
	formatted: [change: Formatted];
	conflict: [path: string];
}> {
	readonly #editor: Editor;
	/** Kept up to date by Lua, for the times when it cannot be asked. */
	#unsaved = new Set<string>();
	#unsavedOpaque = new Set<string>();

	constructor(editor: Editor) {
		super();
		this.setMaxListeners(0);
		this.#editor = editor;
		editor.on("files.unsaved", ({ paths, opaque }) => {
			this.#unsaved = new Set(paths);
			this.#unsavedOpaque = new Set(opaque);
		});
		editor.on("files.saved", ({ path, time, ...versions }) => {
			const before = fromBase64(versions.before);
			noteSave(path, before, Buffer.from(versions.after, "base64"), time);
			if (versions.before !== versions.after) this.emit("saved", path, before);
		});
		editor.on("files.formatted", ({ state, before }) => {
			const buffer = parseBuffer(state);
			const disk = buffer.disk && { bytes: buffer.disk, mode: statOf(state.path)?.mode ?? NEW_FILE_MODE };
			const file = openFile(state.path, disk, buffer);
			this.emit("formatted", { file, before: parseBuffer({ ...state, text: before }).text, after: buffer.text });
		});
		editor.on("files.conflict", ({ path }) => this.emit("conflict", path));
		editor.read("editor.files.watch", { merger: MERGER }, { timeout: Number.POSITIVE_INFINITY }).catch(() => {});
	}

	/** The buffers of those of these files that are open. Unsaved ones have first taken in what changed on disk. */
	async open(paths: string[]): Promise<OpenBuffer[]> {
		const ask = () => this.#orDisk(paths, (options) => this.#editor.read("editor.files.states", { paths }, options));
		let states = await ask();
		if (states?.some((state) => state.modified && state.behind)) {
			await this.follow();
			states = await ask();
		}
		return (states ?? []).map(parseBuffer);
	}

	/** Throws if one of these files has unsaved text into which no change can be merged. */
	requireMergeable(paths: string[]): void {
		const path = paths.find((each) => this.#unsavedOpaque.has(each));
		if (path)
			throw new Error(`${path} has unsaved text in a buffer that a plugin writes. Ask the user to save it first.`);
	}

	/** Has the buffers follow their files soon, without waiting for Neovim. */
	followLater(): void {
		this.#editor.post("editor.files.remind", {});
	}

	/** Whether the updates were applied or found stale; nothing if Neovim is busy and the disk may be written instead. */
	apply(paths: string[], updates: BufferUpdate[]): Promise<boolean | undefined> {
		return this.#orDisk(paths, (options) => this.#editor.change("editor.buffers.apply", { updates }, options));
	}

	/**
	 * Brings the buffers of these files, or else all, up to date, now or as soon as Neovim allows it.
	 * The buffer of a file that is gone keeps its text, which may be the last copy, unless it is unmodified and the
	 * write path has `removed` the file.
	 */
	async follow(paths?: string[], removed: string[] = []): Promise<void> {
		try {
			for (let attempt = 0; attempt < FOLLOW_ATTEMPTS; attempt++) {
				const behind = await this.#editor.read("editor.files.behind", { paths }, BRIEF);
				if (behind.length === 0) return;
				// One at a time, so that typing in one buffer holds up no other.
				for (const buffer of behind.map(parseBuffer)) {
					const isSpent = removed.includes(buffer.path) && !buffer.modified && !buffer.disk;
					const update = isSpent ? updateTo(buffer, "") : catchUp(buffer);
					await this.#editor.change("editor.buffers.apply", { updates: [update] }, BRIEF);
				}
			}
		} catch (error) {
			if (!(error instanceof EditorUnavailable)) throw error;
		}
		this.followLater();
	}

	/** Tells Neovim, one at a time, that buffers which have followed their files were saved. */
	async finishSaves(buffers: OpenBuffer[]): Promise<void> {
		try {
			for (const { bufnr } of buffers) await this.#editor.change("editor.buffers.saved", { bufnr }, BRIEF);
		} catch (error) {
			if (!(error instanceof EditorUnavailable)) throw error;
		}
	}

	async #orDisk<T>(paths: string[], request: (options?: typeof BRIEF) => Promise<T>): Promise<T | undefined> {
		const findUnsaved = () => paths.find((path) => this.#unsaved.has(path));
		try {
			return await request(findUnsaved() ? undefined : BRIEF);
		} catch (error) {
			if (!(error instanceof EditorUnavailable)) throw error;
			const unsaved = findUnsaved();
			if (unsaved) throw new Error(`${error.message} ${unsaved} has unsaved text there, so it was left alone.`);
			this.followLater();
			return undefined;
		}
	}
}
