import { readdirSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { bash, commitAll, edit } from "../../support/editing.ts";
import { call } from "../../support/model.ts";
import { cpuSeconds, family, now, residentMegabytes } from "../measure.ts";
import { filler } from "../memory/entries.ts";
import { warm } from "../subjects.ts";

const TURNS = Number(process.env.PINION_BENCH_TURNS ?? 2000);
/** Longer than the code map's indexer lingers. */
const REST_MS = 35_000;
const IDLE_MS = 20_000;

/** Reports the host's memory after a collection, and its handles. */
const PROBE = `import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { writeFileSync } from "node:fs";
setFlagsFromString("--expose-gc");
export default (pi) => pi.registerCommand("probe", { handler() {
	runInNewContext("gc")();
	const { heapUsed, external } = process.memoryUsage();
	const handles = process.report.getReport().libuv.length;
	writeFileSync("../probe.json", JSON.stringify({ heap: (heapUsed + external) / 2 ** 20, handles }));
} });`;

const IN_NEOVIM = `collectgarbage()
local handles = 0
vim.uv.walk(function() handles = handles + 1 end)
return { collectgarbage("count") / 1024, handles, #vim.api.nvim_list_bufs(), #vim.api.nvim_get_autocmds({}) }`;

function repliesFor(turn) {
	const read = call("read", { path: "open.ts" });
	if (turn % 50 === 0)
		return [call("subagent", { agent: "worker", task: "Answer", estimatedSeconds: 1 }), read, "Read"];
	if (turn % 50 === 5) return [call("trail_find_code", { query: "export worker" })];
	if (turn % 50 === 15) return [bash("nek grep export src")];
	if (turn % 10 === 0) return [bash(`echo ${turn} >> log.txt`)];
	if (turn % 10 === 1) return [edit("open.ts", `count = ${Math.max(turn - 10, 0)};`, `count = ${turn};`)];
	return [turn % 2 ? read : call("write", { path: "a.txt", content: `${turn}\n` })];
}

function writeProject(box) {
	box.write(`${box.agentDir}/extensions/probe.ts`, PROBE);
	for (let n = 0; n < 100; n++) box.write(`src/${n}.ts`, `export function exportWorker${n}() {}\n`);
	box.write("open.ts", "export const count = 0;\n");
	box.write(".pi/memory/topics/completions.md", filler(200));
	commitAll(box);
}

/** What could grow, in Neovim and in every process below it. */
async function usage(box, nvim) {
	const { heap, handles } = JSON.parse(box.read("../probe.json"));
	const [lua, neovimHandles, buffers, autocommands] = await nvim.lua(IN_NEOVIM);
	const session = box.read(await nvim.lua('return require("pinion").status().file'));
	if (session.includes('"isError":true')) throw new Error("A tool has failed");
	const processes = family(nvim.pid);
	return {
		"MB of session": Buffer.byteLength(session) / 2 ** 20,
		"MB of host heap": heap,
		"MB of Neovim": processes[0].rss / 1024,
		"MB of Lua heap": lua,
		"MB resident at rest": residentMegabytes(nvim.pid),
		processes: processes.length,
		"open files": processes.flatMap(({ pid }) => (process.platform === "linux" ? readdirSync(`/proc/${pid}/fd`) : []))
			.length,
		"handles in the host": handles,
		"handles in Neovim": neovimHandles,
		"buffers and autocommands": buffers + autocommands,
		"cron runs": session.split('"text":"UNSCRIPTED done"').length - 1,
	};
}

async function measure(rig, subject) {
	const { box } = rig;
	writeProject(box);
	const nvim = await warm(rig, subject);
	await nvim.command("stopinsert | wincmd t | edit open.ts");
	await nvim.lua(
		'_G.settled = 0; vim.api.nvim_create_autocmd("User", { pattern = "PinionSettled", callback = function() settled = settled + 1 end })',
	);
	async function say(text, ...replies) {
		const requests = await rig.scriptAll(...replies);
		const before = await nvim.lua("return settled");
		await nvim.lua('require("pinion").prompt(...)', text);
		await Promise.all(requests);
		while (await nvim.lua('return settled == ... or require("pinion").status().busy', before)) await delay(5);
	}
	const took = [];
	let peak = 0;
	/** Takes turns beside a cron job that starts a worker, then removes the job and rests. */
	async function turnsUpTo(last) {
		await say(
			"schedule",
			call("cron_manage", { action: "add", description: "Report", task: "UNSCRIPTED", interval_seconds: 10 }),
			"ok",
		);
		while (took.length < last) {
			const start = now();
			await say(`Look at the export worker, part ${took.length + 1}`, ...repliesFor(took.length + 1), "Done.");
			took.push(now() - start);
			if (took.length % 20 === 0) peak = Math.max(peak, residentMegabytes(nvim.pid));
		}
		await delay(11_000);
		const session = box.read(await nvim.lua('return require("pinion").status().file'));
		await say(`/cron remove ${[...session.matchAll(/Scheduled (\w+)/g)].at(-1)[1]}`);
		await delay(REST_MS);
		const busy = cpuSeconds(nvim.pid);
		await delay(IDLE_MS);
		const idle = ((cpuSeconds(nvim.pid) - busy) / (IDLE_MS / 1000)) * 100;
		await say("/probe");
		return { ...(await usage(box, nvim)), "% CPU when idle": idle };
	}
	await say("begin", call("tool_search", { query: "subagent cron_manage trail_find_code" }), "ok");
	await say("schedule", call("cron_manage", { action: "add", task: "/status", cron: "0 9 1 1 *" }), "ok");
	const readings = new Map();
	for (const turn of [100, 50 + TURNS / 2, TURNS]) readings.set(turn, await turnsUpTo(turn));
	const mean = (values) => values.reduce((total, value) => total + value) / values.length;
	const byLabel = (label) => [...readings].map(([turn, reading]) => [`${label}, turn ${turn}`, reading[label]]);
	return {
		...Object.fromEntries(Object.keys(readings.get(TURNS)).flatMap(byLabel)),
		"MB resident at peak": peak,
		"ms a turn, early": mean(took.slice(0, 100)),
		"ms a turn, late": mean(took.slice(-100)),
	};
}

export const soak = [
	{
		rows: ["soak"],
		title: `${TURNS} turns with tools, subagents and a cron`,
		subjects: ["pinion"],
		runs: 1,
		minutes: 20,
		measure,
	},
];
