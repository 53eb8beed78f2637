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
