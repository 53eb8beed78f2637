import { call } from "./model.ts";

export const numbered = (count) => Array.from({ length: count }, (_, n) => `line ${n + 1}\n`).join("");
export const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });
export const bash = (command) => call("bash", { command });

export function commitAll(box) {
	box.git("init", "-q");
	box.git("add", "-A");
	box.git("commit", "-qm", "start");
}

/** Runs one turn of the native chat, and gives what the model got from each tool call. */
export async function turn(nvim, model, ...replies) {
	model.script(...replies, "Done");
	await nvim.pi("prompt go");
	return model.sent("tool").slice(-replies.length);
}

/** Shows a file in an ordinary window, and goes there in Normal mode. */
export const open = (nvim, path, lnum = 1) =>
	nvim.lua('vim.cmd.stopinsert(); require("pinion.editor.windows").open_file(...)', path, lnum);

/** A file's buffer: its text, and whether it is modified. */
export const bufferOf = (nvim, path) =>
	nvim.lua(
		`local buf = vim.fn.bufadd(...)
		return { text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\\n") .. "\\n", modified = vim.bo[buf].modified }`,
		path,
	);

/** Runs an Ex command in a file's buffer. */
export const inBuffer = (nvim, path, command) =>
	nvim.lua(
		"local path, command = ...; vim.api.nvim_buf_call(vim.fn.bufadd(path), function() vim.cmd(command) end)",
		path,
		command,
	);

/** The current quickfix list, with each item as "name:line text". */
export const quickfix = (nvim) =>
	nvim.lua(`local list = vim.fn.getqflist({ title = 0, items = 0 })
		return { title = list.title, items = vim.tbl_map(function(item)
			return ("%s:%d %s"):format(vim.fn.fnamemodify(vim.api.nvim_buf_get_name(item.bufnr), ":."), item.lnum, item.text)
		end, list.items) }`);
