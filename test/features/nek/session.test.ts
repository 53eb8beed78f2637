import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BashCalls } from "../../../node/features/nek/calls.ts";
import { bash, bufferOf, commitAll, inBuffer, numbered, open, quickfix, turn } from "../../support/editing.ts";
import { call, gate } from "../../support/model.ts";
import { KEY, openAiAnswer, PNG, startProviders } from "../../support/providers.ts";
import { PLACES, world } from "../../support/world.ts";

const patch = (path, old, fresh) =>
	`nek patch <<'EOF'\n*** Begin Patch\n*** Update File: ${path}\n-${old}\n+${fresh}\n*** End Patch\nEOF`;
const configure = (box, settings) => box.write(join(box.home, ".pi/pi-config-settings.json"), settings);
const lastRequest = (model) => JSON.stringify(model.requests.at(-1) ?? "");

/** An extension that runs some `!` commands itself. */
const REMOTE = `export default (pi) => pi.on("user_bash", ({ command }) =>
	command.endsWith("far") ? { result: { output: "Ran elsewhere", exitCode: 0, cancelled: false, truncated: false } } : undefined);`;

/** Whether each bash result in the session's file is marked as an error. */
const errorMarks = (box) =>
	box
		.filesHolding('"toolResult"')
		.filter((path) => path.endsWith(".jsonl"))
		.flatMap((path) => box.read(path).trim().split("\n").map(JSON.parse))
		.flatMap(({ message }) => (message?.role === "toolResult" ? message.isError : []));

test.for(PLACES)("nek edits, shows images and searches for the model and for ! in the %s", async (place) => {
	const { model, box, start } = await world();
	const provider = await startProviders(box, "openai");
	box.write(join(box.agentDir, "nekopi.json"), { web: { enabled: true } });
	box.write("a.txt", "one\n");
	box.write("red.png", Buffer.from(PNG, "base64"));
	box.write("ask.sh", "nek web mine\n");
	const remote = box.write(join(box.agentDir, "extensions/remote.ts"), REMOTE);
	const nvim = await start(place, { piArgs: ["-e", remote] });
	provider.script(
		openAiAnswer("Fresh news"),
		{ status: 500, error: { message: "Down" } },
		openAiAnswer("For the user"),
	);
	model.script(
		bash(`${patch("a.txt", "one", "two")}\nnekocli read red.png; nek web news | tr a-z A-Z; env`),
		bash("nek web news; echo status $?"),
		bash("nek image cat --out cat.png"),
		"Done",
	);
	await nvim.say("go");
	await nvim.sees("Changed 1 file");
	const [first, failed, off] = model.sent("tool");
	expect(model.requests[0].messages[0].content).toMatch(/nek grep.*nek web.*/s);
	expect(first).toMatch(/Patched 1 file.*red.png is attached.*FRESH NEWS/s);
	expect(first).not.toContain(KEY);
	expect(lastRequest(model)).toContain(`data:image/png;base64,${PNG}`);
	expect(failed).toMatch(/Down.*\nstatus 0/);
	expect(off).toMatch(/turn on nek_image.*code 2/s);
	expect(errorMarks(box)).toEqual([false, true, true]);
	expect(box.read("a.txt")).toBe("two\n");

	await nvim.say("!nek find far");
	await nvim.sees("Ran elsewhere");
	await nvim.say("!sh ask.sh");
	await nvim.sees("For the user");
	const socket = /PINION_NEK_SOCKET=(.*)/.exec(first)[1];
	expect(statSync(dirname(socket)).mode & 0o777).toBe(0o700);
	await nvim.stop();
	await expect.poll(() => existsSync(socket)).toBe(false);
});

