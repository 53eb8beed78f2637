import { join } from "node:path";
import { expect, test } from "vitest";
import { bufferOf, edit, inBuffer, open } from "../../support/editing.ts";
import { call } from "../../support/model.ts";
import { world } from "../../support/world.ts";

const LIB = "\uFEFF---Greets someone.\r\n---@param name string\r\nfunction greet(name)\r\n  return name\r\nend\r\n";
const MAIN = 'print("é😀", greet("a"))\nlocal n = 1   \nprint(n)\n';

async function serving(place, settings, files = {}) {
	const { model, box, start } = await world();
	const configure = (values) => box.write(join(box.home, ".pi/pi-config-settings.json"), values);
	configure(settings);
	box.write("lib.lua", LIB);
	box.write("main.lua", MAIN);
	box.write("notes.txt", "greet\n");
	for (const [path, text] of Object.entries(files)) box.write(path, text);
	box.write(".luarc.json", { "runtime.builtin": { io: "disable", os: "disable", debug: "disable" } });
	const nvim = await start(place, { width: 140 });
	const cmd = ["lua-language-server", `--logpath=${box.base}/log`, `--metapath=${box.base}/meta`];
	await nvim.lua(
		`vim.lsp.config("lua", { cmd = ..., filetypes = { "lua" }, root_markers = { ".luarc.json" } })
		vim.lsp.enable("lua")`,
		cmd,
	);
	await nvim.command("set swapfile updatecount=200");
	await open(nvim, "main.lua");
	await expect.poll(() => nvim.lua("return #vim.diagnostic.get(0)"), { timeout: 30_000 }).toBeGreaterThan(0);
	let turns = 0;
	async function turn(...calls) {
		const count = model.sent("tool").length + calls.length;
		const end = `Finished ${count}.`;
		model.script(...calls, end);
		await nvim.say("go");
		await expect.poll(() => model.sent("tool").length).toBe(count);
		await nvim.sees(end);
		if (place === "chat") await nvim.settled(++turns);
		return model.sent("tool").slice(-calls.length);
	}
	await turn(call("tool_search", { query: "lsp" }));
	return { model, box, nvim, turn, configure };
}

const greet = { path: "main.lua", line: 1, symbol: "greet" };

test("the model asks a real server, and its changes pass the write path", async () => {
	const { box, nvim, turn, configure } = await serving("chat", { diagnostics_wait_ms: 0 });
	const [definition, references, hover, diagnostics, missing, unserved] = await turn(
		call("lsp_definition", greet),
		call("lsp_references", { path: "lib.lua", line: 3, symbol: "greet" }),
		call("lsp_hover", greet),
		call("lsp_diagnostics", { path: "main.lua" }),
		call("lsp_hover", { ...greet, symbol: "nope" }),
		call("lsp_hover", { ...greet, path: "gone.lua" }),
	);
	expect(definition).toBe("lib.lua:3: function greet(name)");
	expect(references).toBe('lib.lua:3: function greet(name)\nmain.lua:1: print("é😀", greet("a"))');
	expect(hover).toMatch(/greet\(name: string\).*Greets someone/s);
	expect(diagnostics).toMatch(/^main.lua:2:12: hint: .*space/);
	expect(missing).toMatch('"nope" was not found on line 1, which is: print(');
	expect(unserved).toBe("There is no file gone.lua.");
	await expect.poll(() => nvim.lua('return vim.fn.bufloaded("lib.lua") + vim.fn.buflisted("lib.lua")')).toBe(0);

	const [actions] = await turn(call("lsp_code_actions", { path: "main.lua", line: 2 }));
	const apply = /^- (Clear all.*)$/m.exec(actions)[1];
	expect(await turn(call("lsp_code_actions", { path: "main.lua", line: 2, apply }))).toEqual([
		`Applied "${apply}". Changed:\nmain.lua`,
	]);
	const cleared = MAIN.replace("1   ", "1");
	expect(box.read("main.lua")).toBe(cleared);

	// A closed file has changed behind the server's back, and the user types while the question is open.
	box.write("lib.lua", LIB.replace("---Greets", "\r\n---Greets"));
	configure({ diagnostics_wait_ms: 0, approval: "edits" });
	const renaming = turn(call("lsp_rename", { ...greet, newName: "welcome" }));
	await nvim.sees(/Allow this edit to 2 files.*\+function welcome/s);
	await nvim.focused();
	expect(await nvim.lua('return { vim.fn.bufloaded("lib.lua"), vim.fn.swapname("lib.lua") }')).toEqual([1, ""]);
	await inBuffer(nvim, "main.lua", "call append(3, '-- typed')");
	await nvim.keys("y");
	expect((await renaming)[0]).toMatch("Renamed greet to welcome.");
	expect(box.read("lib.lua")).toBe(LIB.replace("---Greets", "\r\n---Greets").replace("greet", "welcome"));
	expect(box.read("main.lua")).toBe(cleared.replace("greet", "welcome"));
	expect(await bufferOf(nvim, "main.lua")).toEqual({ text: `${box.read("main.lua")}-- typed\n`, modified: true });
	await nvim.pi("review revert all");
	expect(box.read("main.lua")).toBe(cleared);
}, 90_000);

