import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { textResult } from "../../core/tools.ts";
import type { Kit } from "../kit.ts";
import { type Draft, STATUSES, type Task, type TaskList, type Update } from "./list.ts";
import type { TaskStore } from "./store.ts";

const namespace = { name: "tasks", description: "list, read, bulk-update and delete the session's tasks" };

const text = (description?: string) => Type.Optional(Type.String({ description }));
const ids = (description?: string) => Type.Optional(Type.Array(Type.String(), { description }));
const metadata = (description?: string) =>
	Type.Optional(Type.Unsafe<Record<string, unknown>>({ type: "object", additionalProperties: true, description }));
const activeForm = text('Shown while in progress, e.g. "Running tests"');
const draft = { subject: Type.String(), description: Type.String(), activeForm };
const update = {
	taskId: Type.String(),
	status: Type.Optional(Type.Enum(STATUSES, { type: "string" })),
	subject: text(),
	description: text(),
	addBlocks: ids(),
	addBlockedBy: ids(),
};

export function hashes(ids: string[]): string {
	return ids.map((id) => `#${id}`).join(", ");
}

export function summary(list: TaskList, task: Task): string {
	const blockers = list.blockersOf(task);
	const notes = [task.owner && `(${task.owner})`, blockers.length > 0 && `[blocked by ${hashes(blockers)}]`];
	return [`#${task.id} [${task.status}]`, task.subject.replace(/\s+/g, " "), ...notes].filter(Boolean).join(" ");
}

export function listing(list: TaskList): string {
	const tasks = list.visible.sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
	return tasks.map((task) => summary(list, task)).join("\n") || "There are no tasks.";
}

export function details(task: Task): string {
	const fields = {
		Status: task.status,
		Owner: task.owner,
		"Blocked by": hashes(task.blockedBy),
		Blocks: hashes(task.blocks),
		"Active form": task.activeForm,
		Metadata: Object.keys(task.metadata ?? {}).length > 0 && JSON.stringify(task.metadata),
		Description: task.description,
	};
	const lines = Object.entries(fields).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
	return [`Task #${task.id}: ${task.subject}`, ...lines].join("\n");
}

export function creator(ctx: ExtensionContext, origin: "agent" | "user") {
	return { type: "local", origin, session: ctx.sessionManager.getSessionId(), project: ctx.cwd };
}

export function addTaskTools({ tools }: Kit, storeOf: (ctx: ExtensionContext) => TaskStore): void {
	async function apply(ctx: ExtensionContext, verb: string, change: (list: TaskList) => Task[]) {
		const lines = await storeOf(ctx).change((list) => change(list).map((task) => `${verb} ${summary(list, task)}`));
		return textResult(lines.join("\n"));
	}
	const create = (ctx: ExtensionContext, drafts: Draft[]) =>
		apply(ctx, "Created", (list) => list.create(drafts, creator(ctx, "agent")));
	const change = (ctx: ExtensionContext, updates: Update[]) =>
		apply(ctx, "Updated", (list) => updates.map((each) => list.update(each)));

	tools.add({
		name: "TaskCreate",
		label: "Create task",
		description: "Add one task to the list that the user watches.",
		parameters: Type.Object({ ...draft, agentType: text("A label only"), metadata: metadata() }),
		execute: (_id, params, _signal, _update, ctx) => create(ctx, [params]),
	});
	tools.add({
		name: "TaskBulkCreate",
		label: "Create tasks",
		description: "Add several tasks, all or none. Ids count on from the last task, or from 1.",
		promptGuidelines: [
			"For work of three or more steps, first list them with TaskBulkCreate, unasked. With TaskUpdate, set each in_progress as you start it and completed as soon as it is done.",
		],
		parameters: Type.Object({
			tasks: Type.Array(Type.Object({ ...draft, blockedBy: ids() }), { minItems: 1 }),
		}),
		execute: (_id, params, _signal, _update, ctx) => create(ctx, params.tasks),
	});
	tools.add({
		name: "TaskUpdate",
		label: "Update task",
		description: "Change a task's status, text or dependencies.",
		parameters: Type.Object({
			...update,
			activeForm: text(),
			owner: text(),
			metadata: metadata("Merged; null deletes"),
		}),
		execute: (_id, params, _signal, _update, ctx) => change(ctx, [params]),
	});
	tools.add({
		name: "TaskList",
		label: "List tasks",
		description: "List all tasks with their id, status, subject, owner and open blockers.",
		namespace,
		annotations: { readOnlyHint: true },
		parameters: Type.Object({}),
		execute: async (_id, _params, _signal, _update, ctx) => textResult(listing(storeOf(ctx).read())),
	});
	tools.add({
		name: "TaskGet",
		label: "Get task",
		description: "Read one task in full, with its description and dependencies.",
		namespace,
		annotations: { readOnlyHint: true },
		parameters: Type.Object({ taskId: Type.String() }),
		execute: async (_id, params, _signal, _update, ctx) => textResult(details(storeOf(ctx).read().get(params.taskId))),
	});
	tools.add({
		name: "TaskBulkUpdate",
		label: "Update tasks",
		description: "Update several tasks in one call, all or none.",
		namespace,
		parameters: Type.Object({ updates: Type.Array(Type.Object(update), { minItems: 1 }) }),
		execute: (_id, params, _signal, _update, ctx) => change(ctx, params.updates),
	});
	tools.add({
		name: "TaskBulkDelete",
		label: "Delete tasks",
		description: "Delete several tasks for good, all or none.",
		namespace,
		parameters: Type.Object({ taskIds: Type.Array(Type.String(), { minItems: 1 }) }),
		execute: (_id, params, _signal, _update, ctx) => apply(ctx, "Deleted", (list) => list.remove(params.taskIds)),
	});
}
