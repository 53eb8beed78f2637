import { mkdirSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { runProgram } from "../../node/features/cli-providers/program.ts";
import { call } from "../support/model.ts";
import { world } from "../support/world.ts";
import { rpc } from "./drive.ts";

test("arguments and files past their limits are refused by name, and the session goes on", async () => {
	const { box, model } = await world();
	const long = (length) => "x".repeat(length + 1);
	truncateSync(box.write(".pi/agents/huge.md", ""), 2 ** 20 + 1);
	mkdirSync(`${box.project}/.pi/cron/crons.json`, { recursive: true });
	const job = { action: "add", task: "Look", interval_seconds: 1000 };
	const refusals = [
		["TaskCreate", { subject: "A", description: long(20_000) }, "description has at most 20,000"],
		["memory_add", { category: "done", text: "A", derivedFrom: long(20_000) }, "at most 20,000"],
		["session_search", { query: long(2000) }, "at most 2,000"],
		["subagent", { agent: "huge", task: "A", async: true }, "it is over 1 MB"],
		["cron_manage", { ...job, task: long(100_000) }, "at most 100,000"],
		["cron_manage", { ...job, at_hour: 9 }, "only one of"],
		["cron_manage", { ...job, persist: true }, "not a plain file"],
	];
	model.script(call("tool_search", { query: "session_search subagent cron_manage" }), {
		calls: refusals.map(([name, args]) => ({ name, args })),
	});
	const pi = rpc(box);
	await pi.say("go");
	expect(model.sent("tool").slice(1)).toEqual(refusals.map(([, , words]) => expect.stringContaining(words)));
	await pi.say(`/coms start --purpose ${long(2000)}`);
	expect(pi.notices().at(-1)).toBe("A purpose has at most 2,000 characters.");
});

test("a program that prints without end is stopped", async () => {
	const code = 'const part = "x".repeat(2 ** 20); (function more() { process.stdout.write(part, more); })();';
	const run = { cwd: import.meta.dirname, input: "", onLine() {} };
	expect(await runProgram(process.execPath, ["-e", code], run)).toMatch("a line of over 64 MB");
});
