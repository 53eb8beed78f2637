// Each tool and command in one session, as a model and a user would run them.
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { call } from "../../support/model.ts";
import { ROOT } from "../../support/sandbox.ts";
import { cpuSeconds, now, visible, watchStalls } from "../measure.ts";
import { LAST_MESSAGE, pathOf, writeSources, writeState } from "./project.ts";

/** Declares every tool, and at the end of each turn writes down how long its tool took. */
const TIMER = `import { writeFileSync } from "node:fs";
export default (pi) => {
	let start, took;
	pi.on("before_agent_start", () => pi.setActiveTools(pi.getAllTools().map(({ name }) => name)));
	pi.on("tool_execution_start", () => void (start = performance.now()));
	pi.on("tool_execution_end", ({ isError, result }) => void (took = { ms: performance.now() - start, error: isError && result }));
	pi.on("agent_settled", () => {
		if (took) writeFileSync(process.env.HOME + "/took" + process.env.TOOL++, JSON.stringify(took));
		took = undefined;
	});
};`;

const peer = { target: "peer" };
const lesson = "Weigh each parcel twice";
const tools = ({ files, changed }) => [
	["trail_refresh"],
	["trail_find_code", { query: "where is a refund priced by weight" }],
	["trail_find_all", { pattern: "price1\\d*_3" }],
	["trail_file_api", { path: "long.ts" }],
	["trail_trace_calls", { symbol: "price0_0", depth: 3 }],
	["trail_repo_map"],
	["read", { path: "long.ts", offset: 50 }],
	["edit", { path: "long.ts", edits: [{ oldText: "return 20 + 1", newText: "return 21" }] }],
	["write", { path: "new.ts", content: "export const answer = 42;\n" }],
	[
		"bash",
		{
			command: `perl -pi -e s/before/after/ ${Array.from({ length: changed }, (_, n) => pathOf(files - 1 - n)).join(" ")}`,
		},
	],
	["trail_blast_radius"],
	["TaskCreate", { subject: "One more", description: "" }],
	["TaskBulkCreate", { tasks: Array(10).fill({ subject: "Another", description: "" }) }],
	["TaskUpdate", { taskId: "1", status: "completed" }],
	["TaskBulkUpdate", { updates: ["2", "3"].map((taskId) => ({ taskId, status: "completed" })) }],
	["TaskGet", { taskId: "4" }],
	["TaskList"],
	["TaskBulkDelete", { taskIds: ["2", "3"] }],
	["memory_add", { text: lesson, category: "lesson" }],
	["memory_search", { query: "crash in the export worker" }],
	["memory_reinforce", { entryText: lesson }],
	["memory_topics"],
	["memory_reflect", { query: "What happened to billing?" }],
	["memory_consolidate"],
	["memory_edit", { op: "update", text: lesson, newText: `${lesson} a day` }],
	["memory_remove", { text: `${lesson} a day` }],
	["session_search", { query: "courier late" }],
	["cron_manage", { action: "add", task: "Report", cron: "0 9 1 1 *", persist: true }],
	["list_models"],
	["subagent", { agent: "worker", task: "Answer", estimatedSeconds: 1 }],
	["review_status"],
	["coms_list"],
	["coms_task_list", peer],
	["coms_task_get", { ...peer, task_id: "4" }],
	["coms_queue_inspect", peer],
	["coms_send", { ...peer, prompt: "Hello" }],
	["push-task", { prompt: "Look again" }],
];

const COMMANDS =
	`status, tree, resume, fork, model, memory, tasks, cron list, async-status, coms window, coms-queue, tools,
	pi-config-settings, rich-questions config, session, name Timed, discard-task, start-branch, cancel, start-fresh, return,
	undo, review-status, approvals, repair, trail courier tariff, trail blast, export ../export.html, review-run,
	reload, clone, new`.split(/,\s+/);
const IN_NEOVIM = ["nvim-changed-files", "review session", "review revert all", "review undo", "review close"];

/** Waits until no process below Neovim uses the CPU. */
async function quiet(nvim) {
	for (let before = -1, used = 0; used - before > 0.025; used = cpuSeconds(nvim.pid)) {
		before = used;
		await delay(200);
	}
}

export const session = (size) => async (rig, subject) => {
	const { box } = rig;
	const file = writeState(box, size);
	writeSources(box, size);
	await rig.pi({ cli: ["-e", ROOT] }).say("/coms start --cname peer");
	box.write(`${box.agentDir}/extensions/timer.ts`, TIMER);
	box.env.TOOL = "0";
	const nvim = await rig.neovim(subject);
	await nvim.keys(subject.resume(file));
	await visible(nvim, LAST_MESSAGE);
	const typed = (text) =>
		subject.typed ? `<C-\\><C-n>:Pi ${text.startsWith("/") ? text.slice(1) : `prompt ${text}`}` : `<C-u>${text}`;

	/** From Enter to the last screen that it causes. */
	async function enter(text) {
		await nvim.keys(typed(text));
		await quiet(nvim);
		let last = Number.NaN;
		nvim.screen.onFlush = () => {
			last = now();
		};
		const start = now();
		await nvim.keys("<CR>");
		await quiet(nvim);
		return last - start;
	}

	await enter("/coms start");
	const slowest = watchStalls(nvim);
	const figures = {};
	for (const [index, [name, args]] of tools(size).entries()) {
		await rig.script(call(name, args));
		await nvim.keys(`${typed("go")}<CR>`);
		while (!existsSync(`${box.home}/took${index}`)) await delay(20);
		await quiet(nvim);
		const { ms, error } = JSON.parse(box.read(`${box.home}/took${index}`));
		if (error) throw new Error(`${name}: ${JSON.stringify(error)}`);
		figures[name] = ms;
	}
	for (const command of [...(subject.typed ? IN_NEOVIM : []), ...COMMANDS]) {
		figures[`/${command}`] = await enter(`/${command}`);
		// Closes any overlay. Pi's own UI takes two of these within half a second for a command.
		await nvim.keys("<Esc>");
		await delay(200);
	}
	return { ...figures, "Neovim's longest stall": await slowest() };
};
