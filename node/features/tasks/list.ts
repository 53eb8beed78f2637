// A task list and the changes to it. A change that throws is never saved, so a bulk call applies wholly or not at all.
import { requireAtMost } from "../../core/limits.ts";
import { isObject, type JsonObject, StateError } from "../../core/state.ts";

export const STATUSES = ["pending", "in_progress", "completed", "deleted"] as const;
export type Status = (typeof STATUSES)[number];
const MOST_TASKS = 10_000;
const MOST_CHARACTERS = { subject: 2000, description: 20_000, activeForm: 2000, owner: 2000, metadata: 20_000 };

export interface Task {
	id: string;
	subject: string;
	description: string;
	status: Status;
	activeForm?: string;
	owner?: string;
	metadata?: JsonObject;
	blocks: string[];
	blockedBy: string[];
	createdAt?: number;
	updatedAt?: number;
	createdBy?: JsonObject;
	statusHistory?: Partial<Record<`${Status}_at`, string | null>>;
}

export interface Draft extends Pick<Task, "subject" | "activeForm" | "metadata"> {
	description?: string;
	agentType?: string;
	blockedBy?: string[];
}

export interface Update extends Partial<Pick<Task, "status" | "subject" | "description" | "activeForm" | "owner">> {
	taskId: string;
	/** Merged in; null deletes a key. */
	metadata?: JsonObject;
	addBlocks?: string[];
	addBlockedBy?: string[];
}

export function isOpen(task: Task): boolean {
	return task.status === "pending" || task.status === "in_progress";
}

function isTask(value: unknown): value is Task {
	if (!isObject(value) || typeof value.id !== "string" || typeof value.subject !== "string") return false;
	const lists = [value.blocks ?? [], value.blockedBy ?? []];
	const texts = [value.description, value.activeForm, value.owner].map((text) => typeof (text ?? ""));
	return (
		STATUSES.includes(value.status as Status) && lists.every(Array.isArray) && texts.every((type) => type === "string")
	);
}

function requireFit(fields: Partial<Record<keyof typeof MOST_CHARACTERS, unknown>>): void {
	for (const [key, most] of Object.entries(MOST_CHARACTERS))
		requireAtMost(most, `A task's ${key}`, fields[key as keyof typeof fields]);
}

function subjectOf(text: string): string {
	if (!text.trim()) throw new Error("A task needs a subject.");
	return text.trim();
}

/** Works in place on a task file's data, so that what it does not know of stays. */
export class TaskList {
	readonly #data: JsonObject;
	readonly #byId = new Map<string, Task>();

