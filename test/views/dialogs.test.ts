import { expect, test } from "vitest";
import { ask, choose, inform } from "../../node/views/dialogs.ts";
import { choices, rig } from "./rig.ts";

test("dialogs take turns, and give the cursor back to the prompt in Insert mode", async () => {
	const { nvim, views, at } = await rig();
	await nvim.command("set filetype=pinion-prompt | startinsert");
	const message = Array.from({ length: 40 }, (_, n) => `line ${n} of\0the message`).join("\n");
	const first = choose(views, { title: "Fruit\nof choice", message, choices: choices("apple", "pear", "plum") });
	const second = ask(views, { title: "Name", value: "draft", multiline: true });
	await nvim.sees("Fruit of choice (1 more waiting)");
	await nvim.sees("line 0 of␀the message");
	await nvim.keys("<C-f><C-f><C-f><C-f>");
	await nvim.sees("line 39 of");
	await nvim.keys("plu<CR>");
	expect(await first).toBe("plum");
	await nvim.sees("│ draft");
	await nvim.keys(" one<CR>two<Esc>gg0cwfinal<Esc><CR>");
	expect(await second).toBe("final one\ntwo");
	await at("pinion-prompt:i");
	expect((await nvim.events("PinionQuestion")).map((event) => event.data.title)).toEqual(["Fruit\nof choice", "Name"]);

	const shown = inform(views, { title: "Notes", text: `# Heading\n${"word ".repeat(40)}end`, filetype: "markdown" });
	await nvim.sees(/word end/);
	await at("pinion-view:n");
	await nvim.keys("q");
	await shown;
	await at("pinion-prompt:i");
	expect(await nvim.lua("return { #vim.api.nvim_list_wins(), #vim.api.nvim_list_bufs(), vim.v.errmsg }")).toEqual([
		1,
		1,
		"",
	]);
});

test("the cursor comes back to its text, also if that has moved or been replaced meanwhile", async () => {
	const { nvim, views, at } = await rig();
	async function during(change, place) {
		const shown = inform(views, { title: "Notes", text: "Wait" });
		await at("pinion-view:n");
		await nvim.lua("vim.api.nvim_buf_set_lines(1, ...)", ...change);
		await nvim.keys("q");
		await shown;
		await at(place);
	}
	await nvim.keys("ione<CR>two<Esc>");
	await during([0, 0, true, ["above"]], ":n");
	expect(await nvim.lua("return vim.api.nvim_win_get_cursor(0)")).toEqual([3, 2]);

	await nvim.command("%delete | set filetype=pinion-prompt | startinsert");
	await at("pinion-prompt:i");
	await during([0, -1, true, ["offered"]], "pinion-prompt:i");
	await nvim.keys("!");
	await nvim.sees("offered!");
});

test("a secret is never on screen, in a buffer or in a register", async () => {
	const { nvim, views, at } = await rig();
	let seen = "";
	nvim.screen.onFlush = () => {
		seen += nvim.screen.text;
	};
	const secret = ask(views, { title: "Key", secret: true });
	await at("pinion-view:i");
	await nvim.keys("zq1x");
	await nvim.sees("› •••• ");
	await nvim.keys("<BS>");
	await nvim.sees("› ••• ");
	await nvim.api.request("nvim_paste", ["zqé9\n", true, -1]);
	await nvim.sees("› ••••••• ");
	await nvim.keys("<CR>");
	expect(await secret).toBe("zq1zqé9");
	await at(":n");
	await nvim.keys(".");
	const kept = await nvim.lua('return vim.fn.execute("registers") .. vim.api.nvim_get_current_line()');
	expect(seen + kept).not.toContain("zq");
});

