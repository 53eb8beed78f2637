import { createConnection } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { forProcess } from "../core/lifetimes.ts";
import type { Editor } from "./editor.ts";

/** Names the Neovim that a Pi up the process tree already works with. Our shells inherit it, with `$NVIM`. */
const CLAIMED = "PINION_EDITOR";
/** How long Pi's start waits for a Neovim that is busy. A later answer still links it. */
const GREETING_MS = 2000;

/** The process's way to Neovim. */
export interface Link {
	/** Whether this process is our host, and so serves the native chat. */
	hosted: boolean;
	editor?: Editor;
	dialling?: Promise<void>;
	/** Are called whenever the process gets an editor. */
	listeners: Set<() => void>;
}

export const link: Link = forProcess<Link>("editor", () => ({ hosted: false, listeners: new Set() }));

/** The Neovim that this process works with now, if any. */
export function currentEditor(): Editor | undefined {
	return link.editor?.connected ? link.editor : undefined;
}

/** Makes `editor` this process's, and keeps any Pi that our shells start away from it. */
export function adopt(editor: Editor, address: string): void {
	link.editor = editor;
	process.env.NVIM = address;
	process.env[CLAIMED] = address;
	for (const listener of link.listeners) listener();
}

async function dial(address: string): Promise<void> {
	const { Editor, EditorUnavailable } = await import("./editor.ts");
	const editor = new Editor(createConnection(address));
	try {
		await editor.greet();
		adopt(editor, address);
	} catch (error) {
		editor.close();
		if (!(error instanceof EditorUnavailable)) throw error;
	}
}

/** Links Pi's terminal UI to the Neovim that it runs in. A dead `$NVIM` leaves it without an editor. */
export async function linkToParentNeovim(): Promise<void> {
	const address = process.env.NVIM;
	if (link.hosted || link.dialling || !address || process.env[CLAIMED] === address) return;
	link.dialling = dial(address);
	await Promise.race([link.dialling, delay(GREETING_MS, undefined, { ref: false })]);
}
