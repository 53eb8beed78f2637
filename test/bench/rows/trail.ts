// PINION_BENCH_REPOSITORY names a real repository to copy and measure. Without it, a million lines are generated.
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { rgPath } from "@vscode/ripgrep";
import { call } from "../../support/model.ts";
import { now, residentMegabytes } from "../measure.ts";

const [FILES, FUNCTIONS] = [2500, 50];
const WORDS = "parse retry socket header cache token stream timeout buffer route queue cookie schema index".split(" ");
const QUESTION = "how is a request retried after a socket timeout";
const KEYWORDS = ["request", "retr", "socket", "timeout"];
const CHANGED = "changed.ts";

function generate(box) {
	const name = (file, n) => `${WORDS[(file + n) % 14]}_${WORDS[(file * 3 + n * 5) % 14]}_${file}_${n}`;
	for (let file = 0; file < FILES; file++) {
		const other = (file * 7 + 1) % FILES;
		const functions = Array.from(
			{ length: FUNCTIONS },
			(_, n) => `/** Handles the ${WORDS[(file * n) % 14]} of a request. */
export function ${name(file, n)}(input: string, limit: number): number {
	const total = ${name(other, 0)}(input.trim(), limit - 1);
	if (total > limit) {
		return Math.min(total, ${n});
	}
	return total;
}`,
		);
		const head = `import { ${name(other, 0)} } from "../part${other % 50}/file${other}.ts";`;
		box.write(`src/part${file % 50}/file${file}.ts`, [head, ...functions].join("\n"));
	}
}

/** Times each tool call from inside Pi. */
const TIMER = `export default (pi) => {
	const took = [];
	let start;
	pi.on("tool_execution_start", () => void (start = performance.now()));
	pi.on("tool_execution_end", () => void took.push(performance.now() - start));
	pi.on("agent_settled", (_event, ctx) => ctx.ui.setStatus("took", "took " + took.map((ms) => ms.toFixed(1)).join() + " ms"));
};`;

async function measure(rig, subject) {
	const { box } = rig;
	const repository = process.env.PINION_BENCH_REPOSITORY;
	if (repository) cpSync(repository, box.project, { recursive: true, filter: (path) => !path.endsWith("/.git") });
	else generate(box);
	const text = "export function first() {}\n".repeat(300);
	box.write(CHANGED, text);
	box.git("init");
	if (subject.program) {
		const start = now();
		execFileSync(rgPath, ["--count", "--ignore-case", ...KEYWORDS.flatMap((word) => ["-e", word]), box.project]);
		return { "ms a query": now() - start };
	}

	box.write(`${box.agentDir}/extensions/timer.ts`, TIMER);
	// The journal's first snapshot would be counted as the map's time and memory.
	box.write(`${box.home}/.pi/pi-config-settings.json`, { editing_enable: false });
	const nvim = await rig.neovim(subject);
	await nvim.command("Pi");
	await delay(2000);
	const idle = residentMegabytes(nvim.pid);
	const start = now();
	await nvim.command(`Pi trail ${QUESTION}`);
	let peak = 0;
	const isDone = 'return #vim.fn.getqflist() > 0 and not require("pinion").status().busy';
	while (!(await nvim.lua(isDone)) || nvim.screen.text.includes("indexing")) {
		peak = Math.max(peak, residentMegabytes(nvim.pid));
		await delay(200);
	}
	const built = now() - start;
	await delay(500);
	const kept = residentMegabytes(nvim.pid);

	const ask = call("trail_find_code", { query: QUESTION });
	const change = (n) => call("write", { path: CHANGED, content: `${text}function added${n}() {}\n` });
	await rig.scriptAll(ask, change(1), ask, change(2), ask, ask, "Finished");
	await nvim.command("Pi prompt go");
	while (!/took [\d.,]+ ms/.test(nvim.screen.text)) await delay(100);
	const [swept, , , , changed, query] = /took ([\d.,]+) ms/.exec(nvim.screen.text)[1].split(",").map(Number);
	return {
		"ms a query": query,
		"ms with a change": changed,
		"ms with a sweep": swept,
		"ms first index": built,
		"MB added at peak": peak - idle,
		"MB added after": kept - idle,
	};
}

const only = (keep) => async (rig, subject) =>
	Object.fromEntries(Object.entries(await measure(rig, subject)).filter(([label]) => keep(label === "ms a query")));

export const trail = [
	{ rows: [13], title: "build and update the code map", subjects: ["pinion"], measure: only((isQuery) => !isQuery) },
	{ rows: [13], title: "ask the code map", subjects: ["pinion", "ripgrep"], measure: only((isQuery) => isQuery) },
];
