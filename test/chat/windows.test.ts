import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { call, gate } from "../support/model.ts";
import { world } from "../support/world.ts";

const filetypes = (nvim) =>
	expect.poll(() =>
		nvim.lua(
			"return vim.tbl_map(function(w) return vim.bo[vim.api.nvim_win_get_buf(w)].filetype end, vim.api.nvim_tabpage_list_wins(0))",
		),
	);
const errors = (nvim) => nvim.lua('return vim.v.errmsg .. vim.fn.execute("messages")');

test("closing or deleting the chat mid-answer loses nothing", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	for (const [index, closing] of ["close", "bdelete", "bwipeout"].entries()) {
		const rest = gate();
		model.script({ thinking: "Hidden\nthought", text: [`Before ${closing}`, rest, ` and after ${closing}.`] });
		await nvim.command("Pi prompt go");
		await nvim.sees(`Before ${closing}`);
		await nvim.command(`call win_gotoid(bufwinid('pinion://chat')) | ${closing}`);
		await filetypes(nvim).toEqual([""]);
		rest.open();
		await nvim.settled(index + 1);
		await nvim.command("Pi");
		await nvim.sees(`Before ${closing} and after ${closing}.`);
		await nvim.misses("Hidden");
	}
	expect((await nvim.textOf("pinion-chat")).match(/Before \w+ and after/g)).toHaveLength(3);
	expect(await errors(nvim)).not.toMatch(/E\d+|nvalid/);
});

test("the windows that were there share the room that the chat leaves", async () => {
	const { neovim } = await world();
	const nvim = await neovim({ width: 151 });
	await nvim.command("vsplit | Pi");
	const [left, right] = await nvim.lua("return { vim.fn.winwidth(1), vim.fn.winwidth(2) }");
	expect(Math.abs(left - right)).toBeLessThanOrEqual(1);
});

test("text that arrives under text lock or in the q: window appears once, in order, afterwards", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	const [locked, inWindow] = [gate(), gate()];
	model.script({ text: ["one", locked, " two", 60, " three", inWindow, " four"] });
	await nvim.command("Pi prompt go");
	await nvim.sees("│one");
	await nvim.lua(`vim.keymap.set("n", "Q", function()
		vim.g.locked = true
		vim.wait(20000, function() return vim.g.unlock end, 5)
		vim.wait(200)
		return ""
	end, { expr = true })`);
	await nvim.keys("Q");
	await expect.poll(() => nvim.lua("return vim.g.locked")).toBe(true);
	locked.open();
	await nvim.lua("vim.g.unlock = true");
	await nvim.sees("one two three");
	await nvim.keys("q:ilet g:typed = 'half");
	await nvim.sees("= 'half");
	inWindow.open();
	await nvim.lua("vim.wait(200)");
	await nvim.keys(" typed'<CR>");
	await nvim.settled(1);
	expect(await nvim.textOf("pinion-chat")).toMatch(/\none two three four\n/);
	expect([await nvim.lua("return vim.g.typed"), await errors(nvim)]).toEqual(["half typed", ""]);
});

test("a long stream with Tree-sitter folds on leaves typing alone, and can be aborted", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	await nvim.command("set foldmethod=expr foldexpr=v:lua.vim.treesitter.foldexpr()");
	const text = Array.from({ length: 5000 }, (_, index) => `## Line ${index}\n`).join("");
	model.script({ text: [...text.match(/.{1,20}/gs).flatMap((piece, i) => (i % 200 ? [piece] : [10, piece])), gate()] });
	await nvim.keys(":Pi prompt go<CR>i");
	await nvim.sees("## Line");
	for (const word of "typed while it streams".split(/(?= )/)) await nvim.keys(word);
	await nvim.sees("## Line 4999");
	await nvim.keys("<Esc>:Pi abort<CR>");
	await nvim.settled(2);
	expect(await nvim.lua("return vim.fn.getline(1, '$')")).toEqual(["typed while it streams"]);
	expect(await nvim.lua("vim.cmd.undo(); return vim.fn.getline(1, '$')")).toEqual([""]);
	expect(await nvim.textOf("pinion-chat")).toContain(text);
});

