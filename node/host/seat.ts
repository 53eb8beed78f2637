import { EventEmitter, once } from "node:events";
import type { Editor } from "../editor/editor.ts";

/** Where the user is: in which Neovim, which an attach replaces, and at which chat. */
export class Seat extends EventEmitter<{
	moved: [];
	/** Some chat has started, stopped or asked something. */
	changed: [];
}> {
	/** The latest Neovim. While the host is detached it is not connected. */
	editor: Editor;
	#chat: string | undefined;

	constructor(editor: Editor) {
		super();
		this.setMaxListeners(0);
		this.editor = editor;
	}

	moveTo(chat: string | undefined): void {
		if (chat === this.#chat) return;
		this.#chat = chat;
		this.emit("moved");
	}

	isAt(chat: string): boolean {
		return this.editor.connected && this.#chat === chat;
	}

	/** Waits for the user to be at a chat. Gives their Neovim, or nothing if `signal` aborts first. */
	async arrival(chat: string, signal: AbortSignal): Promise<Editor | undefined> {
		while (!this.isAt(chat) && !signal.aborted) await once(this, "moved", { signal }).catch(() => {});
		return signal.aborted ? undefined : this.editor;
	}
}
