import * as fc from "fast-check";
import { expect, test } from "vitest";
import { numbered, open } from "../../support/editing.ts";
import { world } from "../../support/world.ts";

const MOVES = ["gg", "G", "3G", "w"];
const EDITS = [
	"dd",
	"dG",
	"3J",
	"u",
	"<C-r>",
	".",
	"yjp",
	"ddP",
	"d3w",
	"xp",
	">j",
	"gqG",
	"gUj",
	"<C-a>",
	"Vjd",
	"vjp",
];
const TYPING = ["onew<Esc>", "ia<CR>b<Esc>", "I<BS><Esc>", "cjc<Esc>", "0<C-v>jIz<Esc>", "Rx<CR>y<BS><BS><Esc>"];
const COMMANDS = [":%s/ /\\r/<CR>", ":%s/e\\n//<CR>", ":g/1/d<CR>", ":m0<CR>", ":1,2m$<CR>", ":sort!<CR>", ":e!<CR>"];

test("whatever the user has done to a buffer, a formatter is given none of it", async () => {
	const { box, neovim } = await world();
	const nvim = await neovim();
	await open(nvim, box.write("a.txt", ""));
	await nvim.lua(`vim.o.fsync = false
		vim.cmd("autocmd BufWritePre * call append('$', 'formatted')")
		local formatting = require("pinion.editor.formatting")
		table.insert(formatting.listeners, function(_, before) _G.before = before end)
		require("pinion.editor.files").watch({ merger = { "false" } }, 0)`);
	const keys = fc.array(fc.constantFrom(...MOVES, ...EDITS, ...TYPING, ...COMMANDS), { maxLength: 8 });
	const property = fc.asyncProperty(keys, async (typed) => {
		const [text, before] = await nvim.lua(
			`local text, typed = ...
			vim.cmd("normal! gg")
			vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(text, "\\n"))
			for _, keys in ipairs(typed) do vim.cmd("silent! normal! " .. vim.keycode(keys)) end
			_G.before, text = nil, table.concat(vim.fn.getline(1, "$"), "\\n") .. "\\n"
			vim.cmd("silent write!")
			return { text, _G.before or text }`,
			numbered(6),
			typed,
		);
		expect(before).toBe(text);
	});
	await fc.assert(property, { seed: 4, numRuns: 120 });
	await nvim.command("execute 'normal! gg' | call setline(1, 'last') | silent write!");
	expect(await nvim.lua("return before")).toMatch(/^last\n/);
});