test("our windows keep no swap file and go through a session file cleanly", async () => {
	const { model, box, neovim } = await world();
	box.write("a.txt", "a\n");
	box.write("b.txt", "b\n");
	const nvim = await neovim({ args: ["a.txt"] });
	model.script("See b.txt.");
	await nvim.keys(":Pi<CR>go<CR>");
	await nvim.settled(1);
	expect(readdirSync(`${box.home}/.local/state/nvim/swap`)).toHaveLength(1);
	await nvim.command("set sessionoptions+=localoptions | mksession");
	await nvim.command("source Session.vim");
	await filetypes(nvim).toEqual(["text"]);

	await nvim.keys("<Esc>:Pi<CR><Esc><Tab>:only<CR>");
	await filetypes(nvim).toEqual(["pinion-chat"]);
	await nvim.sees("See b.txt.");
	await nvim.keys("?b.txt<CR>gf");
	await filetypes(nvim).toEqual(["text", "pinion-chat"]);
	expect(await nvim.lua("return { vim.fn.expand('%:t'), vim.wo.winfixbuf, vim.wo.winbar }")).toEqual([
		"b.txt",
		false,
		"",
	]);
	await nvim.keys(":qa<CR>");
	await nvim.exited;

	const next = await neovim();
	await next.command("source Session.vim");
	await filetypes(next).toEqual(["text"]);
	await next.pi("prompt again");
	expect(await errors(next)).not.toMatch(/E\d+/);
});

test("the chat opens as a float, a tab or a split, and its keys can be changed", async () => {
	const { neovim } = await world();
	const nvim = await neovim({ width: 80, height: 24 });
	for (const [index, layout] of ["float", "tab", "bottom", "left"].entries()) {
		const keys = { prompt: { send: "<C-s>", close: false } };
		await nvim.lua('require("pinion").setup(...)', { window: { layout }, keys });
		await nvim.keys(`:Pi<CR>in a<CR>${layout}<C-s>`);
		await nvim.settled(index + 1);
		await nvim.sees(new RegExp(`❯ in a.*\\n\\W+${layout}`));
		expect(
			await nvim.lua("return { vim.api.nvim_win_get_config(0).relative, vim.fn.tabpagenr(), vim.fn.maparg('q') }"),
		).toEqual([layout === "float" ? "editor" : "", layout === "tab" ? 2 : 1, ""]);
		await nvim.keys("<Esc>:Pi<CR>");
		await filetypes(nvim).toEqual([""]);
	}
	await expect(nvim.lua('require("pinion").setup({ windw = {} })')).rejects.toThrow('no option "windw"');
});

test("each work tree has its own chat, and two work at once", async () => {
	const { model, box, neovim } = await world();
	box.write("sub/a.txt", "old\n");
	box.git("init");
	box.git("add", ".");
	box.git("commit", "-m", "first");
	box.git("worktree", "add", "../fix");
	const nvim = await neovim();
	const first = gate();
	model.script({ text: ["In the project", first], ...call("write", { path: "sub/a.txt", content: "project\n" }) });
	await nvim.command("Pi prompt one");
	await nvim.sees("In the project");
	await nvim.command("cd ../fix");
	model.script(call("write", { path: "sub/a.txt", content: "fix\n" }), "Fixed");
	await nvim.pi("prompt two");
	await nvim.sees(`${box.base.slice(-20)}/fix`);
	expect(model.sent("user")).toEqual(["two"]);
	first.open();
	await nvim.settled(2);
	expect([box.read("sub/a.txt"), box.read("../fix/sub/a.txt")]).toEqual(["project\n", "fix\n"]);
	await nvim.command("cd ../project/sub");
	await nvim.sees("In the project");
	await nvim.pi("prompt three");
	expect(model.sent("user")).toEqual(["one", "three"]);

	const file = await nvim.lua('return require("pinion").status().file');
	await nvim.command("cd ../../fix");
	await nvim.sees("Fixed");
	await nvim.pi(`resume ${file}`);
	await nvim.sees("In the project");
});

test("with 'autochdir' the agent works in the project, and a turn that a shortcut starts settles", async () => {
	const { model, box, neovim } = await world();
	box.git("init");
	box.write(
		`${box.agentDir}/extensions/key.ts`,
		`export default (pi) => pi.registerShortcut("ctrl+g", { handler: () => pi.sendUserMessage("by key") });`,
	);
	const nvim = await neovim({ args: ["--cmd", "set autochdir", box.write("src/a.txt", "")] });
	model.script(call("bash", { command: "pwd" }));
	await nvim.pi("prompt where?");
	expect(model.sent("tool")).toEqual([`${box.project}\n`]);
	await nvim.keys(":Pi prompt<CR><C-g>");
	await nvim.settled(3);
	expect(model.sent("user")).toEqual(["where?", "by key"]);
});