test("nek meets unsaved text as Pi's tools do, and keeps to the shell's own Node", async () => {
	const { model, box, start } = await world();
	box.write("a.txt", numbered(9));
	commitAll(box);
	const nvim = await start("chat");
	await open(nvim, "a.txt");
	await inBuffer(nvim, "a.txt", "call setline(1, 'typed')");
	const results = await turn(
		nvim,
		model,
		bash(`echo gone | nek write a.txt; nek patch <<< $'*** Begin Patch\\n*** Delete File: a.txt\\n*** End Patch'`),
		bash(`nek grep 'line 9'; nek read a.txt --lines 1; ${patch("a.txt", "line 9", "nine")}`),
	);
	expect(results[0]).toMatch(/you have not read.*has unsaved text in Neovim/s);
	expect(results[1]).toMatch(/Unsaved changes in a.txt.*1\ttyped.*unsaved buffer.*the disk has this change alone/s);
	const onDisk = numbered(9).replace("line 9", "nine");
	expect(box.read("a.txt")).toBe(onDisk);
	expect(await bufferOf(nvim, "a.txt")).toEqual({ text: onDisk.replace("line 1", "typed"), modified: true });
	await nvim.pi("nvim-changed-files");
	expect((await quickfix(nvim)).items).toHaveLength(1);

	await inBuffer(nvim, "a.txt", "write");
	const node = box.write("../bin/node", "#!/bin/sh\necho own node\n");
	await nvim.lua("vim.fn.setfperm(..., 'rwx------'); vim.env.PATH = vim.fs.dirname(...) .. ':' .. vim.env.PATH", node);
	const [after] = await turn(nvim, model, bash("node; nek read a.txt --lines 9"));
	expect(after).toBe("own node\n9\tnine\n");
});