test("an overlay leaves the cursor to someone who is typing, and waits out the q: window", async () => {
	const { nvim, views, at, where } = await rig();
	await nvim.keys("ihello");
	await at(":i");
	const answer = choose(views, { title: "Proceed?", choices: choices("yes", "no") });
	await nvim.sees("Waiting:");
	await nvim.keys("<CR>world");
	await nvim.sees(/^hello\nworld/);
	expect(await where()).toBe(":i");
	await nvim.keys("<Esc>");
	await at("pinion-view:i");
	await nvim.keys("<Down><CR>");
	expect(await answer).toBe("no");
	await at(":n");
	expect(await nvim.lua("return vim.api.nvim_win_get_cursor(0)")).toEqual([2, 4]);

	await nvim.keys("q:iecho 1");
	await at("vim:i");
	const later = ask(views, { title: "Later" });
	await nvim.keys("23");
	await nvim.sees("echo 123");
	expect(nvim.screen.text).not.toContain("Later");
	await nvim.keys("<CR>");
	await at("pinion-view:i");
	await nvim.keys("done<CR>");
	expect(await later).toBe("done");
});

test("abort, closing the window and a lost connection each cancel", async () => {
	const { nvim, views, editor, at } = await rig();
	const controller = new AbortController();
	const aborted = ask(views, { title: "First", signal: controller.signal });
	const closed = ask(views, { title: "Second" });
	const lost = ask(views, { title: "Third" });
	await nvim.sees("First");
	controller.abort();
	expect(await aborted).toBeUndefined();
	await nvim.sees("Second");
	await nvim.keys("<Esc>:q<CR>");
	expect(await closed).toBeUndefined();
	await nvim.sees("Third");
	editor.close();
	expect(await lost).toBeUndefined();
	await nvim.misses("Third");
	await at(":n");
	expect(await ask(views, { title: "Fourth" })).toBeUndefined();
});

test("a plain choice goes to the user's picker, and keys can be rebound", async () => {
	const { nvim, views, at } = await rig();
	await nvim.lua('require("pinion.config").setup({ keys = { view = { accept = "<C-y>" } } })');
	const own = choose(views, { title: "Ours", choices: choices("a", "b"), selected: "b" });
	await nvim.sees("Ctrl+Y choose");
	await nvim.keys("<C-y>");
	expect(await own).toBe("b");
	await at(":n");
	await nvim.lua("vim.ui.select = function(items, _, done) done(items[2], 2) end");
	expect(await choose(views, { title: "Theirs", choices: choices("a", "b") })).toBe("b");
	const step = choose(views, { title: "One of a series", choices: choices("a", "b"), onQuit() {} });
	await nvim.sees("One of a series");
	await nvim.keys("<C-y>");
	expect(await step).toBe("a");
});

test("a question spares a half-typed prompt and another terminal, and waits out text lock", async () => {
	const { nvim, views, at, where } = await rig();
	await nvim.command("terminal cat");
	await nvim.keys("i");
	await at(":t");
	const answer = ask(views, { title: "Name" });
	await nvim.sees("Waiting:");
	expect(await where()).toBe(":t");
	await nvim.keys("<C-\\><C-n>:enew | set filetype=pinion-prompt<CR>ihalf");
	await nvim.sees(/^half/);
	const isFree = () => nvim.lua('vim.wait(700); return require("pinion.views.focus").is_free(0)');
	expect([await isFree(), await where()]).toEqual([false, "pinion-prompt:i"]);
	await nvim.keys("<C-u>");
	await at("pinion-view:i");
	await nvim.keys("x<CR>");
	expect(await answer).toBe("x");
	await at("pinion-prompt:i");

	await nvim.lua(`vim.keymap.set("i", "<F2>", function()
		vim.g.locked = true
		vim.wait(20000, function() return vim.g.release end)
	end, { expr = true })`);
	await nvim.keys("<F2>");
	await expect.poll(() => nvim.lua("return vim.g.locked")).toBe(true);
	const later = ask(views, { title: "Later" });
	await nvim.lua("vim.wait(50); vim.g.release = true");
	await at("pinion-view:i");
	await nvim.keys("y<CR>");
	expect([await later, await nvim.lua("return vim.v.errmsg")]).toEqual(["y", ""]);
});
