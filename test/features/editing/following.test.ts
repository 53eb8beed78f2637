import { appendFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bufferOf, inBuffer, numbered, open } from "../../support/editing.ts";
import { world } from "../../support/world.ts";

test("before any prompt, and with Pi stopped or dead, Neovim merges and saves without a question", async () => {
	const { box, start } = await world();
	const [a, b] = [box.write("a.txt", numbered(3)), box.write("b.txt", numbered(3))];
	const nvim = await start("chat");
	await open(nvim, a);
	await open(nvim, b);
	expect(await nvim.lua('return package.loaded["pinion.editor.files"] == nil')).toBe(true);
	await nvim.command("Pi");
	await expect.poll(() => nvim.lua('return vim.fn.exists("#pinion.files")')).toBe(1);
	const [host] = await nvim.lua("return vim.api.nvim_get_proc_children(vim.fn.getpid())");
	process.kill(host, "SIGSTOP");
	let isStopped = true;
	onTestFinished(() => void (isStopped && process.kill(host, "SIGCONT")));
	await nvim.lua("_G.said = {}; vim.notify = function(text) table.insert(said, text) end");
	/** A question would keep this from returning. */
	const changeThen = (path, lines, command) =>
		nvim.lua("local path, lines, command = ...; vim.fn.writefile(lines, path); vim.cmd(command)", path, lines, command);
	await open(nvim, a);

	await inBuffer(nvim, a, "call setline(1, 'mine')");
	await inBuffer(nvim, b, "call setline(1, 'also mine')");
	await changeThen(a, ["line 1", "line 2", "theirs"], "silent wall");
	expect([box.read(a), box.read(b)]).toEqual(["mine\nline 2\ntheirs\n", "also mine\nline 2\nline 3\n"]);

	process.kill(host, "SIGKILL");
	isStopped = false;
	await inBuffer(nvim, a, "call setline(1, 'typed')");
	await changeThen(a, ["mine", "two", "theirs"], "checktime");
	await expect.poll(() => bufferOf(nvim, a)).toEqual({ text: "typed\ntwo\ntheirs\n", modified: true });

	// An auto-save that fires no autocommands finds the buffer up to date.
	box.write(a, "mine\ntwo\nunasked\n");
	await expect.poll(async () => (await bufferOf(nvim, a)).text).toContain("unasked");
	await nvim.command("noautocmd silent write");
	expect(box.read(a)).toBe("typed\ntwo\nunasked\n");

	const fresh = join(box.project, "fresh.txt");
	await open(nvim, fresh);
	await changeThen(fresh, ["made elsewhere"], "checktime");
	await expect.poll(() => bufferOf(nvim, fresh)).toEqual({ text: "made elsewhere\n", modified: false });

	// With nothing to merge with, a save stops once and the disk's version stays in reach.
	await nvim.lua('require("pinion.editor.following").merger = { "no-such-node" }');
	await inBuffer(nvim, fresh, "call setline(1, 'last')");
	await expect(changeThen(fresh, ["made elsewhere", "more"], "silent write")).rejects.toThrow();
	await expect.poll(() => nvim.lua("return said[#said]")).toContain("Not saved: fresh.txt");
	expect(box.read(fresh)).toBe("made elsewhere\nmore\n");
	await nvim.command("silent write");
	expect(box.read(fresh)).toBe("last\n");
	await nvim.lua('require("pinion.editor.conflicts").show()');
	await nvim.sees(/made elsewhere .*last/);
});

test("following asks nothing and surprises nobody: new, huge and deleted files, 'noautoread', a silent auto-save", async () => {
	const { box, start } = await world();
	const [typed, kept, huge, gone] = ["typed", "kept", "huge", "sub/gone"].map((name) => box.write(name, numbered(3)));
	const late = join(box.project, "late");
	const nvim = await start("chat");
	for (const path of [typed, kept, huge, gone, late]) await open(nvim, path);
	await nvim.lua("_G.said = {}; vim.notify = function(text) table.insert(said, text) end");
	const says = (text) => expect.poll(() => nvim.lua("return said[#said]")).toContain(text);
	const shows = (path, text) => expect.poll(async () => (await bufferOf(nvim, path)).text).toBe(text);
	box.write(late, "appeared\n");
	await nvim.command("Pi");
	await shows(late, "appeared\n");

	await inBuffer(nvim, kept, "setlocal noautoread");
	box.write(kept, "other\n");
	await nvim.command(`checktime ${kept}`);
	await says("kept changed on disk");
	await inBuffer(nvim, huge, "call setline(1, 'mine')");
	truncateSync(huge, 33 * 2 ** 20);
	await nvim.command(`checktime ${huge}`);
	await says("huge changed on disk");

	// A folder that is replaced, as by `git checkout`, is watched again.
	rmSync(join(box.project, "sub"), { recursive: true });
	await nvim.command(`checktime ${gone}`);
	await says("gone is gone from disk");
	box.write(gone, "back\n");
	await nvim.command(`checktime ${gone}`);
	await shows(gone, "back\n");
	box.write(gone, "again\n");
	await shows(gone, "again\n");
	await shows(kept, numbered(3));

	// The first key after Neovim has heard of a change saves, with no autocommands.
	await open(nvim, typed);
	await nvim.command("autocmd TextChangedI <buffer> silent write");
	await nvim.keys("A1");
	await expect.poll(() => box.read(typed)).toContain("line 11");
	await nvim.lua(
		`local watcher = vim.uv.new_fs_event()
		watcher:start(..., {}, function() watcher:close(); vim.defer_fn(function() vim.api.nvim_input("2") end, 20) end)`,
		typed,
	);
	appendFileSync(typed, "theirs\n");
	await expect.poll(() => box.read(typed)).toBe("line 112\nline 2\nline 3\ntheirs\n");

	// Such a save is no change from outside, even if typing goes on at once; what a formatter then makes of it is one.
	await nvim.keys("<Esc>");
	await nvim.command("call setline(2, 'saved') | noautocmd silent write | call setline(2, 'line 2')");
	await nvim.command("sleep 50m | silent write");
	expect(box.read(typed)).toContain("line 2");
	await nvim.command("call setline(2, 'raw') | noautocmd silent write | call writefile(['formatted'], @%)");
	await shows(typed, "formatted\n");
});
