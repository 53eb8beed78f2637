// What peers may do with this session's tasks: read all of them, and change only their own.
import type { Asker, TaskRequest } from "../peer-tasks.ts";
import { isOpen, type Task, type TaskList, type Update } from "./list.ts";
import type { TaskStore } from "./store.ts";
import { details, listing, summary } from "./tools.ts";

const REPORT = "Report completion to sender";

const isTheirs = (task: Task, asker: Asker): boolean =>
	task.createdBy?.type === "coms" && task.createdBy.session === asker.id;

function owned(list: TaskList, id: string, asker: Asker): Task {
	const task = list.get(id);
	if (!isTheirs(task, asker)) throw new Error(`not_owned: you did not create task #${task.id}.`);
	return task;
}

function create(list: TaskList, asker: Asker, { tasks, report }: Extract<TaskRequest, { verb: "create" }>): Task[] {
	const createdBy = { type: "coms", origin: asker.name, session: asker.id, project: asker.project };
	const created = list.create(tasks, createdBy);
	if (!report) return created;
	const description = `Your final answer goes to ${asker.name}: say there what was done.`;
	const open = list.visible.find((task) => task.subject === REPORT && isOpen(task) && isTheirs(task, asker));
	const [last] = open ? [open] : list.create([{ subject: REPORT, description }], createdBy);
	return last ? [...created, list.update({ taskId: last.id, addBlockedBy: created.map(({ id }) => id) })] : created;
}

export async function serve(store: TaskStore, asker: Asker, request: TaskRequest): Promise<string> {
	if (request.verb === "list") return listing(store.read());
	if (request.verb === "get") return details(store.read().get(request.taskId));
	return store.change((list) => {
		if (request.verb === "create")
			return create(list, asker, request)
				.map((task) => `Created ${summary(list, task)}`)
				.join("\n");
		const task = owned(list, request.taskId, asker);
		const fields: Partial<Update> = request.verb === "update" ? request.fields : { status: "deleted" };
		if (fields.status === "deleted" && task.status === "in_progress")
			throw new Error(`Task #${task.id} is in progress, and cannot be deleted.`);
		// Blocking a task changes that task.
		for (const id of fields.addBlocks ?? []) owned(list, id, asker);
		if (request.verb === "update") return `Updated ${summary(list, list.update({ ...fields, taskId: task.id }))}`;
		list.remove([task.id]);
		return `Deleted #${task.id} ${task.subject}`;
	});
}