test("nek waits for approval, also in a subagent, and does not stand in for a disabled tool", async () => {
	const { model, box, start } = await world({ settings: { defaultTools: ["read", "bash", "edit"] } });
	configure(box, { approval: "edits" });
	box.write("a.txt", "one\n");
	box.write(
		join(box.agentDir, "agents/fixer.md"),
		"---\nname: fixer\ndescription: Fixes\ntools: bash, edit\n---\nFix it.\n",
	);
	const nvim = await start("chat");
	const answer = async (shown, keys) => {
		await nvim.sees(shown);
		await nvim.focused();
		await nvim.keys(keys);
		await nvim.misses(shown);
	};
	model.script(
		bash(`echo x | nek write b.txt; ${patch("a.txt", "one", "no")}`),
		call("tool_search", { query: "subagent" }),
		call("subagent", { agent: "fixer", task: "fix", cwd: box.project, estimatedSeconds: 5 }),
		bash(patch("a.txt", "one", "two")),
		"Fixed",
		"Done",
	);
	await nvim.say("go");
	await answer(/Allow this edit to a.txt.*\+no/s, "n");
	await answer(/\[fixer\] Allow this edit to a.txt/, "y");
	await nvim.settled(1);
	expect(model.sent("tool")[0]).toMatch(/write tool is disabled.*The user rejected this/s);
	expect(model.requests.at(-2).messages[0].content).toMatch(/Fix it\.\s+In bash, `nek grep/);
	expect([box.read("a.txt"), existsSync(join(box.project, "b.txt"))]).toEqual(["two\n", false]);
	const delegate = (agent) => call("subagent", { agent, task: "look", estimatedSeconds: 5 });
	await turn(
		nvim,
		model,
		delegate("test-runner"),
		bash(patch("a.txt", "two", "no")),
		"Tried",
		delegate("scout"),
		"Seen",
	);
	expect(model.requests.at(-4).messages.at(-1).content).toContain("this agent has no edit tool");
	expect(model.requests.at(-2).messages[0].content).not.toContain("nek grep");
	await nvim.pi("prompt !echo mine | nek write b.txt");
	expect(box.read("b.txt")).toBe("mine\n");

	configure(box, { approval: "edits", editing_enable: false });
	await nvim.pi("reload");
	model.script(bash(patch("a.txt", "two", "no")), "Refused");
	await nvim.say("go");
	await answer("Allow this edit to a.txt", "n");
	await nvim.sees("Refused");
	expect(box.read("a.txt")).toBe("two\n");
});

test("two chats of one host each answer their own nek, and one outlives the other's reload", async () => {
	const { model, box, start } = await world();
	box.write("red.png", Buffer.from(PNG, "base64"));
	const nvim = await start("chat");
	model.script(bash("touch started; until [ -e go ]; do sleep 0.02; done; nek read red.png"));
	await nvim.say("first");
	await expect.poll(() => existsSync(join(box.project, "started"))).toBe(true);
	await nvim.command("tabnew");
	expect(await turn(nvim, model, bash("echo x | nek write b.txt"))).toEqual(["Created b.txt.\n"]);
	expect(model.sent("user")).toEqual(["go"]);
	await nvim.pi("reload");
	box.write("go", "");
	await nvim.settled(3);
	expect(model.sent("user")[0]).toBe("first");
	expect(lastRequest(model)).toContain(`data:image/png;base64,${PNG}`);
});

test("of several running calls, nek is taken for the one whose command fits it", () => {
	const calls = new BashCalls();
	const commands = ["nek patch < fix.diff", "nek grep a", "./fix.sh", "nek grep 'b c' src"];
	for (const command of commands) calls.begin({ id: command, command, ctx: { cwd: "/" } });
	const owners = (...args) => calls.likely("/", args).map(({ id }) => id);
	expect([owners("patch"), owners("write", "x"), owners("grep", "b c", "src")]).toEqual(
		[0, 2, 3].map((index) => [commands[index]]),
	);
});

test("an image job runs in the background, reports back, and ends with its session", async () => {
	const { model, box, start } = await world();
	const provider = await startProviders(box, "openai-codex");
	configure(box, { nek_image: true });
	box.write("red.png", Buffer.from(PNG, "base64"));
	box.write("huge.png", Buffer.alloc(4 * 2 ** 20 + 1));
	const nvim = await start("chat");
	const painting = gate();
	provider.script(painting, gate());
	const bad = ["--out red.png", "--out ../a.png", "--out a.jpg", "--out a.png --from huge.png", "--status image-1"];
	const [refused, started] = await turn(
		nvim,
		model,
		bash(bad.map((args) => `nek image ${args.includes("out") ? "cat " : ""}${args}`).join("; ")),
		bash("nek image 'A cat' --from red.png --out art/cat.png"),
	);
	expect(refused).toMatch(/already exists.*leaves the workspace.*not a .png.*over 4 MiB.*no job/s);
	expect(errorMarks(box)).toEqual([true, false]);
	const [id] = /image-[\w-]+/.exec(started);
	model.script(bash(`nek image --status ${id}; nek image dog --out dog.png`), "Seen");
	painting.open({ data: [{ b64_json: PNG }] });
	await nvim.sees("Seen");
	expect(model.sent("user").at(-1)).toContain("Saved art/cat.png: 2x1 pixels, 70 bytes");
	expect(model.sent("tool").at(-1)).toContain("completed");
	expect(box.read("art/cat.png", "base64")).toBe(PNG);

	await expect.poll(() => provider.requests.length).toBe(2);
	const requests = model.requests.length;
	await nvim.pi("reload");
	await provider.requests[1].closed;
	const [forgotten] = await turn(nvim, model, bash(`nek image --status ${id}`));
	expect([forgotten, model.requests.length]).toEqual([expect.stringContaining("no job"), requests + 2]);

	// Each is told once, whether the turn that it waits behind ends or is stopped.
	const paint = (name) =>
		bash(
			`nek image ${name} --out ${name}.png > id; until nek image --status $(grep -o 'image-[0-9a-f-]*' id) | grep -q completed; do :; done`,
		);
	provider.script({ data: [{ b64_json: PNG }] }, { data: [{ b64_json: PNG }] });
	await turn(nvim, model, paint("hen"));
	model.script(paint("owl"), { text: ["Thinking", gate()] });
	await nvim.say("go");
	await nvim.sees("Thinking");
	await nvim.command("Pi abort");
	await nvim.sees("owl.png: completed");
	model.script("Carrying on");
	await nvim.say("go");
	await nvim.sees("Carrying on");
	expect(
		model
			.sent("user")
			.join()
			.match(/Saved (hen|owl)/g),
	).toEqual(["Saved hen", "Saved owl"]);
});
