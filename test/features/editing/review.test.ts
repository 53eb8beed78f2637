import { existsSync, lstatSync, rmSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { bash, bufferOf, commitAll, edit, inBuffer, numbered, open, quickfix, turn } from "../../support/editing.ts";
import { call } from "../../support/model.ts";
import { world } from "../../support/world.ts";

const items = async (nvim) => (await quickfix(nvim)).items;

/** Reverts all or a file, and answers the question about the uncertain changes. */
async function revertAll(nvim, keys, extent = "all") {
	const reverting = nvim.pi(`review revert ${extent}`);
	await nvim.sees("Revert the uncertain changes too?");
	await nvim.focused();
	await nvim.keys(keys);
	await reverting;
}

test("hunks are kept, reverted and commented on, around the user's own changes", async () => {
	const { model, box, start } = await world();
	const path = box.write("a.txt", numbered(12));
	const nvim = await start("chat");
	await turn(nvim, model, edit(path, "line 1\n", "first turn\n"));
	await turn(
		nvim,
		model,
		edit(path, "line 3", "three"),
		bash("sed 's/line 6/six/; s/line 9/nine/; s/line 12/twelve/' a.txt > t; mv t a.txt"),
	);
	await nvim.sees("Changed 1 file. See :Pi review");
	await open(nvim, path);
	await nvim.command("nnoremap <buffer> ]h :echo 'mine'<CR>");
	await nvim.command("call setline(4, 'typed') | call setline(12, 'twelve, reworded')");

	await nvim.command("set statusline=mine laststatus=3");
	await nvim.pi("review");
	await nvim.sees(/Pi review: the last turn .*\\k keep.*\na\.txt\|3/);
	await nvim.keys("g?");
	await nvim.sees(/\\R +Revert the file/);
	await nvim.keys("q");
	await nvim.misses("Revert the file");
	const overwritten = "a.txt:12 another edit stands in place of the agent's; left alone";
	expect(await items(nvim)).toEqual(["a.txt:3 +1 -1  three", "a.txt:6 +1 -1  six", "a.txt:9 +1 -1  nine", overwritten]);
	await nvim.sees(/^line 3 .*\nthree /m);
	await nvim.keys("\\k");
	await nvim.sees("Kept 1 change");
	await nvim.keys("]h\\r");
	await nvim.sees("Reverted 1 change");
	expect(await items(nvim)).toEqual(["a.txt:9 +1 -1  nine", overwritten]);
	expect((await bufferOf(nvim, path)).text).toContain("three\ntyped\nline 5\nline 6\n");
	expect(box.read(path)).toContain("three\nline 4\nline 5\nline 6\n");

	await nvim.keys("]h\\d");
	await nvim.sees(/line 9 .*nine/);
	await nvim.keys("\\d");
	await nvim.misses(/line 9 .*nine/);
	await nvim.keys("\\c");
	await nvim.sees("Comment on a.txt:9");
	await nvim.keys("Use digits<CR>");
	await nvim.sees(/^nine +Use digits/m);
	const requests = model.requests.length;
	model.script("Noted");
	await nvim.keys("\\s");
	await expect.poll(() => model.requests.length).toBe(requests + 1);
	const [told, comments] = model.sent("user").slice(-2);
	expect(told).toMatch(/reverted these.*a\.txt:6.*-line 6.*\+six/s);
	expect(comments).toMatch(/a\.txt:9.*\+nine.*Use digits/s);
	await expect.poll(() => nvim.lua('return vim.fn.maparg("]h", "n")')).toContain("mine");
	await nvim.sees("Noted");
	expect(await nvim.lua("vim.cmd.copen(); local bar = vim.wo.winbar; vim.cmd.cclose(); return bar")).toBe("");

	await nvim.pi("review session");
	expect(await items(nvim)).toEqual(["a.txt:1 +1 -1  first turn", "a.txt:9 +1 -1  nine", overwritten]);
	await nvim.pi("review revert all");
	const left = numbered(12)
		.replace("line 3", "three")
		.replace("line 4", "typed")
		.replace("line 12", "twelve, reworded");
	expect(await bufferOf(nvim, path)).toEqual({ text: left, modified: true });
	await inBuffer(nvim, path, "silent undo");
	await nvim.pi("review session");
	expect(await items(nvim)).toEqual(["a.txt:1 +1 -1  first turn", "a.txt:9 +1 -1  nine", overwritten]);
});

test("the side-by-side view opens with the hunk in the middle and both sides in line", async () => {
	const { model, box, neovim } = await world();
	box.write("a.txt", numbered(160));
	const nvim = await neovim({ width: 80, height: 24 });
	const content = numbered(160).replace("line 26\n", "first\nadded\n").replace("line 32\n", "second\n");
	await turn(nvim, model, call("write", { path: "a.txt", content }));
	await nvim.pi("review");
	await nvim.keys("]hzt\\d");
	await nvim.sees(/line 25 +│ +line 25.*line 32 +│ +second/s);
});

test("the agent's lines stay its own through a formatter, and typed ones stay the user's", async () => {
	const { model, box, start } = await world();
	const crlf = (text) => text.replaceAll("\n", "\r\n");
	const path = box.write("a.txt", crlf(numbered(9)));
	const nvim = await start("chat", { width: 120 });
	await nvim.command(String.raw`autocmd BufWritePre * silent! %s/,/\r/g`);
	await open(nvim, path);
	await turn(
		nvim,
		model,
		edit(path, "line 2", "a,b"),
		edit(path, "line 5", "c+d"),
		edit(path, "line 7", "e  f"),
		call("write", { path: "0.txt", content: "added\n" }),
	);
	await nvim.pi("review");
	await nvim.keys("\\r");
	await expect.poll(() => nvim.lua('return { vim.fn.expand("%:t"), vim.fn.line(".") }')).toEqual(["a.txt", 2]);

	await nvim.keys("5G0lr-Gomy,own<Esc>:silent write<CR>");
	const overwritten = "a.txt:6 another edit stands in place of the agent's; left alone";
	await expect.poll(() => items(nvim)).toEqual(["a.txt:2 +2 -1  a", overwritten, "a.txt:8 +1 -1  e  f"]);
	// Formatters that come after the write: one in the buffer, and one on disk.
	await nvim.command("silent write");
	await nvim.command("call setline(8, 'e f')");
	await expect.poll(() => items(nvim)).toContain("a.txt:8 +1 -1  e f");
	await nvim.command("silent write");
	box.write(path, box.read(path).replace("e f", "e f;"));
	await expect.poll(() => items(nvim)).toContain("a.txt:8 +1 -1  e f;");
	await nvim.pi("review close");

	const replacing = (from) => call("write", { path, content: box.read(path).replace(from, "") });
	expect((await turn(nvim, model, replacing("own")))[0]).toContain("you have not read");
	expect((await turn(nvim, model, replacing(";")))[0]).not.toContain("you have not read");
	await nvim.pi("review session");
	await nvim.pi("review revert all");
	const mine = crlf(`${numbered(9).replace("line 5", "c-d")}my\nown\n`);
	expect(box.read(path)).toBe(mine);

	await turn(nvim, model, edit(path, "line 3", "g,h"));
	await inBuffer(nvim, path, "silent write");
	expect(box.read(path)).toContain("g\r\nh");
	await nvim.keys("<C-\\><C-n>:Pi undo<CR>");
	await nvim.sees(/a\.txt {2}\+1 -2/);
	await nvim.keys("<Down><CR>");
	await expect.poll(() => box.read(path)).toBe(mine);
});

test("a command's changes are listed by their real names and reverted, leaving git alone", async () => {
	const { model, box, start } = await world();
	const files = { "über.txt": "a\r\n", "old.txt": numbered(3), "mine.txt": "", "run.sh": "", "b.bin": "\0a" };
	for (const [name, text] of Object.entries(files)) box.write(name, text);
	box.write(".gitignore", "*.log\n");
	box.write(".gitattributes", "*.txt text eol=lf\n");
	commitAll(box);
	box.write("nested/n.txt", "n\n");
	box.git("init", "-q", "nested");
	truncateSync(box.write("huge", ""), 9 * 2 ** 20);
	const index = box.read(".git/index", "hex");
	const nvim = await start("chat");
	await open(nvim, join(box.project, "mine.txt"));

	const brief = `echo b >> über.txt; echo m > nested/n.txt; echo >> huge; echo x > extra.txt; echo x > out.log
		mv old.txt new.txt; chmod +x run.sh; rm b.bin`;
	const slow = "touch started.log; until [ -e saved.log ]; do sleep 0.02; done";
	const running = turn(nvim, model, bash(brief), bash(slow), call("write", { path: "exact.log", content: "x\n" }));
	await expect.poll(() => existsSync(join(box.project, "started.log"))).toBe(true);
	await inBuffer(nvim, join(box.project, "mine.txt"), "call setline(1, 'mine') | silent write");
	box.write("saved.log", "");
	await running;
	expect(await nvim.textOf("pinion-chat")).toContain("huge cannot be reverted");
	box.write("pulled.txt", "someone else's\n");

	// With the chat as the only window, the review makes one.
	await nvim.lua(`for _, win in ipairs(vim.api.nvim_list_wins()) do
		if not vim.b[vim.api.nvim_win_get_buf(win)].pinion_chat then vim.api.nvim_win_close(win, true) end end`);
	await nvim.pi("review");
	expect(await nvim.textOf("pinion-chat")).toContain("Done");
	expect(await items(nvim)).toEqual([
		"b.bin:1 deleted",
		"exact.log:1 added",
		"extra.txt:1 added",
		"nested/n.txt:1 +1 -1  m",
		"new.txt:1 renamed from old.txt",
		"run.sh:1 changed: mode",
		"über.txt:2 +1 -0  b",
	]);
	await open(nvim, join(box.project, "extra.txt"));
	await nvim.pi("review revert all");
	expect(await bufferOf(nvim, "extra.txt")).toEqual({ text: "\n", modified: false });
	expect(box.read(".git/index", "hex")).toBe(index);
	for (const name of ["über.txt", "old.txt", "b.bin"]) expect(box.read(name)).toBe(files[name]);
	expect([box.read("nested/n.txt"), box.read("mine.txt")]).toEqual(["n\n", "mine\n"]);
	expect(lstatSync(join(box.project, "run.sh")).mode & 0o111).toBe(0);
	const remaining = ["new.txt", "extra.txt", "exact.log", "pulled.txt"].filter((name) =>
		existsSync(join(box.project, name)),
	);
	expect(remaining).toEqual(["pulled.txt"]);

	// What moves HEAD, or only stops ignoring a file, is uncertain.
	await turn(nvim, model, bash("echo c > run.sh; git commit -qm c run.sh"), bash("echo started.log > .gitignore"));
	await revertAll(nvim, "<CR>");
	await nvim.pi("review");
	expect(await items(nvim)).toEqual([
		"out.log:1 [uncertain] added  (the file existed before)",
		"run.sh:1 [uncertain] +1 -0  c  (HEAD moved)",
		"saved.log:1 [uncertain] added  (the file existed before)",
	]);
	expect([box.read("run.sh"), box.read(".gitignore")]).toEqual(["c\n", "*.log\n"]);
});

test("what other Neovims and Pis write during a command is theirs, and a revert can be undone", async () => {
	const { model, box, start } = await world();
	const saved = box.write("sub/saved.txt", numbered(3));
	box.write(".gitignore", "*.log\n");
	commitAll(box);
	// The other Pi has had no prompt, and belongs to no project of ours.
	const [nvim, other] = await Promise.all([start("chat"), start("chat", { cwd: box.home })]);
	const waiting = "touch started.log; until [ -e stop.log ]; do sleep 0.02; done";
	model.script(bash("echo one > new.txt; echo two > outside.txt; echo three > replaced.txt"), bash(waiting));
	const running = nvim.pi("prompt go");
	await expect.poll(() => existsSync(join(box.project, "started.log"))).toBe(true);
	await other.command("Pi");
	await expect.poll(() => other.lua('return vim.fn.exists("#pinion.files")')).toBe(1);
	await open(other, saved);
	await other.command("call setline(1, 'other Neovim') | silent write");
	model.script(call("write", { path: join(box.project, "exact.txt"), content: "other Pi\n" }), "Done");
	await other.pi("prompt go");
	box.write("stray.txt", "another program\n");
	model.script("Done");
	box.write("stop.log", "");
	await running;
	await open(nvim, join(box.project, "new.txt"));
	await nvim.command("call append(1, 'added by hand')");
	await nvim.pi("review");
	const listed = await items(nvim);
	expect(listed).toEqual([
		"new.txt:1 +1 -0  one",
		"outside.txt:1 added",
		"replaced.txt:1 added",
		"stray.txt:1 [uncertain] added  (changed while `touch started.log; unti…` ran)",
	]);

	await revertAll(nvim, "<CR>");
	await nvim.sees("1 left");
	expect(box.read("stray.txt")).toBe("another program\n");
	await nvim.pi("review keep all");
	expect((await bufferOf(nvim, "new.txt")).text).toBe("added by hand\n");
	expect(existsSync(join(box.project, "outside.txt"))).toBe(false);
	box.write("replaced.txt", "since\n");
	await nvim.pi("review");
	await nvim.sees("Nothing to review");
	await nvim.lua("_G.said = ''; vim.notify = function(text) said = said .. text end");
	await nvim.pi("review undo");
	expect((await bufferOf(nvim, "new.txt")).text).toBe("one\nadded by hand\n");
	expect([box.read("outside.txt"), box.read("replaced.txt")]).toEqual(["two\n", "since\n"]);
	const told = async () => `${await nvim.textOf("pinion-chat")} ${await nvim.lua("return said")}`;
	await expect.poll(told).toContain("What it held is in");
	const copy = /What it held is in (\S+)/.exec(await told())[1];
	expect(box.read(copy)).toBe("three\n");
	rmSync(dirname(copy), { recursive: true });
	await nvim.pi("review");
	expect((await items(nvim)).slice(0, 2)).toEqual(listed.slice(0, 2));
});

test("what a program changes during a command is told apart by hunk, and reverted only on the user's word", async () => {
	const { model, box, start } = await world();
	const path = box.write("a.txt", numbered(9));
	box.write("fmt", "sed 's/line 8/eight/; s/five/FIVE/' a.txt > t; mv t a.txt");
	const nvim = await start("chat");
	await turn(nvim, model, edit(path, "line 2", "two"), edit(path, "line 5", "five"), bash("sh fmt"));
	await nvim.sees("Changed 1 file (1 uncertain).");
	await nvim.pi("review");
	const doubted = (lnum, text) => `a.txt:${lnum} [uncertain] +1 -1  ${text}  (changed while \`sh fmt\` ran)`;
	const listed = ["a.txt:2 +1 -1  two", doubted(5, "FIVE"), doubted(8, "eight")];
	expect(await items(nvim)).toEqual(listed);
	const changed = box.read("a.txt");
	await revertAll(nvim, "<Esc>");
	expect(box.read("a.txt")).toBe(changed);
	await revertAll(nvim, "<CR>");
	expect(box.read("a.txt")).toBe(changed.replace("two", "line 2"));
	expect(await items(nvim)).toEqual(listed.slice(1));
	// A file in which all is uncertain is asked about too.
	await open(nvim, path);
	await revertAll(nvim, "<CR>", "file");
	expect(await items(nvim)).toEqual(listed.slice(1));
	await nvim.pi("review undo");
	await revertAll(nvim, "<Down><CR>");
	expect(box.read("a.txt")).toBe(numbered(9));
	await nvim.sees("Reverted 3 changes; none left");
});

test("changed files are listed in a list of our own, in and outside git", async () => {
	const { model, box, start } = await world();
	box.write("a.txt", numbered(5));
	const nvim = await start("chat");
	await nvim.command("call setqflist([], ' ', {'title': 'mine', 'items': [{'text': 'x'}]})");
	await turn(nvim, model, edit("a.txt", "line 4", "four"));
	await nvim.pi("nvim-changed-files");
	expect(await quickfix(nvim)).toEqual({
		title: "Pi: changed files, against the session's start",
		items: ["a.txt:4 modified"],
	});
	box.git("init", "-q");
	await nvim.pi("nvim-changed-files");
	expect(await quickfix(nvim)).toEqual({
		title: "Pi: changed files, against an empty repository",
		items: ["a.txt:1 added"],
	});
	await nvim.command("silent colder");
	expect((await quickfix(nvim)).title).toBe("mine");
});

test("Pi in a terminal lists and reviews its changes, in a worktree's subfolder", async () => {
	const { model, box, start } = await world();
	box.write("sub/a.txt", numbered(3));
	commitAll(box);
	const worktree = join(box.base, "fix");
	box.git("worktree", "add", "-q", "-b", "fix", worktree);
	const nvim = await start("terminal", { cwd: join(worktree, "sub") });
	await nvim.command(`cd ${box.project}`);
	model.script(bash("echo more >> a.txt"), "Done");
	await nvim.say("go");
	await nvim.sees("Changed 1 file");
	await nvim.say("/nvim-changed-files");
	await expect
		.poll(() => quickfix(nvim))
		.toEqual({
			title: "Pi: changed files, against main",
			items: [`${worktree}/sub/a.txt:4 modified`],
		});
	await nvim.say("/nvim-review");
	await expect.poll(() => items(nvim)).toEqual([`${worktree}/sub/a.txt:4 +1 -0  more`]);
	await nvim.keys("\\r");
	await expect.poll(() => box.read(join(worktree, "sub/a.txt"))).toBe(numbered(3));
});

test("a session's changes outlast a reload and a restart, pass to its clone, and are not a new session's", async () => {
	const { model, box, start } = await world();
	box.write("a.txt", numbered(3));
	const nvim = await start("chat");
	await turn(nvim, model, edit("a.txt", "line 2", "two"));
	for (const command of ["reload", "restart", "clone"]) {
		await nvim.pi(command);
		await nvim.pi("review");
		expect(await items(nvim), command).toEqual(["a.txt:2 +1 -1  two"]);
	}
	await nvim.pi("new");
	expect(await items(nvim)).toEqual([]);
	await nvim.pi("review session");
	await nvim.sees("Nothing to review in this session");
});
