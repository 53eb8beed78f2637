import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { rgPath } from "@vscode/ripgrep";
import { answer, calls, result, store, user } from "../../features/stored.ts";
import { call } from "../../support/model.ts";
import { now, visible } from "../measure.ts";
import { storeSession } from "../samples.ts";

const MARKER = "LASTMESSAGE";
const QUERY = "topic77 parser";

/** From Enter on `/tree` to the first screen of it, and from the five keys of a search to its one row. */
const tree = (entries) => async (rig, subject) => {
	const file = storeSession(rig.box, entries, MARKER);
	const nvim = await rig.neovim(subject);
	await nvim.keys(subject.resume(file));
	await visible(nvim, MARKER);
	await delay(3000);
	async function open() {
		await nvim.keys(subject.typed ? ":Pi tree" : "/tree");
		await delay(1000);
		const start = now();
		await nvim.keys("<CR>");
		return (await visible(nvim, "Type to search")) - start;
	}
	const first = await open();
	await delay(500);
	await nvim.keys("<Esc>");
	await delay(500);
	const again = await open();
	await delay(500);
	const typed = now();
	await nvim.keys("1234:");
	const searched = (await visible(nvim, "Question 1234:")) - typed;
	return { "ms to open": first, "ms to open again": again, "ms to search": searched };
};

/** Sessions of 25 turns and about 100 KB, most of it tool output. Gives one of their files. */
function storeMany(box, count) {
	const words = (seed, length) => Array.from({ length }, (_, n) => `word${(seed * 31 + n * n) % 5000}`).join(" ");
	const turn = (session, n) => [
		user(`How does the parser handle topic${(session + n * 40) % 2000}? ${words(session + n, 10)}`),
		calls([`c${n}`]),
		result(`c${n}`, words(n, 250)),
		answer(words(session * n, 60)),
	];
	const turns = (session) => Array.from({ length: 25 }, (_, n) => turn(session, n)).flat();
	return Array.from({ length: count }, (_, session) => store(box, `s${session}`, turns(session)))[0];
}

/** Times the tool from inside Pi, from its start to its end. */
const TIMER = `export default (pi) => {
	let start;
	pi.on("tool_execution_start", () => void (start = performance.now()));
	pi.on("tool_execution_end", (_event, ctx) => ctx.ui.setStatus("took", "took " + (performance.now() - start) + " ms"));
};`;

async function timeTool(rig, nvim, name, args, pause, expects) {
	const requests = await rig.scriptAll(call(name, args), { text: "ok", expects });
	await nvim.command("Pi prompt go");
	await Promise.all(requests);
	await delay(pause);
	while (await nvim.lua('return require("pinion").status().busy')) await delay(200);
	return Number(/took ([\d.]+) ms/.exec(nvim.screen.text)[1]);
}

const search = (sessions) => async (rig, subject) => {
	const folder = storeMany(rig.box, sessions).replace(/[^/]*$/, "");
	if (subject.program) {
		const scan = () => {
			const start = now();
			execFileSync(rgPath, ["--count", "--ignore-case", ...QUERY.split(" ").flatMap((word) => ["-e", word]), folder]);
			return now() - start;
		};
		return { "ms first search": scan(), "ms later search": scan() };
	}
	if (subject.reads) {
		const start = now();
		for (const name of readdirSync(folder)) readFileSync(folder + name);
		return { "ms first search": now() - start };
	}
	rig.box.write(`${rig.box.agentDir}/extensions/timer.ts`, TIMER);
	const nvim = await rig.neovim(subject);
	await timeTool(rig, nvim, "tool_search", { query: "session_search" }, 3000);
	const time = () => timeTool(rig, nvim, "session_search", { query: QUERY }, 1000, "handle topic77");
	return { "ms first search": await time(), "ms later search": await time() };
};

export const trees = [
	{ rows: [11], title: "/tree on 10,000 entries", subjects: ["pinion", "Pi's TUI"], measure: tree(10_000) },
	{
		rows: [11],
		title: "search 1,000 sessions",
		subjects: ["pinion", "ripgrep", "only reading them"],
		measure: search(1000),
	},
];