	constructor(data: JsonObject, path: string) {
		this.#data = data;
		const tasks = data.tasks ?? [];
		if (!Array.isArray(tasks)) throw new StateError(path, '"tasks" is not a list');
		for (const [index, task] of tasks.entries()) {
			if (!isTask(task))
				throw new StateError(path, `task ${index + 1} needs an id and a subject as text, and a known status`);
			if (this.#byId.has(task.id)) throw new StateError(path, `two tasks have the id ${task.id}`);
			task.blocks ??= [];
			task.blockedBy ??= [];
			this.#byId.set(task.id, task);
		}
		this.#mirrorLinks();
	}

	/** Every task but those whose status is `deleted`. */
	get visible(): Task[] {
		return [...this.#byId.values()].filter((task) => task.status !== "deleted");
	}

	/** The task in progress that was started last. */
	get active(): Task | undefined {
		const started = (task: Task) => Date.parse(task.statusHistory?.in_progress_at ?? "") || 0;
		const running = this.visible.filter((task) => task.status === "in_progress");
		return running.sort((a, b) => started(a) - started(b)).at(-1);
	}

	get(id: string): Task {
		const task = this.#byId.get(id.trim().replace(/^#/, ""));
		if (!task) throw new Error(`Task #${id.replace(/^#/, "")} was not found. Nothing was changed.`);
		return task;
	}

	/** The ids of the open tasks that it waits for. */
	blockersOf(task: Task): string[] {
		return task.blockedBy.filter((id) => this.#byId.has(id) && isOpen(this.get(id)));
	}

	/** A draft's `blockedBy` may name any of the new tasks. */
	create(drafts: Draft[], createdBy: JsonObject): Task[] {
		if (this.#byId.size + drafts.length > MOST_TASKS) throw new Error(`A list holds at most ${MOST_TASKS} tasks.`);
		const highest = [...this.#byId.keys()].reduce((most, id) => Math.max(most, Number(id) || 0), 0);
		let nextId = Math.max(highest + 1, Number(this.#data.nextId) || 0);
		const tasks = drafts.map(({ subject, description = "", activeForm, agentType, metadata }): Task => {
			const now = new Date();
			return {
				id: String(nextId++),
				subject: subjectOf(subject),
				description,
				status: "pending",
				activeForm,
				metadata: { ...metadata, ...(agentType && { agentType }) },
				blocks: [],
				blockedBy: [],
				createdAt: now.getTime(),
				updatedAt: now.getTime(),
				createdBy,
				statusHistory: { pending_at: now.toISOString(), in_progress_at: null, completed_at: null, deleted_at: null },
			};
		});
		tasks.forEach(requireFit);
		for (const task of tasks) this.#byId.set(task.id, task);
		Object.assign(this.#data, { nextId, tasks: [...this.#byId.values()] });
		for (const [index, task] of tasks.entries()) {
			for (const id of drafts[index]?.blockedBy ?? []) this.#link(this.get(id), task);
		}
		return tasks;
	}

	update({ taskId, status, subject, metadata, addBlocks = [], addBlockedBy = [], ...rest }: Update): Task {
		const task = this.get(taskId);
		if (subject !== undefined) task.subject = subjectOf(subject);
		for (const key of ["description", "activeForm", "owner"] as const) {
			if (rest[key] !== undefined) task[key] = rest[key];
		}
		if (status) {
			task.status = status;
			task.statusHistory = { ...task.statusHistory, [`${status}_at`]: new Date().toISOString() };
		}
		if (metadata) {
			const merged = Object.entries({ ...task.metadata, ...metadata });
			task.metadata = Object.fromEntries(merged.filter(([key]) => metadata[key] !== null));
		}
		requireFit({ ...rest, subject, metadata: metadata && task.metadata });
		for (const id of addBlocks) this.#link(task, this.get(id));
		for (const id of addBlockedBy) this.#link(this.get(id), task);
		task.updatedAt = Date.now();
		return task;
	}

	/** Removes tasks for good, with every link to them. */
	remove(ids: string[]): Task[] {
		const removed = [...new Set(ids.map((id) => this.get(id)))];
		for (const task of removed) this.#byId.delete(task.id);
		for (const task of this.#byId.values()) {
			task.blocks = task.blocks.filter((id) => this.#byId.has(id));
			task.blockedBy = task.blockedBy.filter((id) => this.#byId.has(id));
		}
		this.#data.tasks = [...this.#byId.values()];
		return removed;
	}

	/** Removes the tasks that match, and with them those that were only marked as deleted. */
	clear(matches: (task: Task) => boolean): void {
		const tasks = [...this.#byId.values()].filter((task) => task.status === "deleted" || matches(task));
		this.remove(tasks.map((task) => task.id));
	}

	#link(blocker: Task, blocked: Task): void {
		// A Set's iterator also visits what is added on the way.
		const downstream = new Set([blocked.id]);
		for (const id of downstream) for (const next of this.#byId.get(id)?.blocks ?? []) downstream.add(next);
		if (downstream.has(blocker.id)) {
			throw new Error(`#${blocker.id} cannot block #${blocked.id}: that would be a cycle. Nothing was changed.`);
		}
		if (!blocker.blocks.includes(blocked.id)) blocker.blocks.push(blocked.id);
		if (!blocked.blockedBy.includes(blocker.id)) blocked.blockedBy.push(blocker.id);
	}

	/** Other programs write some dependencies on one of the two tasks only. */
	#mirrorLinks(): void {
		const tasks = [...this.#byId.values()];
		for (const [from, to] of [["blocks", "blockedBy"] as const, ["blockedBy", "blocks"] as const]) {
			const known = new Set(tasks.flatMap((task) => task[to].map((id) => `${task.id} ${id}`)));
			for (const task of tasks) {
				for (const id of task[from]) if (!known.has(`${id} ${task.id}`)) this.#byId.get(id)?.[to].push(task.id);
			}
		}
	}
}
