import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { TaskList } from "../../../node/features/tasks/list.ts";
import { call, gate } from "../../support/model.ts";
import { PLACES, world } from "../../support/world.ts";
import { open, rpc } from "../drive.ts";

const task = (subject, more = {}) => ({ subject, description: `About ${subject}`, ...more });
const plan = call("TaskBulkCreate", {
	tasks: [task("Read\nthe code", { activeForm: "Reading" }), task("Fix it", { blockedBy: ["1"] })],
});
const files = (box) => readdirSync(`${box.project}/.pi/tasks`).filter((name) => name.endsWith(".json"));

test.each(PLACES)("the panel and /tasks in %s", async (place) => {
	const setting = await world();
	const { model, box } = setting;
	box.git("init");
	const nvim = await open(setting, place);
	const working = gate();
	model.script(plan, call("TaskUpdate", { taskId: "1", status: "in_progress" }), { text: [working, "Paused"] });
	await nvim.say("plan");
	await nvim.step("", /[⠋⠙⠹]\s+#1 Reading/);
	await nvim.sees(/[⠦⠧⠇]\s+#1 Reading/);
	await nvim.sees("#2 Fix it (after #1)");
	expect(await nvim.lua("return vim.bo.filetype")).not.toBe("pinion-view");
	working.open();
	await nvim.sees(/◼\s+#1 Read the code/);
	expect(box.git("status", "--porcelain")).toBe("");

	await nvim.say("/tasks focus");
	await nvim.step("", "H hide");
	await nvim.step("c", "1/2 done");
	await nvim.step("j<CR>", "Description: About Fix it");
	await nvim.step("Start<CR>", /◼\s+#2 Fix it/);
	await nvim.sees("H hide");
	await nvim.keys("H");
	await nvim.misses("1/2 done");

	await nvim.say("/tasks");
	await nvim.step("", "Clear completed (1)");
	await nvim.step("create<CR>", "Task subject");
	await nvim.step("Third<CR>", "Task description");
	await nvim.step("<CR>", "View all tasks (3)");
	await nvim.step("<CR>", /◻\s+#3 Third/);
	await nvim.step("<Esc>", "Clear all (3)");
	expect(files(box)).toHaveLength(1);
	await nvim.step("clear all<CR>", "View all tasks (0)");
	expect(files(box)).toEqual([]);
	await nvim.keys("<Esc>");
	await nvim.misses("View all tasks");
	if (place === "terminal") await expect.poll(() => nvim.lua("return vim.fn.mode()")).toBe("t");
});

test("the panel follows outside changes, reload, a clone and a new session", async () => {
	const setting = await world();
	const { model, box } = setting;
	const nvim = await open(setting, "chat");
	model.script(plan);
	await nvim.pi("prompt plan");
	await nvim.sees("0/2 done");
	const path = `.pi/tasks/${files(box)[0]}`;
	box.write(path, box.read(path).replace('"pending"', '"completed"'));
	await nvim.sees("1/2 done");
	await nvim.pi("reload");
	await nvim.sees("1/2 done");
	await nvim.pi("clone");
	model.script(call("TaskCreate", task("Cloned")));
	await nvim.pi("prompt more");
	await nvim.sees("1/3 done");
	expect(nvim.screen.text).not.toContain("1/2 done");
	expect(JSON.parse(box.read(path)).tasks).toHaveLength(2);
	await nvim.pi("new");
	await nvim.misses("/3 done");
});

test("the tools, and a list through resume, fork and a broken file", async () => {
	const { model, box } = await world();
	model.script(
		plan,
		call("tool_search", { query: "tasks" }),
		call("TaskCreate", task("Ship", { agentType: "worker", metadata: { a: 1, b: 2 } })),
		call("TaskUpdate", { taskId: "3", addBlockedBy: ["#2"], owner: "me", metadata: { a: null } }),
		call("TaskBulkUpdate", {
			updates: [
				{ taskId: "1", status: "completed" },
				{ taskId: "3", addBlocks: ["1"] },
			],
		}),
		call("TaskBulkCreate", { tasks: [task("Fine"), task("Not", { blockedBy: ["9"] })] }),
		call("TaskBulkDelete", { taskIds: ["1", "9"] }),
		call("TaskList"),
		call("TaskUpdate", { taskId: "2", status: "deleted" }),
		call("TaskGet", { taskId: "2" }),
		call("TaskBulkDelete", { taskIds: ["2"] }),
		call("TaskGet", { taskId: "3" }),
	);
	const first = rpc(box);
	await first.say("go");
	await first.quit();
	const [cycle, unknown, missing, list, , deleted, , third] = model.sent("tool").slice(4);
	expect(cycle).toContain("#3 cannot block #1: that would be a cycle");
	expect([unknown, missing]).toEqual(Array(2).fill("Task #9 was not found. Nothing was changed."));
	expect(list).toBe(
		"#1 [pending] Read the code\n#2 [pending] Fix it [blocked by #1]\n#3 [pending] Ship (me) [blocked by #2]",
	);
	expect(deleted).toContain("Status: deleted\nBlocked by: #1\nBlocks: #3");
	expect(third).toBe(
		'Task #3: Ship\nStatus: pending\nOwner: me\nMetadata: {"b":2,"agentType":"worker"}\nDescription: About Ship',
	);

	const [original] = files(box);
	model.script(call("TaskCreate", task("Forked")), call("TaskList"));
	await rpc(box, { args: ["--fork", original.slice(6, -5)] }).say("go on");
	expect(model.sent("tool").at(-1)).toMatch(/^#1 .*\n#3 .*\n#4 \[pending\] Forked$/);

	const resumed = rpc(box, { args: ["--session", original.slice(6, -5)] });
	model.script(call("TaskList"));
	await resumed.say("again");
	expect(model.sent("tool").at(-1)).toMatch(/^#1 .*\n#3 .*$/);
	box.write(`.pi/tasks/${original}`, "{ broken");
	model.script(call("TaskCreate", task("Lost")));
	await resumed.say("once more");
	expect(model.sent("tool").at(-1)).toContain(`${original} cannot be read`);
	expect(box.read(`.pi/tasks/${original}`)).toBe("{ broken");
});

test("whatever is linked and removed, dependencies stay two-way and free of cycles", async () => {
	const id = fc.integer({ min: 1, max: 6 }).map(String);
	const holds = (steps) => {
		const list = new TaskList({}, "");
		list.create(Array(6).fill(task("t")), {});
		for (const [kind, taskId, other] of steps) {
			try {
				if (kind === "remove") list.remove([taskId]);
				else list.update({ taskId, [kind]: [other] });
			} catch (error) {
				expect(error.message).toMatch(/cycle|not found/);
			}
		}
		const forward = list.visible.flatMap((each) => each.blocks.map((next) => `${each.id}>${next}`));
		const backward = list.visible.flatMap((each) => each.blockedBy.map((last) => `${last}>${each.id}`));
		expect(forward.sort()).toEqual(backward.sort());
		for (let round = 0; round < 6; round++) list.clear((each) => each.blockedBy.length === 0);
		expect(list.visible).toEqual([]);
	};
	const kind = fc.constantFrom("addBlocks", "addBlockedBy", "addBlocks", "addBlockedBy", "remove");
	await fc.assert(fc.property(fc.array(fc.tuple(kind, id, id), { maxLength: 20, size: "max" }), holds), { seed: 1 });
});

test("a dependency that a file gives one way only counts both ways", () => {
	const tasks = [1, 2].map((n) => ({
		id: String(n),
		subject: "s",
		status: "pending",
		blockedBy: n === 2 ? ["1"] : [],
	}));
	const list = new TaskList({ tasks }, "");
	expect(() => list.update({ taskId: "2", addBlocks: ["1"] })).toThrow("cycle");
});
