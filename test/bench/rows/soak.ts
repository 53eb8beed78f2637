import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { bash, commitAll } from "../../support/editing.ts";
import { call } from "../../support/model.ts";
import { cpuSeconds, now, residentMegabytes } from "../measure.ts";
import { warm } from "../subjects.ts";

const TURNS = Number(process.env.PINION_BENCH_TURNS ?? 2000);
const IDLE_SECONDS = 10;

/** Reports the host's heap after a collection, and what keeps it busy. */
const PROBE = `import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { readdirSync, writeFileSync } from "node:fs";
setFlagsFromString("--expose-gc");
export default (pi) => pi.registerCommand("probe", { handler() {
	runInNewContext("gc")();
	writeFileSync("../probe.json", JSON.stringify({ pid: process.pid, heap: process.memoryUsage().heapUsed / 2 ** 20, files: readdirSync("/dev/fd").length }));
} });`;

function repliesFor(turn) {
	if (turn % 50 === 0) return [call("subagent", { agent: "worker", task: "Answer", estimatedSeconds: 1 }), "Answered"];
	if (turn % 10 === 0) return [bash(`echo ${turn} >> log.txt`)];
	return [turn % 2 ? call("read", { path: "a.txt" }) : call("write", { path: "a.txt", content: `${turn}\n` })];
}

async function measure(rig, subject) {
	const { box } = rig;
	box.write(`${box.agentDir}/extensions/probe.ts`, PROBE);
	box.write("a.txt", "");
	commitAll(box);
	const nvim = await warm(rig, subject);
	await nvim.lua(
		'_G.settled = 0; vim.api.nvim_create_autocmd("User", { pattern = "PinionSettled", callback = function() settled = settled + 1 end })',
	);
	async function say(text, ...replies) {
		const requests = await rig.scriptAll(...replies);
		const before = await nvim.lua("return settled");
		await nvim.lua('require("pinion").prompt(...)', text);
		await Promise.all(requests);
		while ((await nvim.lua("return settled")) === before) await delay(5);
	}
	async function probe() {
		await say("/probe");
		const { pid, heap, files } = JSON.parse(box.read("../probe.json"));
		const parents = execFileSync("ps", ["-A", "-o", "ppid="], { encoding: "utf8" }).split(/\s+/);
		const session = statSync(await nvim.lua('return require("pinion").status().file')).size / 2 ** 20;
		const lua = await nvim.lua('collectgarbage(); return collectgarbage("count") / 1024');
		return { heap, files, lua, session, processes: parents.filter((parent) => parent === String(pid)).length };
	}
	const took = [];
	async function turnsUpTo(last) {
		while (took.length < last) {
			const start = now();
			await say(`Turn ${took.length + 1}`, ...repliesFor(took.length + 1), "Done.");
			took.push(now() - start);
		}
		return probe();
	}
	await say("begin", call("tool_search", { query: "subagent cron_manage" }), "ok");
	await say("schedule", call("cron_manage", { action: "add", task: "/status", cron: "0 9 1 1 *" }), "ok");
	const early = await turnsUpTo(100);
	await delay(IDLE_SECONDS * 1000);
	const busy = cpuSeconds(nvim.pid);
	await delay(IDLE_SECONDS * 1000);
	const idle = cpuSeconds(nvim.pid) - busy;
	await say("schedule", call("cron_manage", { action: "add", task: "/status", interval_seconds: 10 }), "ok");
	const halfway = await turnsUpTo(50 + TURNS / 2);
	const late = await turnsUpTo(TURNS);
	const working = residentMegabytes(nvim.pid);
	await delay(3000);
	const grown = (key) => late[key] - early[key];
	const mean = (values) => values.reduce((total, value) => total + value) / values.length;
	return {
		"ms a turn, early": mean(took.slice(0, 100)),
		"ms a turn, late": mean(took.slice(-100)),
		"MB more session": grown("session"),
		"MB more host heap": grown("heap"),
		"of that, second half": late.heap - halfway.heap,
		"MB more Lua heap": grown("lua"),
		"MB resident, working": working,
		"MB resident, at rest": residentMegabytes(nvim.pid),
		"more open files": grown("files"),
		"more processes": grown("processes"),
		"% CPU when idle": (idle / IDLE_SECONDS) * 100,
	};
}

export const soak = [
	{
		rows: ["soak"],
		title: `${TURNS} turns with tools, subagents and a cron; growth from turn 100`,
		subjects: ["pinion"],
		runs: 1,
		minutes: 20,
		measure,
	},
];
