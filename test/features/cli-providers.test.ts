import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { runs } from "../support/processes.ts";
import { world } from "../support/world.ts";

/** A stand-in that notes how it was called, and does what the next entry of `next.json` says. */
const STAND_IN = `#!/usr/bin/env node
const fs = require("node:fs");
const at = (name) => __dirname + "/" + name;
const input = fs.readFileSync(0, "utf8");
const args = process.argv.slice(2);
if (args.includes("--list-models")) return console.log("Available models\\n\\n\\x1b[1mauto\\x1b[0m - Auto (default)\\nbig-1 - Big One");
if (input.includes("control_request")) return console.log(JSON.stringify({ type: "control_response", response: { response: { models: [{ value: "opus", displayName: "Opus" }] } } }));
fs.appendFileSync(at("calls"), JSON.stringify({ args, input, nested: process.env.CLAUDECODE }) + "\\n");
const [step, ...rest] = JSON.parse(fs.readFileSync(at("next.json"), "utf8"));
fs.writeFileSync(at("next.json"), JSON.stringify(rest));
console.log("A notice that is not JSON");
for (const line of step.lines ?? []) console.log(JSON.stringify(line));
if (step.run) require("node:child_process").execSync(step.run);
if (step.stderr) console.error(step.stderr);
process.exitCode = step.status ?? 0;`;

const delta = (fields, more) => ({
	type: "stream_event",
	event: { type: "content_block_delta", delta: fields },
	session_id: "s1",
	...more,
});
const claudeSays = (text) => [
	delta({ text }),
	{
		type: "result",
		is_error: false,
		session_id: "s1",
		total_cost_usd: 0.25,
		usage: { input_tokens: 7, output_tokens: 3 },
	},
];

async function scene(settings) {
	const { box, neovim } = await world({
		settings: { defaultProvider: "cli-claude", defaultModel: "claude:default", retry: { enabled: false } },
	});
	for (const name of ["claude", "agent", "gemini"]) chmodSync(box.write(`../bin/${name}`, STAND_IN), 0o755);
	box.write(`${box.home}/.pi/pi-config-settings.json`, { cli_agents: "Claude, cursor,gemini", ...settings });
	const nvim = await neovim({ env: { PATH: `${box.base}/bin:${box.env.PATH}`, CLAUDECODE: "1" } });
	const script = (...steps) => box.write("../bin/next.json", steps);
	const calls = () => box.read("../bin/calls").trim().split("\n").map(JSON.parse);
	return { box, nvim, script, calls };
}

test("claude streams, resumes, starts afresh when it must, and keeps its own permission checks", async () => {
	const { box, nvim, script, calls } = await scene();
	box.write(".pi/pi-config-settings.json", { cli_skip_permissions: true });
	box.write("a.txt", "old\n");
	await nvim.command("edit a.txt");
	const tool = {
		type: "assistant",
		message: { content: [{ type: "tool_use", name: "Bash", input: { command: "sed it" } }] },
	};
	const lines = [
		delta({ thinking: "Hmm" }),
		tool,
		delta({ text: "ha " }),
		delta({ text: "inner" }, { parent_tool_use_id: "t" }),
		...claudeSays("ha "),
	];
	script(
		{ lines, run: "echo new >a.txt" },
		{ lines: claudeSays("Second") },
		{ status: 1, stderr: "No conversation found" },
		{ lines: claudeSays("Third") },
		{ lines: claudeSays("Again") },
	);
	await nvim.pi("prompt one");
	expect(await nvim.textOf("pinion-chat")).toMatch(/Hmm\n→ Bash sed it\n\nha ha \n[\s\S]*Changed 1 file/);
	expect(await nvim.lua("return vim.fn.getline(1)")).toBe("new");
	await nvim.sees("$0.25");
	for (const command of ["prompt two", "prompt three", "undo", "prompt four"]) await nvim.pi(command);
	// The second answer added nothing to its session's total.
	await nvim.sees("$0.75");
	const [first, second, lost, retried, undone] = calls();
	expect(first).toEqual({
		args: ["-p", "--verbose", "--output-format", "stream-json", "--include-partial-messages"],
		input: expect.stringMatching(/^<context>[\s\S]*\n\none$/),
	});
	expect([second.input, second.args.at(-1), lost.args.at(-1)]).toEqual(["two", "--resume=s1", "--resume=s1"]);
	expect(retried.input).toMatch(/so far[\s\S]*Second[\s\S]*three$/);
	expect([retried.args, undone.args]).toEqual([first.args, first.args]);
	expect(undone.input).not.toContain("Third");

	script(
		{ lines: [delta({ text: "Some text" })], status: 3, stderr: "Out of credit" },
		{ run: "echo $$ >tmp; mv tmp pid; sleep 600" },
	);
	await nvim.pi("prompt five");
	await nvim.sees("The request failed: Out of credit");
	await nvim.command("Pi prompt six");
	await expect.poll(() => existsSync(`${box.project}/pid`)).toBe(true);
	await nvim.command("Pi abort");
	await nvim.sees("Stopped.");
	await expect.poll(() => runs(Number(box.read("pid")))).toBe(false);
});

test("cursor and gemini are read without repeats, and their models can be fetched again", async () => {
	const { nvim, script, calls } = await scene({ cli_skip_permissions: true });
	await nvim.pi("external-ai-models-refresh");
	await nvim.sees(/claude: 2 models[\s\S]*cursor: 3 models[\s\S]*gemini: 5 models/);
	const said = (text, more) => ({ type: "assistant", message: { content: [{ type: "text", text }] }, ...more });
	const piece = said("la", { timestamp_ms: 1 });
	const call = { type: "tool_call", subtype: "started", tool_call: { readToolCall: { args: { path: "a.txt" } } } };
	const message = (role, content) => ({ type: "message", role, content });
	script(
		{
			lines: [
				piece,
				piece,
				said("lala", { timestamp_ms: 2, model_call_id: "m" }),
				call,
				said("lala"),
				{ type: "result", is_error: false },
			],
		},
		{
			lines: [
				message("user", "echoed"),
				message("assistant", "From Gemini"),
				{ type: "result", status: "success", stats: { input_tokens: 9, cached: 4, output_tokens: 2 } },
			],
		},
		{ lines: [{ type: "result", status: "error", error: { message: "Bad key" } }], status: 1 },
	);
	for (const command of [
		"model cursor:big-1",
		"prompt one",
		"model gemini:flash",
		"prompt two",
		"prompt three",
		"session",
	])
		await nvim.pi(command);
	const text = await nvim.textOf("pinion-chat");
	expect(text).toMatch(
		/one\n\nlala\n\n.*\n→ read a.txt\n[\s\S]*two\n\nFrom Gemini\n[\s\S]*failed: Bad key[\s\S]*5 in, 2 out, 4 from cache/,
	);
	expect(
		calls()
			.map(({ args }) => args.slice(-3).join(" "))
			.slice(0, 2),
	).toEqual(["--trust --force --model=big-1", "--skip-trust --approval-mode=yolo --model=flash"]);
});
