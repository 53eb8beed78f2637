import { expect, test } from "vitest";
import { call, gate } from "../support/model.ts";
import { world } from "../support/world.ts";

const place = (nvim) => nvim.lua('return vim.fn.expand("%:.") .. ":" .. vim.fn.line(".")');

test("a user opens the chat, asks for a change, watches it stream and jumps to it", async () => {
	const { model, box, neovim } = await world();
	box.write("src/a.ts", "const one = 1;\nconst two = 3;\n");
	const nvim = await neovim();
	const rest = gate();
	model.script(
		{ thinking: "First look.\nThen mend.", ...call("read", { path: "src/a.ts" }) },
		call("edit", { path: "src/a.ts", edits: [{ oldText: "two = 3", newText: "two = 2" }] }),
		{ text: ["# Mended\n\nSee `src/a.ts:2`, now **right**:\n\n```ts\nlet x", rest, ' = "é" + 42;\n```\nThe end.'] },
	);
	await nvim.keys(":Pi<CR>");
	await nvim.sees("one · medium");
	await nvim.keys("Mend it<CR>");
	await nvim.sees("let x");
	await nvim.sees("Working…");
	expect(await nvim.textOf("pinion-prompt")).toBe("");
	expect(await nvim.lua('return require("pinion").statusline()')).toMatch(/^● one · medium · 1%% · \$0\.04$/);
	rest.open();
	await nvim.settled(1);
	await nvim.sees("The end.");
	expect(box.read("src/a.ts")).toBe("const one = 1;\nconst two = 2;\n");
	expect(await nvim.events("PinionStarted")).toHaveLength(1);
	expect((await nvim.events("PinionToolCall")).map(({ data }) => data.tool)).toEqual(["read", "edit"]);

	const screen = nvim.screen.text;
	expect(screen).toContain(box.project.slice(-20));
	expect(screen).toContain("one · medium · 1% · $0.06");
	expect(screen).toMatch(/Thought \(2 lines\)[^\n]*\n.*read src\/a.ts {2}2 lines[^\n]*\n.*edit src\/a.ts {2}\+1 -1/);
	expect(screen).toMatch(/-2 const two = 3;\n.*\+2 const two = 2;/);
	expect(screen).toContain("See src/a.ts:2, now right:");
	expect(screen).not.toContain("Then mend.");
	expect(await nvim.textOf("pinion-chat")).toContain("Then mend.");
	const style = (group) => nvim.lua("return vim.api.nvim_get_hl(0, { name = ..., link = false })", group);
	expect(nvim.screen.styleOf("right").bold).toBe(true);
	expect(nvim.screen.styleOf('"é"').foreground).toBe((await style("String")).fg);
	expect(nvim.screen.styleOf("42;").foreground).toBe((await style("Constant")).fg);
	expect(nvim.screen.styleOf("+2 const").background).toBe((await style("DiffAdd")).bg);

	await nvim.keys("<Esc><Tab>?Thought<CR><CR>");
	await nvim.sees("Then mend.");
	await nvim.keys("/a.ts:2<CR>gf");
	await expect.poll(() => place(nvim)).toBe("src/a.ts:2");
	await nvim.keys("<C-w>p?1 const one<CR><CR>");
	await expect.poll(() => place(nvim)).toBe("src/a.ts:1");
	await nvim.keys("<C-w>pg?");
	await nvim.sees(/<C-c> +Stop the agent/);
	await nvim.keys("q");
	await nvim.misses("Stop the agent");
});

test("nothing loads or starts until :Pi is typed, and nothing is asked of the model until a prompt", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	expect(
		await nvim.lua("return vim.tbl_filter(function(n) return n:find('pinion') end, vim.tbl_keys(package.loaded))"),
	).toEqual([]);
	expect(await nvim.lua("return vim.api.nvim_get_proc_children(vim.fn.getpid())")).toEqual([]);
	expect(await nvim.lua('return require("pinion").status()')).toMatchObject({ host: "stopped", busy: false });
	await nvim.keys(":Pi");
	await expect
		.poll(() => nvim.lua('return require("pinion").status()'))
		.toMatchObject({ host: "running", model: "one" });
	await nvim.keys("<Esc>");
	await expect
		.poll(() => nvim.lua('return vim.fn.getcompletion("Pi re", "cmdline")'))
		.toEqual(expect.arrayContaining(["restart", "review", "resume", "reload"]));
	const complete = (line) => nvim.lua('return vim.fn.getcompletion(..., "cmdline")', line);
	await expect.poll(() => complete("Pi cron l")).toEqual(["list", "list-all"]);
	expect([await complete("Pi cro"), await complete("Pi cron list ")]).toEqual([["cron"], []]);
	expect(await nvim.lua("return #vim.api.nvim_list_wins()")).toBe(1);
	expect(model.requests).toEqual([]);
});

