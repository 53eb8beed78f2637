import type { ChatState, Viewport } from "../editor/protocol/chat.ts";
import type { Block } from "../transcript/block.ts";
import { Transcript } from "../transcript/transcript.ts";
import type { Seat } from "./seat.ts";

/** While text streams, frames are this far apart. Anything else is sent at once. */
const STREAM_FRAME_MS = 40;

export interface Source {
	footer: Block;
	state(): ChatState | undefined;
	unsaved(): Block[];
	onResize(): void;
}

/** Keeps a chat's buffer up to date. One frame is under way at a time, so changes merge while Neovim is busy. */
export class Display {
	readonly transcript: Transcript;
	readonly #seat: Seat;
	readonly #chat: string;
	readonly #source: Source;
	#viewport: Viewport = { views: [], tail: 50, width: 80 };
	#stateStale = true;
	#due = false;
	#urgent = false;
	#lastSent = 0;
	#timer: NodeJS.Timeout | undefined;
	#sending: Promise<void> | undefined;

	constructor(seat: Seat, chat: string, source: Source) {
		this.#seat = seat;
		this.#chat = chat;
		this.#source = source;
		this.transcript = new Transcript(source.footer, () => this.#schedule());
	}

	get width(): number {
		return this.#viewport.width;
	}

	/** Sends the model, cost and the like again, without waiting for the next frame of a stream. */
	refresh(): void {
		this.#stateStale = true;
		this.transcript.touch(this.#source.footer);
		this.#hurry();
		this.#seat.emit("changed");
	}

	look(viewport: Viewport & { fresh?: boolean }): void {
		if (viewport.fresh) this.transcript.refold();
		this.#see(viewport);
		this.#hurry();
	}

	expand(row: number): void {
		const block = this.transcript.at(row)?.block;
		if (block) this.transcript.touch(Object.assign(block, { expanded: !block.expanded }));
	}

	/** Resolves once the buffer shows everything so far. */
	async flush(): Promise<void> {
		do await this.#send();
		while (this.#seat.editor.connected && this.transcript.behind);
		await this.#send();
	}

	#see(viewport: Viewport): void {
		const resized = viewport.width !== this.#viewport.width;
		this.#viewport = viewport;
		if (resized) this.#source.onResize();
	}

	#hurry(): void {
		this.#urgent = true;
		clearTimeout(this.#timer);
		this.#timer = undefined;
		this.#schedule();
	}

	#schedule(): void {
		this.#due = true;
		if (this.#timer || this.#sending) return;
		const wait = this.#urgent ? 0 : this.#lastSent + STREAM_FRAME_MS - performance.now();
		this.#timer = setTimeout(() => void this.#send(), Math.max(wait, 0));
	}

	/** Sends a frame, or joins the one that is under way. */
	#send(): Promise<void> {
		clearTimeout(this.#timer);
		this.#timer = undefined;
		this.#sending ??= this.#frame()
			.catch((error) => this.#seat.editor.connected && console.error(error))
			.then(() => {
				this.#sending = undefined;
				if (this.#seat.editor.connected && this.transcript.behind) this.#hurry();
				else if (this.#due) this.#schedule();
			});
		return this.#sending;
	}

	async #frame(): Promise<void> {
		this.#due = this.#urgent = false;
		// A Neovim that attaches gets everything afresh.
		if (!this.#seat.editor.connected) return;
		const state = this.#stateStale ? this.#source.state() : undefined;
		this.#stateStale = false;
		const changes = this.transcript.take(this.#viewport.views, this.#viewport.tail);
		if (!state && !changes.reset && changes.edits.length + changes.paints.length + changes.folds.length === 0) return;
		const [first, ...rest] = this.#source.unsaved();
		const unsaved = first && this.transcript.rowsOf(first, rest.at(-1) ?? first);
		this.#lastSent = performance.now();
		const frame = { chat: this.#chat, ...changes, unsaved, footer: this.transcript.footerRow, state };
		this.#see(await this.#seat.editor.change("chat.remote.frame", frame, { timeout: Infinity }));
		// Rows may have moved into view that nothing has painted yet.
		this.#due = true;
	}
}
