import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { world } from "../../support/world.ts";
import { open } from "../drive.ts";

const edit = (oldText, newText) => call("edit", { path: "a.txt", edits: [{ oldText, newText }] });
const lines = (...words) => words.join("\n-\n-\n").concat("\n");
const RESTORE = "<Down><CR>";

test("files follow /undo, /cancel and jumps, and the user's edits stay", async () => {
	const setting = await world();
	const { model, box } = setting;
	box.write("a.txt", lines("one", "two", "three"));
	box.write("old.txt", "old\n");
	const nvim = await open(setting, "chat");
	const has = (path) => existsSync(join(box.project, path));
	/** Answers the question that `keys` bring up, and waits until the command has ended. */
	async function answering(keys, listed, reply) {
		const before = (await nvim.events("PinionSettled")).length;
		await nvim.step(`<C-\\><C-n>${keys}`, "Restore the files too?");
		await nvim.sees(listed);
		await nvim.keys(reply);
		await nvim.settled(before + 1);
	}
	model.script(edit("one", "ONE"), "first done");
	await nvim.pi("prompt first");
	model.script(edit("two", "TWO"), call("bash", { command: "rm old.txt; echo new > new.txt" }), "second done");
	await nvim.pi("prompt second");
	box.write("a.txt", lines("ONE", "TWO", "mine"));

	await answering(":Pi undo<CR>", /a\.txt {2}\+1 -1/, "<CR>");
	expect([box.read("a.txt"), has("old.txt")]).toEqual([lines("ONE", "TWO", "mine"), false]);
	// What the turn that was left behind changed is still to be taken back.
	await answering(":Pi undo<CR>", /new\.txt {2}is deleted/, RESTORE);
	expect([box.read("a.txt"), box.read("old.txt"), has("new.txt")]).toEqual([
		lines("one", "two", "mine"),
		"old\n",
		false,
	]);
	await nvim.sees("Restored 3 files.");
	await nvim.pi("undo-restore");
	expect([box.read("a.txt"), has("old.txt"), box.read("new.txt")]).toEqual([
		lines("ONE", "TWO", "mine"),
		false,
		"new\n",
	]);
	await nvim.pi("undo-restore");

	// Forwards, to a branch whose changes were taken back.
	await nvim.command("Pi tree");
	await nvim.sees(/second +3 files/);
	await nvim.step("first done", /❯ .*first done/);
	await nvim.step("<CR>", "Restore 1 file");
	await nvim.step(RESTORE, "Restored 1 file.");
	expect([box.read("a.txt"), has("old.txt")]).toEqual([lines("ONE", "two", "mine"), true]);
	await nvim.settled(7);

	// Neither of these goes back in time.
	await nvim.pi("start-fresh");
	model.script(edit("two", "kept"));
	await nvim.pi("prompt review");
	await nvim.pi("return");
	await nvim.pi("start-branch");
	model.script(edit("ONE", "spike"));
	await nvim.pi("prompt spike");
	const buffer = await nvim.lua('local b = vim.fn.bufadd("a.txt"); vim.fn.bufload(b); return b');
	await nvim.lua('vim.api.nvim_buf_set_lines(..., -1, -1, true, { "unsaved" })', buffer);
	await answering(":Pi cancel<CR>", "Restore 1 file", RESTORE);
	expect(box.read("a.txt")).toBe(lines("ONE", "kept", "mine"));
	const text = await nvim.lua('return table.concat(vim.api.nvim_buf_get_lines(..., 0, -1, true), "\\n")', buffer);
	expect(text).toBe(`${lines("ONE", "kept", "mine")}unsaved`);

	// A line of the agent's that the user has rewritten is theirs, and a move is taken back as one.
	box.write("b.txt", lines("one", "two"));
	model.script(
		call("write", { path: "b.txt", content: lines("1", "2") }),
		call("bash", { command: "mv old.txt moved.txt" }),
	);
	await nvim.pi("prompt numbers");
	box.write("b.txt", lines("1", "my own"));
	await answering(":Pi undo<CR>", /moves back to old\.txt.*rewritten since stay in: b\.txt/s, RESTORE);
	expect([box.read("b.txt"), box.read("old.txt"), has("moved.txt")]).toEqual([lines("one", "my own"), "old\n", false]);

	// What a script changed may be another program's work, and goes only when that is chosen.
	model.script(edit("kept", "exact"), call("bash", { command: "sh -c 'echo script >> b.txt'" }));
	await nvim.pi("prompt script");
	await answering(":Pi undo<CR>", /Uncertain.*b\.txt {2}\+0 -1 {2}\(changed while/s, RESTORE);
	expect([box.read("a.txt"), box.read("b.txt")]).toEqual([
		expect.stringContaining("kept"),
		expect.stringMatching("script"),
	]);
	await answering(":Pi undo<CR>", "uncertain changes too", "<C-End><CR>");
	expect(box.read("b.txt")).not.toContain("script");

	// Once taken back, it does not return with a restore that goes further.
	await nvim.command("bwipeout! a.txt");
	const before = box.read("a.txt");
	model.script(edit("mine", "early"));
	await nvim.pi("prompt early");
	model.script(call("bash", { command: "sh -c 'echo script >> a.txt'" }));
	await nvim.pi("prompt late");
	await answering(":Pi undo<CR>", "uncertain changes too", "<C-End><CR>");
	await answering(":Pi undo<CR>", /a\.txt {2}\+1 -1/, RESTORE);
	expect(box.read("a.txt")).toBe(before);
});

test.each(["terminal", "plain"])("/undo and Pi's own /tree restore files in %s", async (place) => {
	const setting = await world();
	const { model, box } = setting;
	box.write("a.txt", "one\n");
	const nvim = await open(setting, place);
	model.script(edit("one", "ONE"), "first done");
	await nvim.say("first");
	await nvim.sees("Changed 1 file");
	await nvim.say("/undo");
	await nvim.sees("Restore the files too?");
	await nvim.step(RESTORE, "Restored 1 file.");
	expect(box.read("a.txt")).toBe("one\n");
	await nvim.sees(/─\n.*first *\n.*─/);

	await nvim.keys("<C-u>");
	await nvim.misses(/─\n.*first *\n.*─/);
	await nvim.say("/tree");
	await nvim.sees("Session Tree");
	await nvim.step("done", /› .*first done/);
	await nvim.step("<CR>", "No summary");
	await nvim.step("<CR>", "Restore the files too?");
	await nvim.step(RESTORE, "Restored 1 file.");
	await expect.poll(() => box.read("a.txt")).toBe("ONE\n");
	if (place === "plain") return;
	await nvim.sees(/first done.*Restored 1 file/s);
	await nvim.say("/session-tree");
	await nvim.sees(/you +first +1 file/);
});