test("a rename in many files reaches each file and buffer, and leaves only the user's buffers loaded", async () => {
	const names = Array.from({ length: 60 }, (_, n) => `use${n}.lua`);
	const files = Object.fromEntries(names.map((name) => [name, "greet()\n"]));
	const { box, nvim, turn } = await serving("chat", {}, files);
	const [ours, last] = [names.slice(30, -1), names.at(-1)];
	for (const name of [...ours, last]) await nvim.lua("vim.fn.bufload(vim.fn.bufadd(...))", name);
	await inBuffer(nvim, last, "call append(1, '-- typed')");
	await nvim.command("let g:saved = [] | autocmd BufWritePost *.lua call add(g:saved, expand('<afile>:t'))");
	expect((await turn(call("lsp_rename", { ...greet, newName: "welcome" })))[0]).toMatch("Renamed greet to welcome.");
	expect(names.map((name) => box.read(name))).toEqual(names.map(() => "welcome()\n"));
	for (const name of ours) expect(await bufferOf(nvim, name)).toEqual({ text: "welcome()\n", modified: false });
	expect(await nvim.lua("return vim.g.saved")).toEqual(expect.arrayContaining(ours));
	expect(await bufferOf(nvim, last)).toEqual({ text: "welcome()\n-- typed\n", modified: true });
	const loaded = () => nvim.lua("return vim.tbl_filter(function(n) return vim.fn.bufloaded(n) == 1 end, ...)", names);
	await expect.poll(loaded).toEqual([...ours, last]);
}, 90_000);

test("a prompt may use the files that the last one is still giving back", async () => {
	const names = Array.from({ length: 30 }, (_, n) => `use${n}.lua`);
	const files = Object.fromEntries(names.map((name) => [name, "greet()\n"]));
	const { model, nvim } = await serving("chat", { diagnostics_wait_ms: 0 }, files);
	// A slow plugin draws the unloading out.
	await nvim.command("autocmd BufUnload use*.lua lua vim.uv.sleep(30)");
	const other = (method) => nvim.lua(`require("pinion.editor.lsp").${method}({ user = "other" }, 1)`);
	const calls = names.map((path) => ({ name: "lsp_definition", args: { ...greet, path } }));
	for (const _ of ["borrows", "finds them loaded"]) {
		model.script({ calls }, "Done");
		await nvim.pi("prompt go");
		expect(model.sent("tool").slice(-names.length)).toEqual(names.map(() => expect.stringMatching("lib.lua:3")));
	}
	const loaded = () => nvim.lua("return vim.tbl_filter(function(n) return vim.fn.bufloaded(n) == 1 end, ...)", names);
	await expect.poll(loaded).toEqual([]);

	// Nothing goes while another session is using the servers.
	await other("keep");
	model.script({ calls: calls.slice(0, 1) }, "Done");
	await nvim.pi("prompt go");
	await nvim.command("sleep 100m");
	expect(await loaded()).toEqual([names[0]]);
	await other("release");
	await expect.poll(loaded).toEqual([]);
}, 90_000);

test("an edit's result names the errors that it caused, and no others", async () => {
	const { box, turn } = await serving("terminal", { diagnostics_wait_ms: 20_000 });
	box.write("old.lua", "local a = = 1\n\nlocal b = 2\nprint(a, b)\n");
	const [open, closed, created, unserved, hover] = await turn(
		edit("main.lua", "print(n)", "print(n"),
		edit("old.lua", "print(a, b)", "print(a, b"),
		call("write", { path: "new.lua", content: "if true then\n" }),
		edit("notes.txt", "greet", "("),
		call("lsp_hover", greet),
	);
	expect(open).toMatch(/New errors after this change:\nmain.lua:3:\d+: error: .*`\)`/);
	expect(closed.split("New errors after this change:\n")[1]).toMatch(/^old.lua:4:\d+: error: .*`\)`.*$/);
	expect(created).toMatch(/New errors after this change:\nnew.lua:1/);
	expect(unserved).not.toMatch("errors");
	expect(hover).toMatch("Greets someone");
}, 90_000);
