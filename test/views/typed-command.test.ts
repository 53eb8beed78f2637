import { expect, test } from "vitest";
import { world } from "../support/world.ts";

test("the overlay of a command that was typed after `cc`, through the completion menu, gets the cursor", async () => {
	const nvim = await (await world()).start("chat");
	await nvim.pi("status");
	await nvim.keys("<Esc>");
	await nvim.lua(
		'for _, win in ipairs(vim.api.nvim_list_wins()) do if vim.bo[vim.api.nvim_win_get_buf(win)].filetype == "pinion-prompt" then vim.api.nvim_set_current_win(win) end end',
	);
	await nvim.keys("cc/mem");
	await expect.poll(() => nvim.lua("return vim.fn.pumvisible()")).toBe(1);
	await nvim.keys("ory");
	await nvim.sees("/memory");
	await nvim.keys("<CR>");
	await nvim.focused();
});
