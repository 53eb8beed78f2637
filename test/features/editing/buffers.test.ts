import { chmodSync, linkSync, lstatSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, bufferOf, edit, inBuffer, numbered, open, turn } from "../../support/editing.ts";
import { call } from "../../support/model.ts";
import { PLACES, world } from "../../support/world.ts";

const ODD = "odd %#*'\"é\n.txt";

test.each(PLACES)("bytes outside an edit never change, in the %s", async (place) => {
	const { model, box, start } = await world();
	const files = { "menu.txt": "th\xE9\nqty=1\n", "run.ps1": "\xEF\xBB\xBFa\r\nb\r\n", [ODD]: "x\0y\nqty=1" };
	const paths = Object.entries(files).map(([name, text]) => box.write(name, Buffer.from(text, "latin1")));
	chmodSync(paths[0], 0o750);
	linkSync(paths[0], join(box.project, "hard"));
	symlinkSync("menu.txt", join(box.project, "soft"));
	const nvim = await start(place);
	// In the chat the files are open, and elsewhere they are not.
	if (place === "chat") for (const path of paths) await open(nvim, path);
	model.script(
		call("read", { path: "menu.txt" }),
		edit("soft", "qty=1", "qty=2"),
		call("write", { path: "run.ps1", content: "a\nc\n" }),
		edit(ODD, "qty=1", "qty=2"),
		edit("menu.txt", "qty", "→"),
		"Done",
	);
	await nvim.say("go");
	await nvim.sees("Changed 3 files");
	expect(model.sent("tool")[0]).toContain("thé");
	expect(model.sent("tool")[4]).toContain('has no "→"');
	expect(box.read("hard", "latin1")).toBe("th\xE9\nqty=2\n");
	expect(box.read("run.ps1", "latin1")).toBe("\xEF\xBB\xBFa\r\nc\r\n");
	expect(box.read(ODD)).toBe("x\0y\nqty=2");
	expect(lstatSync(paths[0]).mode & 0o777).toBe(0o750);
	expect(lstatSync(join(box.project, "soft")).isSymbolicLink()).toBe(true);
	if (place !== "chat") return;
	expect(await Promise.all(paths.map((path) => bufferOf(nvim, path)))).toEqual(
		["thé\nqty=2\n", "a\nc\n", "x\0y\nqty=2\n"].map((text) => ({ text, modified: false })),
	);
});