test("live output is coloured and then folds, and odd characters stay visible text", async () => {
	const { model, box, neovim } = await world();
	const nvim = await neovim();
	await nvim.command("let g:terminal_color_1 = '#ff0000'");
	const command = "printf '\\033[31mred\\033[0m x\\0y\\n10%%\\r99%%\\n'\nuntil test -e go; do sleep 0.02; done";
	model.script(call("bash", { command }), "A NUL: x\0y, and after it");
	await nvim.command('Pi prompt 100% of <cword> | "kept"  as\\ typed');
	await nvim.sees(/red x␀y\n.*│ {2}99%/);
	expect(nvim.screen.styleOf("red x␀").foreground).toBe(0xff0000);
	box.write("go", "");
	await nvim.settled(1);
	await nvim.sees("A NUL: x␀y, and after it");
	expect(nvim.screen.text).not.toContain("red x␀");
	expect(model.sent("user")).toEqual(['100% of <cword> | "kept"  as\\ typed']);
	await nvim.pi("name %{system('x')} 100%");
	await nvim.sees("· %{system('x')} 100%");
});

test("the transcript follows the stream only while the cursor is at its end", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	const lines = (from) => Array.from({ length: 100 }, (_, index) => `line ${from + index}.\n`).join("");
	const [second, third] = [gate(), gate()];
	model.script({ text: [lines(0), second, lines(100), third, lines(200)] });
	await nvim.keys(":Pi<CR>go<CR>");
	await nvim.sees("line 99.");
	await nvim.keys("<Esc><Tab>gg");
	await nvim.sees("line 3.");
	second.open();
	await expect.poll(() => nvim.textOf("pinion-chat")).toContain("line 199.");
	expect(nvim.screen.text).toContain("line 3.");
	await nvim.keys("G");
	await nvim.sees("line 199.");
	third.open();
	await nvim.sees("line 299.");
});

test("provider errors and retries are put in words", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	model.script({ status: 429, error: "Slow down" }, { text: "Half", cut: true }, "Whole", {
		status: 400,
		error: "Bad idea",
	});
	await nvim.pi("prompt one");
	await nvim.pi("prompt two");
	const text = await nvim.textOf("pinion-chat");
	expect(text).toMatch(/The request failed: 429\W+Slow down\n! Trying again in 1 s \(1 of 3\)/);
	expect(text).toMatch(/Half\n[\s\S]*\(2 of 3\)[\s\S]*Whole[\s\S]*The request failed: 400\W+Bad idea/);
	expect(text).not.toContain("{");
});

test("every piece of a fast answer shows, in order, when its stream pauses and when it is cut", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	const pieces = (from) => Array.from({ length: 300 }, (_, n) => `é${from + n} `);
	const rest = gate();
	model.script({ text: [...pieces(0), rest, ...pieces(300)], cut: true });
	await nvim.command("Pi prompt go");
	await nvim.sees("é299");
	rest.open();
	await nvim.settled(1);
	expect((await nvim.textOf("pinion-chat")).match(/é\d+/g)).toEqual(
		[...pieces(0), ...pieces(300)].map((p) => p.trim()),
	);
});

test("a steady, fast answer is whole however it ends, and the next request is answered", async () => {
	const { model, box, neovim } = await world();
	box.write("a.txt", "one\n");
	const nvim = await neovim();
	const words = (name) => Array.from({ length: 300 }, (_, n) => `${name}${n}`);
	const steady = (name) => words(name).flatMap((word) => [`${word} `, 1]);
	model.script(
		{ text: steady("à"), ...call("read", { path: "a.txt" }) },
		{ text: steady("é"), cut: true },
		{ text: [...steady("ô"), ...Array(20).fill(steady("more")).flat()] },
		"Afterwards",
	);
	await nvim.command("Pi prompt go");
	await nvim.sees("ô299");
	await nvim.command("Pi abort");
	await nvim.settled(2);
	await nvim.command("Pi prompt again");
	await nvim.sees("Afterwards");
	expect((await nvim.textOf("pinion-chat")).match(/[àéô]\d+/g)).toEqual(["à", "é", "ô"].flatMap(words));
});

test("a finished answer reaches the foot of its window, and wrapped items hang", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim({ width: 80, height: 24 });
	const rest = gate();
	model.script({ text: ["First\n", rest, `${"line\n".repeat(30)}- ${"word ".repeat(9)}end`] });
	await nvim.command("Pi prompt go");
	await nvim.sees("Working");
	rest.open();
	await nvim.settled(1);
	await nvim.sees(/│- word.*\n.*│ {2}word.* end *\n.*│ *\n.*│ Pi /);
});
