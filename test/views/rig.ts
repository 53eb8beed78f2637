import { createConnection } from "node:net";
import { expect, onTestFinished } from "vitest";
import { Editor } from "../../node/editor/editor.ts";
import { neovimViews } from "../../node/views/neovim.ts";
import { world } from "../support/world.ts";

/** A real Neovim of 80x24, and the views that this process draws in it. */
export async function rig(options = {}) {
	const { neovim } = await world();
	const nvim = await neovim({ width: 80, height: 24, ...options });
	async function connect() {
		const editor = new Editor(createConnection(await nvim.lua("return vim.v.servername")));
		onTestFinished(() => editor.close());
		await editor.greet();
		return { editor, views: neovimViews(editor) };
	}
	const where = () => nvim.lua('return vim.bo.filetype .. ":" .. vim.api.nvim_get_mode().mode');
	/** Waits until the cursor is in a buffer of this filetype, in this mode. */
	const at = (place) => expect.poll(where).toBe(place);
	return { nvim, connect, where, at, ...(await connect()) };
}

export const choices = (...labels) => labels.map((label) => ({ label, value: label }));