test("edits and commands meet open buffers", async () => {
	const { model, box, start } = await world();
	const path = box.write("a.txt", numbered(10));
	const nvim = await start("chat");
	await open(nvim, path, 9);
	await nvim.lua(`vim.cmd("normal! ma"); vim.cmd("5,6fold"); _G.log = {}
		for _, event in ipairs({ "BufWritePre", "BufWritePost" }) do
			vim.api.nvim_create_autocmd(event, { pattern = "*.txt", callback = function() table.insert(log, event) end })
		end`);

	// A clean buffer: saved with no formatter, in one undo step that keeps the cursor, marks and folds.
	const edits = [
		{ oldText: "line 2\n", newText: "line 2\nnew\n" },
		{ oldText: "line 9", newText: "nine" },
	];
	expect((await turn(nvim, model, call("edit", { path, edits })))[0]).toContain("changed and saved");
	const edited = numbered(10).replace("line 2\n", "line 2\nnew\n").replace("line 9", "nine");
	expect([box.read(path), await bufferOf(nvim, path)]).toEqual([edited, { text: edited, modified: false }]);
	await inBuffer(nvim, path, `let g:state = [line("."), line("'a"), foldclosed(7)]`);
	expect(await nvim.lua("return { vim.g.state, log }")).toEqual([[10, 10, 6], ["BufWritePost"]]);
	expect((await nvim.events("PinionFileChanged")).map(({ data }) => data.path)).toEqual([path]);
	await inBuffer(nvim, path, "silent undo");
	expect(await bufferOf(nvim, path)).toEqual({ text: numbered(10), modified: true });
	await inBuffer(nvim, path, "silent write");

	// Unsaved text is seen, never saved, and never replaced unread.
	await inBuffer(nvim, path, "call setline(1, 'half typed')");
	const results = await turn(
		nvim,
		model,
		edit(path, "line 9", "nine"),
		call("write", { path, content: "all new\n" }),
		edit(path, "typed", "done"),
		call("read", { path }),
		edit(path, "typed", "done"),
	);
	expect(results[0]).toContain("the file on disk has your change alone");
	for (const refused of results.slice(1, 3)) expect(refused).toContain("that you have not read");
	expect(results[3]).toMatch(/^half typed\n/);
	expect(results[4]).toContain("only in their buffer");
	const disk = numbered(10).replace("line 9", "nine");
	expect(box.read(path)).toBe(disk);
	expect(await bufferOf(nvim, path)).toEqual({ text: disk.replace("line 1", "half done"), modified: true });

	// A command's change is merged in. Where it meets unsaved text, that stays and both can be seen.
	const [merged] = await turn(nvim, model, bash("sed -i.bak 's/line 1$/clash/; s/line 2/two/' a.txt"));
	expect(merged).toContain("their text stays");
	const mine = disk.replace("line 1", "half done").replace("line 2", "two");
	expect(await bufferOf(nvim, path)).toEqual({ text: mine, modified: true });
	await nvim.pi("review conflict");
	await nvim.sees(/clash .*half done/);
	await nvim.command("quit");
	await expect.poll(() => nvim.lua('return vim.fn.tabpagenr("$")')).toBe(1);
	await nvim.command("checktime");
	await inBuffer(nvim, path, "silent write");
	expect(box.read(path)).toBe(mine);

	// Text that auto-save has put on disk is no more replaced unread.
	await inBuffer(nvim, path, "call append(3, 'saved at once') | silent write");
	expect((await turn(nvim, model, call("write", { path, content: mine })))[0]).toContain("that you have not read");
	const unread = box.write("unread.md", "old\n");
	await nvim.lua("vim.fn.bufload(vim.fn.bufadd(...))", unread);
	await inBuffer(nvim, unread, "call append(1, 'saved at once') | silent write");
	const [blind] = await turn(nvim, model, call("write", { path: unread, content: "new\n" }));
	expect(blind).toContain("that you have not read");

	// An edit that arrives while an autocommand waits leaves the text alone until then, and saves nothing of the user's.
	await inBuffer(nvim, path, "call setline(5, 'unsaved')");
	await nvim.lua(`vim.api.nvim_create_autocmd("User", { pattern = "Format", callback = function()
		local buffers, buf = require("pinion.editor.buffers"), vim.fn.bufnr("a.txt")
		local apply, tick, asked = buffers.apply, vim.b[buf].changedtick, false
		buffers.apply = function(...) asked = true; return apply(...) end
		vim.wait(20000, function() return asked end)
		_G.undisturbed = asked and tick == vim.b[buf].changedtick
	end })`);
	await turn(nvim, model, async () => {
		await nvim.lua('vim.schedule(function() vim.cmd("doautocmd User Format") end)');
		return edit(path, "line 8", "eight");
	});
	expect(await nvim.lua("return undisturbed")).toBe(true);
	expect([box.read(path).includes("eight"), box.read(path).includes("unsaved")]).toEqual([true, false]);
	await inBuffer(nvim, path, "silent write");

	// A buffer follows a command that is still running, so a save meanwhile neither asks nor erases its work.
	await inBuffer(nvim, path, "call setline(6, 'meanwhile')");
	const running = turn(nvim, model, bash("echo early >> a.txt; until [ -e stop ]; do sleep 0.02; done"));
	await expect.poll(async () => (await bufferOf(nvim, path)).text).toContain("early");
	await inBuffer(nvim, path, "silent write");
	box.write("stop", "");
	await running;
	expect(box.read(path)).toMatch(/meanwhile.*early/s);

	// A clean buffer follows a change of format, and someone else's change is merged with no W12.
	await turn(nvim, model, bash("printf 'a\\r\\nb\\r\\nc\\r\\n' > a.txt"));
	expect(await bufferOf(nvim, path)).toEqual({ text: "a\nb\nc\n", modified: false });
	await inBuffer(nvim, path, "call setline(1, 'A')");
	box.write(path, "a\r\nb\r\nother\r\n");
	await nvim.command("checktime");
	await expect.poll(() => bufferOf(nvim, path)).toEqual({ text: "A\nb\nother\n", modified: true });
	expect(await nvim.lua('return vim.fn.execute("messages")')).not.toMatch(/W1\d|E\d+:/);
});

