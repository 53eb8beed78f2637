// Each tool and command in one session, as a model and a user would run them.
import { setTimeout as delay } from "node:timers/promises";
import { ROOT } from "../../support/sandbox.ts";
import { watchStalls } from "../measure.ts";
import { drive } from "./driver.ts";
import { pathOf, writeSources, writeState } from "./project.ts";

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
	["coms_tasks_create", { ...peer, tasks: [{ subject: "Weigh it", description: "" }] }],
	["push-task", { prompt: "Look again" }],
];

const COMMANDS =
	`status, tree, resume, fork, model, memory, tasks, cron list, async-status, coms window, coms-queue, tools,
	pi-config-settings, rich-questions config, session, name Timed, discard-task, start-branch, cancel, start-fresh, return,
	undo, review-status, approvals, repair, trail courier tariff, trail blast, export ../export.html, review-run,
	dream, compact, reload, clone, new`.split(/,\s+/);
const IN_NEOVIM = ["nvim-changed-files", "review session", "review revert all", "review undo", "review close"];

export const session = (size) => async (rig, subject) => {
	const file = writeState(rig.box, size);
	writeSources(rig.box, size);
	await rig.pi({ cli: ["-e", ROOT] }).say("/coms start --cname peer");
	rig.box.env.PI_DREAM_ENABLE = "true";
	const driver = await drive(rig, subject, file);
	await driver.enter("/dream-auto off");
	await driver.enter("/coms start");
	const slowest = watchStalls(driver.nvim);
	const figures = await driver.tools(tools(size));
	const errors = () => driver.nvim.screen.text.match(/(✗|Error:) .*/g) ?? [];
	for (const command of [...(subject.typed ? IN_NEOVIM : []), ...COMMANDS]) {
		const before = errors();
		if (command === "dream") await rig.script(JSON.stringify({ add: [{ category: "lesson", text: lesson }] }));
		const ms = await driver.enter(`/${command}`);
		const error = errors().find((line) => !before.includes(line));
		figures[error ? `/${command} failed: ${error.trim().slice(0, 50)}` : `/${command}`] = ms;
		// Closes any overlay. Pi's own UI takes two of these within half a second for a command.
		await driver.nvim.keys("<Esc>");
		await delay(200);
	}
	return { ...figures, "Neovim's longest stall": await slowest() };
};
