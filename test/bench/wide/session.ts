// Each tool and command in one session, as a model and a user would run them.
import { stopServer } from "../../support/browser.ts";
import { watchStalls } from "../measure.ts";
import { commands, leaving } from "./commands.ts";
import { coms, startPeer } from "./coms.ts";
import { drive } from "./driver.ts";
import { startGemini } from "./gemini.ts";
import { overlays } from "./overlays.ts";
import { replacing, writeSources, writeState } from "./project.ts";
import { questions } from "./questions.ts";

const lesson = "Weigh each parcel twice";
const job = { agent: "worker", task: "Answer" };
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
	["bash", { command: replacing("before", "after", files, changed) }],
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
	["cron_manage list", { action: "list" }],
	["cron_manage remove", { action: "remove", id: "job0" }],
	["list_models"],
	["subagent", { ...job, estimatedSeconds: 1 }],
	["subagent tasks", { tasks: Array(4).fill({ ...job, estimatedSeconds: 1 }) }],
	["subagent chain", { chain: Array(4).fill({ ...job, estimatedSeconds: 1 }) }],
	["subagent async", { ...job, async: true, name: "Errand" }],
	["generate_image", { subject: "A parcel" }],
	["bash nek web", { command: "nek web 'What does a parcel cost?'" }, /Found/],
	["bash nek image", { command: "nek image 'A parcel' --out parcel.png" }, /image-/],
	["review_status"],
];

export const session = (size) => async (rig, subject) => {
	const { box } = rig;
	const file = writeState(box, size);
	writeSources(box, size);
	await startPeer(rig);
	const gemini = await startGemini(box);
	Object.assign(box.env, { PI_PIDASH_PORT: "0", PI_REVIEW_TEST_COMMAND: "true" });
	try {
		const driver = await drive(rig, subject, file);
		const slowest = watchStalls(driver.nvim);
		await driver.command("dream-auto off", /Automatic dreams/);
		for (const each of tools(size)) await driver.tool(...each);
		for (const part of [coms, questions, overlays, commands, leaving]) await part(driver, size);
		return { ...driver.figures, "Neovim's longest stall": await slowest() };
	} finally {
		gemini.close();
		stopServer(box);
	}
};