test("from a terminal, an edit waits out the q: window and ignores another Neovim's swap file", async () => {
	const { model, box, start, neovim } = await world();
	const path = box.write("a.txt", "one\n");
	const other = await neovim();
	await open(other, path);
	const swap = await other.lua('return vim.fn.swapname("")');
	const nvim = await start("terminal");
	await nvim.keys("<C-\\><C-n>");
	await open(nvim, path);
	await nvim.keys("q:iecho 'half");
	await nvim.sees("echo 'half");
	model.script(edit(path, "one", "two"), "Done");
	await nvim.say("go");
	await expect.poll(() => model.requests.length).toBe(2);
	expect(box.read(path)).toBe("two\n");
	expect(await nvim.lua("return { vim.fn.getcmdwintype(), vim.fn.getline('.') }")).toEqual([":", "echo 'half"]);
	await nvim.keys("<Esc>:q<CR>");
	await expect.poll(() => bufferOf(nvim, path)).toEqual({ text: "two\n", modified: false });

	model.script(bash("printf 'three\\r\\n' > a.txt"), "Done");
	await nvim.say("again");
	await expect.poll(() => bufferOf(nvim, path)).toEqual({ text: "three\n", modified: false });
	expect(await nvim.lua('return vim.fn.execute("messages")')).not.toMatch(/E\d+:/);
	expect(readdirSync(join(swap, ".."))).toContain(swap.split("/").at(-1));
});

test("no buffer is left stale: after a !command, at a save, or when a plugin writes it", async () => {
	const { model, box, start } = await world();
	const path = box.write("a.txt", numbered(3));
	const nvim = await start("chat");
	await open(nvim, path);
	await inBuffer(nvim, path, "call setline(1, 'first')");
	await nvim.pi("prompt !echo shell >> a.txt");
	expect(await bufferOf(nvim, path)).toEqual({ text: "first\nline 2\nline 3\nshell\n", modified: true });
	/** Types, and saves just after the file has changed. */
	async function saveAfter(typed, disk, save = ":w") {
		await nvim.lua(
			`local typed, path, disk = ...; if typed ~= '' then vim.fn.setline(1, typed) end
			vim.api.nvim_create_autocmd("CmdlineLeave", { once = true, callback = function() vim.fn.writefile(disk, path) end })`,
			typed,
			path,
			disk.split(","),
		);
		await nvim.keys(`${save}<CR>`);
	}
	await saveAfter("mine", "line 1,line 2,theirs");
	await expect.poll(() => box.read(path)).toBe("mine\nline 2\ntheirs\n");
	await saveAfter("touched", "mine,line 2,theirs");
	await expect.poll(() => box.read(path)).toBe("touched\nline 2\ntheirs\n");
	await saveAfter("", "touched\r,crlf\r");
	await expect.poll(() => bufferOf(nvim, path)).toEqual({ text: "touched\ncrlf\n", modified: false });
	expect(box.read(path)).toBe("touched\r\ncrlf\r\n");
	await saveAfter("kept", "\uFEFFclash,more", ":wq");
	await nvim.sees("Not saved: a.txt changed on disk");
	expect([box.read(path), await bufferOf(nvim, path)]).toEqual([
		"\uFEFFclash\nmore\n",
		{ text: "kept\nmore\n", modified: true },
	]);
	await nvim.keys(":w<CR>");
	await expect.poll(() => box.read(path)).toBe("\uFEFFkept\nmore\n");
	await inBuffer(nvim, path, "autocmd TextChangedI <buffer> ++nested silent write");
	await nvim.keys("ggA");
	box.write(path, "again\nmore\n");
	for (const [key, line] of [
		["1", "kept1"],
		["2", "kept12"],
	]) {
		await nvim.keys(key);
		await expect.poll(() => box.read(path)).toBe(`${line}\nmore\n`);
	}

	const coded = box.write("b.coded", "one\n");
	await nvim.command("autocmd BufWriteCmd *.coded call writefile(getline(1, '$'), expand('%')) | set nomodified");
	await open(nvim, coded);
	await turn(nvim, model, edit(coded, "one", "two"));
	await expect.poll(() => bufferOf(nvim, coded)).toEqual({ text: "two\n", modified: false });
	await inBuffer(nvim, coded, "call append(1, 'typed')");
	expect((await turn(nvim, model, edit(coded, "two", "three")))[0]).toContain("Ask the user to save it first");
	expect([box.read(coded), (await bufferOf(nvim, coded)).text]).toEqual(["two\n", "two\ntyped\n"]);
	expect((await turn(nvim, model, bash("echo shell > b.coded")))[0]).toContain("their text stays");
	await nvim.command("checktime");
	await nvim.pi("review conflict");
	await nvim.sees(/shell .*typed/);
	expect([box.read(coded), (await bufferOf(nvim, coded)).text]).toEqual(["shell\n", "two\ntyped\n"]);
});
