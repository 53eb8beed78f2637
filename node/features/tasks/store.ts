import { EventEmitter } from "node:events";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { forProcess } from "../../core/lifetimes.ts";
import { upTo } from "../../core/limits.ts";
import { resolvePath } from "../../core/paths.ts";
import { type JsonObject, makeIgnoredFolder, readState, updateState } from "../../core/state.ts";
import { TaskList } from "./list.ts";

const MOST_MB = 64;

/** With `PI_TASKS=off`, each session's list. */
const memory = forProcess("tasks-in-memory", () => new Map<string, JsonObject>());

/** Where a session's tasks are kept, and who is told when they change. */
export class TaskStore {
	readonly #sessionId: string;
	readonly #changes = new EventEmitter();
	/** Absent when the list is kept in memory. */
	readonly path: string | undefined;
	/** Whether `PI_TASKS` names a list that sessions share. */
	readonly shared: boolean;
	/** The list as it was last read or written. */
	list = new TaskList({}, "");

	constructor(cwd: string, sessionId: string) {
		this.#sessionId = sessionId;
		const named = process.env.PI_TASKS;
		this.shared = Boolean(named) && named !== "off";
		if (!named) this.path = join(cwd, ".pi", "tasks", `tasks-${sessionId}.json`);
		else if (/\/|\.json$/.test(named)) this.path = resolvePath(named, cwd);
		else if (this.shared) this.path = join(homedir(), ".pi", "tasks", `${named}.json`);
	}

	read(): TaskList {
		return this.#publish(new TaskList(this.#load(), this.path ?? ""));
	}

	async change<R>(change: (list: TaskList) => R): Promise<R> {
		const { result, list } = await this.#update((data) => {
			const list = new TaskList(data, this.path ?? "");
			return { result: change(list), list };
		});
		this.#publish(list);
		return result;
	}

	/** Takes a copy of another session's list, unless it has its own. Says whether it did. */
	async inherit(parent: TaskStore): Promise<boolean> {
		const theirs = parent.#load();
		if (this.shared || !theirs.tasks || this.#load().tasks) return false;
		await this.#update((data) => Object.assign(data, theirs));
		return true;
	}

	watch(listener: () => void): () => void {
		this.#changes.on("change", listener);
		return () => this.#changes.off("change", listener);
	}

	/** Has every watcher look again. */
	announce(): void {
		this.#changes.emit("change");
	}

	#load(): JsonObject {
		return this.path ? readState(upTo(MOST_MB, this.path)) : structuredClone(memory.get(this.#sessionId) ?? {});
	}

	async #update<R>(change: (data: JsonObject) => R): Promise<R> {
		if (!this.path) {
			const data = this.#load();
			const result = change(data);
			memory.set(this.#sessionId, data);
			return result;
		}
		if (!this.shared) await makeIgnoredFolder(dirname(this.path));
		const removeIf = ({ tasks }: JsonObject) => !this.shared && Array.isArray(tasks) && tasks.length === 0;
		return updateState(upTo(MOST_MB, this.path), change, { removeIf });
	}

	#publish(list: TaskList): TaskList {
		this.list = list;
		this.announce();
		return list;
	}
}
