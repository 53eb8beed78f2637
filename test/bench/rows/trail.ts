// PINION_BENCH_REPOSITORY names a real repository to copy and measure. Without it, a million lines are generated.
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { rgPath } from "@vscode/ripgrep";
import { call } from "../../support/model.ts";
import { median, now, residentMegabytes } from "../measure.ts";

const REPOSITORY = process.env.PINION_BENCH_REPOSITORY;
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

/** Times each tool call from inside Pi. Just before a call with a `limit`, it changes a file behind Pi's back. */
const TIMER = `import { appendFileSync } from "node:fs";
export default (pi) => {
	const took = [];
	let start;
	pi.on("tool_execution_start", ({ args }) => {
		if (args.limit) appendFileSync("${CHANGED}", "function quokka" + took.length + "() {}\\n");
		start = performance.now();
	});
	pi.on("tool_execution_end", () => void took.push(performance.now() - start));
	pi.on("agent_settled", (_event, ctx) => ctx.ui.setStatus("took", "took " + took.map((ms) => ms.toFixed(1)).join() + " ms"));
};`;

/** Asks aider's library for its map, in Python. A stand-in counts tokens, so that it needs no model and no network. */
const ASK_AIDER = `
import json, os, subprocess, sys, time, types, psutil, resource
from aider.io import InputOutput
from aider.repomap import RepoMap
listed = subprocess.check_output(["git", "ls-files", "-zo", "--exclude-standard"], text=True)
files = [os.path.abspath(path) for path in listed.split("\\0") if path]
model = types.SimpleNamespace(token_count=lambda text: len(text) // 4)
megabytes = lambda: psutil.Process().memory_info().rss / 2**20
idle = megabytes()
mapper = RepoMap(root=os.getcwd(), main_model=model, io=InputOutput(pretty=False, fancy_input=False))
def ask(change=""):
    with open("${CHANGED}", "a") as file: file.write(change)
    start = time.perf_counter()
    assert mapper.get_repo_map([], files, force_refresh=True)
    return (time.perf_counter() - start) * 1000
built = ask()
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
kept = megabytes()
print(json.dumps([ask("function one() {}\\n"), ask("function two() {}\\n"), built, peak - idle, kept - idle]))`;

const labelled = ([first, later, built, peak, kept]) => ({
	"ms first change": first,
	"ms with a change": later,
	"ms first index": built,
	"MB added at peak": peak,
	"MB added after": kept,
});

async function measure(rig, subject) {
	const { box } = rig;
	if (REPOSITORY) cpSync(REPOSITORY, box.project, { recursive: true, filter: (path) => !path.endsWith("/.git") });
	else generate(box);
	box.write(CHANGED, "export function first() {}\n".repeat(300));
	box.git("init");
	if (subject.virtualenv) {
		const options = { cwd: box.project, env: box.env, encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] };
		const printed = execFileSync(`${subject.virtualenv}/bin/python`, ["-I", "-c", ASK_AIDER], options);
		return labelled(JSON.parse(printed.trim().split("\n").at(-1)));
	}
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
	const change = call("trail_find_code", { query: "quokka", limit: 8 });
	// The first change starts the indexer's process. The last question follows a shell command, which may change anything.
	const checked = [change, change, change, call("bash", { command: "true" })].map((reply, n) => ({
		...reply,
		expects: `quokka${n}`,
	}));
	const requests = await rig.scriptAll(change, ...checked, ask, { text: "Finished", expects: "imeout" });
	await nvim.command("Pi prompt go");
	await Promise.all(requests);
	while (!/took [\d.,]+ ms/.test(nvim.screen.text)) await delay(100);
	const took = /took ([\d.,]+) ms/.exec(nvim.screen.text)[1].split(",").map(Number);
	const figures = [took[0], median(took.slice(1, 4)), built, peak - idle, kept - idle];
	return { "ms a query": took.at(-1), ...labelled(figures), "MB at peak, with Neovim": peak };
}

export const trail = [
	{
		rows: [13],
		title: `build, update and ask the code map of ${REPOSITORY ?? "generated code"}`,
		subjects: ["pinion", "aider", "ripgrep"],
		runs: 3,
		measure,
	},
];
