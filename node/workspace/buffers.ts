// Neovim's buffers, as the write path sees them.
import { EventEmitter } from "node:events";
import { type Editor, EditorUnavailable } from "../editor/editor.ts";
import type { BufferUpdate } from "../editor/protocol/buffers.ts";
import { catchUp, type OpenBuffer, parseBuffer, reload, updateTo } from "./buffer-updates.ts";

/** How long to wait for a busy Neovim before going on with the disk, which is safe only with no unsaved text. */
const BRIEF = { timeout: 1500 };
const FOLLOW_ATTEMPTS = 5;
/** The pause before following again, so that a file that never stops changing does not keep us busy. */
const REMIND_MS = 500;

const all = new WeakMap<Editor, Buffers>();

/** The one `Buffers` of a Neovim, which all sessions share. */
export function buffersOf(editor: Editor): Buffers {
	const buffers = all.get(editor) ?? new Buffers(editor);
	all.set(editor, buffers);
	return buffers;
}

export class Buffers extends EventEmitter<{ saved: [path: string, before: Buffer | undefined, after: Buffer] }> {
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
		editor.on("files.saved", ({ path, before, after }) => {
			this.emit(
				"saved",
				path,
				before === undefined ? before : Buffer.from(before, "base64"),
				Buffer.from(after, "base64"),
			);
		});
		// A failure here has nobody to tell; the buffer stays behind, and the next tool call meets it again.
		editor.on("files.behind", () => void this.follow().catch(() => {}));
		editor.read("editor.files.watch", {}, { timeout: Number.POSITIVE_INFINITY }).catch(() => {});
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
	 * Brings every buffer up to date with its file, now or as soon as Neovim allows it.
	 * Gives the files in which unsaved text stayed in place of a change. The buffer of a file that is gone keeps its
	 * text, which may be the last copy, unless it is unmodified and the write path has `removed` the file.
	 * With `quiet`, files that changed within that many milliseconds may be half written, and are left for later.
	 */
	async follow({ removed = [], quiet }: { removed?: string[]; quiet?: number } = {}): Promise<string[]> {
		const conflicts: string[] = [];
		try {
			for (let attempt = 0; attempt < FOLLOW_ATTEMPTS; attempt++) {
				const behind = await this.#editor.read("editor.files.behind", { quiet }, BRIEF);
				if (behind.length === 0) return conflicts;
				// One at a time, so that typing in one buffer holds up no other.
				for (const state of behind) {
					const buffer = parseBuffer(state);
					const isSpent = removed.includes(buffer.path) && !buffer.modified && !buffer.disk;
					const update = state.opaque ? reload(buffer) : isSpent ? updateTo(buffer, "") : catchUp(buffer);
					const applied = await this.#editor.change("editor.buffers.apply", { updates: [update] }, BRIEF);
					if (applied && update.conflict) conflicts.push(state.path);
				}
			}
		} catch (error) {
			if (!(error instanceof EditorUnavailable)) throw error;
		}
		if (!quiet) setTimeout(() => this.followLater(), REMIND_MS).unref();
		return conflicts;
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