test(":Pi terminal runs Pi's own UI with our extension", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim({ args: ["--cmd", "set nohidden"] });
	model.script("From the terminal");
	const typed = String.raw` -n  "a b" 'say "hi"' --x="c d" e\ f what's Bob's "" $HOME "\"" "open`;
	const split = ["-n", "a b", 'say "hi"', "--x=c d", "e f", "what's", "Bob's", "", "$HOME", '"', '"open'];
	expect(await nvim.lua('return require("pinion.terminal").split(...)', typed)).toEqual(split);
	await nvim.keys(':Pi terminal --append-system-prompt "Be very brief"<CR>');
	await nvim.sees(/\[Extensions\]\n.*pinion/);
	await nvim.keys("hello<CR>");
	await nvim.sees("From the terminal");
	expect(model.sent("user")).toEqual(["hello"]);
	expect(JSON.stringify(model.requests[0].messages[0])).toContain("Be very brief");
	await nvim.api.uiTryResize(200, 36);
	await expect.poll(() => nvim.lua("return vim.fn.winwidth(0)")).toBe(90);
	await nvim.keys("<C-\\><C-n>:mksession | close<CR>");
	await nvim.misses("From the terminal");
	const next = await neovim();
	await next.command("source Session.vim");
	await filetypes(next).toEqual([""]);
	await expect.poll(() => next.lua('return vim.fn.execute("ls")')).not.toMatch(/term/);
	await nvim.keys(":Pi terminal<CR>");
	await nvim.sees("From the terminal");
	await nvim.keys("<C-d>");
	await filetypes(nvim).toEqual([""]);
});

test(":quit takes the chat as one window, and keeps it if Neovim refuses", async () => {
	const nvim = await (await world()).neovim();
	await nvim.keys("iunsaved<Esc>:Pi<CR>");
	await filetypes(nvim).toEqual(["", "pinion-chat", "pinion-prompt"]);
	await nvim.keys("my draft<Esc>:q<CR>");
	await filetypes(nvim).toEqual([""]);
	await nvim.keys(":tabnew<CR>:Pi<CR><Esc>:1close<CR>");
	await filetypes(nvim).toEqual(["pinion-chat", "pinion-prompt"]);
	await nvim.keys(":q<CR>");
	await expect.poll(() => nvim.lua('return vim.fn.tabpagenr("$")')).toBe(1);
	await nvim.keys(":Pi<CR><Esc>:1close<CR>");
	await filetypes(nvim).toEqual(["pinion-chat", "pinion-prompt"]);
	await nvim.keys(":q<CR>");
	await nvim.sees("E162");
	await nvim.keys("<CR>:Pi<CR>");
	await expect.poll(() => nvim.textOf("pinion-prompt")).toBe("my draft");
});

test("the chat keeps its share of a screen that changes size, in every tab and after the user's own resizing", async () => {
	const nvim = await (await world()).neovim({ width: 80, height: 24 });
	const width = () => expect.poll(() => nvim.lua("return vim.fn.winwidth(vim.fn.bufwinid('pinion://chat'))"));
	await nvim.keys(":Pi<CR><Esc>");
	await width().toBe(36);
	await nvim.sees(/ Pi +\w+.* Prompt/s);
	await nvim.api.uiTryResize(200, 50);
	await width().toBe(90);
	await nvim.keys(":vertical resize 50<CR>");
	await expect.poll(() => nvim.screen.text.split("\n")[0].indexOf("│")).toBe(149);
	await nvim.command("tabnew");
	await nvim.api.uiTryResize(100, 24);
	await nvim.keys("gt");
	await width().toBe(25);
});

test("a file that is opened from the chat goes to an editing window, and the chat stays", async () => {
	const { box, neovim } = await world();
	for (const name of ["a", "b", "c"]) box.write(`${name}.txt`, "1\n2\n3\n");
	const nvim = await neovim({ args: ["--cmd", "set number", "a.txt"] });
	const place = () => expect.poll(() => nvim.lua("return { vim.fn.bufname(), vim.fn.line('.'), vim.fn.winnr() }"));
	const options = "return { vim.wo.number, vim.wo.winbar, vim.wo.winhighlight, vim.wo.winfixbuf, vim.wo.winfixwidth }";
	await nvim.keys(":Pi<CR>my draft<Esc>:edit +3 b.txt<CR>");
	await place().toEqual(["b.txt", 3, 1]);
	await filetypes(nvim).toEqual(["text", "pinion-chat", "pinion-prompt"]);
	expect(await nvim.lua(options)).toEqual([true, "", "", false, false]);
	expect(
		await nvim.lua("return { vim.wo[vim.fn.win_getid(2)].winfixbuf, vim.wo[vim.fn.win_getid(3)].winfixbuf }"),
	).toEqual([true, true]);
	await nvim.keys(":close<CR><C-w>t:edit +2 c.txt<CR>");
	await place().toEqual(["c.txt", 2, 1]);
	await filetypes(nvim).toEqual(["text", "pinion-chat", "pinion-prompt"]);
	expect(await nvim.lua(options)).toEqual([true, "", "", false, false]);
	await nvim.sees("g? lists the keys");
	expect([await nvim.textOf("pinion-prompt"), await errors(nvim)]).toEqual([
		"my draft",
		expect.not.stringMatching(/E\d+/),
	]);
});
