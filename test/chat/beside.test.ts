import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { quickfix } from "../support/editing.ts";
import { call } from "../support/model.ts";
import { world } from "../support/world.ts";

test("a second Neovim previews and reviews a file that the first holds, from a chat that is its only window", async () => {
	const { model, box, neovim } = await world();
	box.write(join(box.home, ".pi/pi-config-settings.json"), { approval: "edits" });
	const path = box.write("run.ps1", "\uFEFFa\r\nb\r\n");
	const [first, second] = await Promise.all([neovim({ args: [path] }), neovim()]);
	const swap = await first.lua('return vim.fn.swapname("%")');
	// Left to itself, the first would update its swap file after four idle seconds.
	await first.command("preserve | set updatetime=1000000 | Pi");
	const held = box.read(swap, "hex");

	model.script(call("write", { path, content: "a\nc\n" }));
	await second.keys(":Pi<CR>go<CR>");
	await second.sees("Allow this edit");
	await second.focused();
	const swapped = "return vim.tbl_filter(function(b) return vim.fn.swapname(b) ~= '' end, vim.api.nvim_list_bufs())";
	expect(await second.lua(swapped)).toEqual([]);
	expect(readdirSync(dirname(swap))).toHaveLength(1);
	await second.keys("y");
	await second.settled(1);
	expect(box.read(path)).toBe("\uFEFFa\r\nc\r\n");

	await second.command("stopinsert | call win_gotoid(bufwinid('pinion://chat')) | only");
	const chatWindow = await second.lua("return vim.api.nvim_get_current_win()");
	await second.pi("review");
	expect((await quickfix(second)).items).toEqual(["run.ps1:2 +1 -1  c"]);
	expect(await second.lua("return vim.bo[vim.api.nvim_win_get_buf(...)].filetype", chatWindow)).toBe("pinion-chat");
	expect(await second.textOf("ps1")).toBe("a\nc");
	expect(await second.lua('return vim.v.errmsg .. vim.fn.execute("messages")')).not.toMatch(/E\d+/);
	expect(box.read(swap, "hex")).toBe(held);
});
