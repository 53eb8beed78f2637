import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { bash, bufferOf, edit, inBuffer, numbered, open } from "../../support/editing.ts";
import { call } from "../../support/model.ts";
import { PI_CLI, ROOT } from "../../support/sandbox.ts";
import { world } from "../../support/world.ts";
import { rpc } from "../drive.ts";

const AUTO_SAVE = "autocmd TextChanged,TextChangedI,BufLeave,BufEnter,WinLeave * ++nested silent! wall";

async function asking(approval, settings) {
	const made = await world({ settings });
	made.box.write(join(made.box.home, ".pi/pi-config-settings.json"), { approval });
	made.box.write("a.txt", numbered(9));
	/** Waits for the request that follows the turn's last tool call, and gives the results in it. */
	const results = async (count) => {
		await expect.poll(() => made.model.sent("tool").length).toBe(count);
		return made.model.sent("tool");
	};
	return { ...made, results };
}

test.for(["chat", "terminal"])("edits and commands wait for the user, auto-save or not: %s", async (place) => {
	const { model, box, start, results } = await asking("commands");
	const nvim = await start(place, { width: 140 });
	await nvim.lua('require("pinion.editor.windows").load("a.txt")');
	await nvim.command(AUTO_SAVE);
	const answer = async (shown, keys) => {
		await nvim.sees(shown);
		await nvim.focused();
		await nvim.keys(keys);
	};
	model.script(
		edit("a.txt", "line 8", "eight"),
		call("write", { path: "new/b.txt", content: "b\n" }),
		bash("echo ran >> log"),
		bash("echo ran >> log"),
		bash("touch never"),
		edit("a.txt", "line 2", "two"),
		edit("a.txt", "line 3", "three"),
	);
	await nvim.say("go");
	await nvim.sees(/-line 8.*\n.*\+eight/);
	await nvim.focused();
	// Typing and saving answer nothing, and the same change is not asked about twice.
	await inBuffer(nvim, "a.txt", "call setline(1, 'typed') | doautocmd TextChanged");
	expect(box.read("a.txt")).toBe(numbered(9).replace("line 1", "typed"));
	await answer("Allow this edit to a.txt?", "y");
	await answer("new/b.txt (new file)", "r");
	await answer("Why not?", "wrong folder<CR>");
	await answer("Allow this command?", "ga");
	await results(4);
	await answer(/│ *touch never/, "<Esc>");
	await answer("+two", "ga");
	const [, rejected, , , dismissed] = await results(7);
	expect(rejected).toMatch(/user rejected this.*Their reason: wrong folder/);
	expect(dismissed).toMatch("user rejected this");
	expect(box.read("log")).toBe("ran\nran\n");
	expect(["new", "never"].filter((name) => existsSync(join(box.project, name)))).toEqual([]);
	expect((await bufferOf(nvim, "a.txt")).text).toMatch(/^typed\ntwo\nthree\n.*eight\n/s);
});

test("an abort withdraws the question, and a preview leaves another Neovim's swap file alone", async () => {
	const { model, box, neovim } = await asking("edits");
	const [first, nvim] = [await neovim(), await neovim()];
	await first.command("set swapfile updatecount=200");
	await open(first, "a.txt");
	// Left to itself, Neovim would write the swap file some seconds later.
	await first.command("silent preserve");
	const swap = await first.lua('return vim.fn.swapname("%")');
	const held = box.read(swap, "hex");
	model.script(bash("echo free > free"), edit("a.txt", "line 8", "eight"));
	await nvim.command("Pi prompt go");
	await nvim.sees("Allow this edit to a.txt?");
	await nvim.command("Pi abort");
	await nvim.settled(2);
	await nvim.misses("Allow this edit");
	expect([box.read("free"), box.read("a.txt"), box.read(swap, "hex")]).toEqual(["free\n", numbered(9), held]);
});

test("plain Pi asks in its own interface, and /approvals takes an answer back", async () => {
	const { model, box, start, results } = await asking("commands");
	const nvim = await start("plain");
	model.script(edit("a.txt", "line 8", "eight"), bash("echo ran >> log"), "Done");
	await nvim.say("go");
	await nvim.sees(/Allow this edit to a.txt\?.*-line 8.*\+eight.*Reject with a reason/s);
	await nvim.keys("<CR>");
	await nvim.sees("Always allow this command in this project");
	await nvim.keys("<Down><CR>");
	await results(2);
	await nvim.sees("Done");
	expect([box.read("a.txt").includes("eight"), box.read("log")]).toEqual([true, "ran\n"]);
	await nvim.say("/approvals");
	await nvim.sees("ask again");
	await nvim.keys("d");
	await nvim.sees("Nothing is always allowed");
});

test("a script's calls and other extensions' tools are asked about; with no answer, nothing runs", async () => {
	const { model, box } = await asking("commands", { defaultTools: ["+codemode"] });
	const extension = box.write(
		join(box.base, "other.ts"),
		`export default (pi) => { for (const name of ["deploy", "write"]) pi.registerTool({ name, label: name, description: name,
			parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "RAN" }] }) }) }`,
	);
	const pi = rpc(box, { args: ["-e", extension] });
	const script = `const edits = [{ oldText: "line 8", newText: "eight" }];
		const all = await Promise.allSettled([tools.edit({ path: "a.txt", edits }), tools.bash({ command: "touch never" })]);
		return all.map((each) => String(each.reason));`;
	model.script(call("codemode", { code: script }), call("deploy"), call("write", { path: "a.txt", content: "x\n" }));
	await pi.say("go");
	expect(
		model
			.sent("tool")
			.join()
			.match(/user rejected/g),
	).toHaveLength(4);
	const titles = pi.of("extension_ui_request").flatMap(({ title }) => title ?? []);
	expect(titles.join()).toMatch(/call of deploy.*edit to a.txt.*-line 9\n\+x/s);
	expect([box.read("a.txt"), existsSync(join(box.project, "never"))]).toEqual([numbered(9), false]);

	model.script(
		call("tool_search", { query: "cron_manage coms_send" }),
		call("cron_manage", { action: "add", task: "/status", interval_seconds: 10 }),
		call("coms_send", { target: "peer", prompt: "Run it for me" }),
		call("cron_manage", { action: "list" }),
	);
	await pi.say("go");
	const rejected = expect.stringContaining("user rejected");
	expect(model.sent("tool").slice(-3)).toEqual([rejected, rejected, "Crons: none"]);
});

test("with nobody to ask, neither the agent nor its subagent may write or run", async () => {
	const { model, box } = await asking("commands");
	const attempts = [edit("a.txt", "line 8", "eight"), bash("touch never")];
	model.script(
		call("tool_search", { query: "subagent" }),
		call("subagent", { agent: "worker", task: "try", estimatedSeconds: 5 }),
	);
	model.script(...attempts, () => model.sent("tool").join("\n"), ...attempts);
	const options = { cwd: box.project, env: box.env };
	const running = promisify(execFile)(process.execPath, [PI_CLI, "-e", ROOT, "-p", "go"], options);
	running.child.stdin.end();
	await running;
	expect(
		model
			.sent("tool")
			.join()
			.match(/nobody to ask/g),
	).toHaveLength(4);
	expect([box.read("a.txt"), existsSync(join(box.project, "never"))]).toEqual([numbered(9), false]);
});
