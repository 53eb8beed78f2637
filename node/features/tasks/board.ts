import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { ask, type Choice, choose, onRow } from "../../views/dialogs.ts";
import type { Cell, ListView, Panel, Views } from "../../views/types.ts";
import type { Kit } from "../kit.ts";
import type { Status, Task } from "./list.ts";
import type { TaskStore } from "./store.ts";
import { creator, details, hashes } from "./tools.ts";

const PANEL_ROWS = 10;
const MARKS: Record<Status, Cell> = {
	pending: "◻",
	in_progress: { text: "◼", style: "accent" },
	completed: { text: "✔", style: "success" },
	deleted: "✗",
};

/** What the user sees of a session's tasks: the panel and the `/tasks` menu. */
export class Board {
	readonly #kit: Kit;
	readonly #ctx: ExtensionContext;
	readonly #store: TaskStore;
	#panel: Panel | undefined;
	/** The user's own choice for this list, which outranks the setting. */
	#wanted: boolean | undefined;
	#active: Task | undefined;
	/** Whether the agent is at work, and so whether the active task has a spinner. */
	#working = false;

	constructor(kit: Kit, ctx: ExtensionContext, store: TaskStore) {
		this.#kit = kit;
		this.#ctx = ctx;
		this.#store = store;
	}

	get #views(): Views {
		return this.#kit.views(this.#ctx);
	}

	/** Opens or closes the panel to suit the list. */
	sync(): void {
		const { visible, active } = this.#store.list;
		this.#active = active;
		if (visible.length === 0) this.#wanted = undefined;
		const shows = visible.length > 0 && (this.#wanted ?? this.#kit.settings(this.#ctx).task_panel);
		if (shows === (this.#panel !== undefined)) return;
		this.#panel?.close();
		const panel = shows ? this.#views.panel(this.#panelView()) : undefined;
		this.#panel = panel;
		void panel?.closed.then(() => {
			if (this.#panel !== panel) return;
			this.#panel = undefined;
			this.#wanted = false;
		});
	}

	setWorking(working: boolean): void {
		this.#working = working;
		if (this.#panel) this.#store.announce();
	}

	setShown(wanted: boolean): void {
		this.#wanted = wanted;
		this.sync();
		if (wanted && !this.#panel) this.#ctx.ui.notify("There are no tasks.", "info");
	}

	focus(): void {
		this.setShown(true);
		this.#panel?.enter();
	}

	/** Each entry says whether to leave the menu. */
	async menu(): Promise<void> {
		for (let done: unknown; done !== true; ) {
			const tasks = this.#store.read().visible;
			const completed = tasks.filter((task) => task.status === "completed").length;
			const entry = (label: string, value: () => unknown, count = 1) => (count > 0 ? [{ label, value }] : []);
			const leaving = (run: () => void) => () => run() ?? true;
			const choices: Choice<() => unknown>[] = [
				...entry(`View all tasks (${tasks.length})`, () => this.#views.show(this.#listView())),
				...entry("Create task", () => this.#create()),
				...entry(`Clear completed (${completed})`, () => this.#clear((task) => task.status === "completed"), completed),
				...entry(`Clear all (${tasks.length})`, () => this.#clear(() => true), tasks.length),
				...entry(
					"Go to the panel",
					leaving(() => this.focus()),
					tasks.length,
				),
				...entry(
					"Hide the panel",
					leaving(() => this.setShown(false)),
					this.#panel ? 1 : 0,
				),
			];
			const chosen = await choose(this.#views, { title: "Tasks", choices });
			done = chosen ? await chosen() : true;
		}
	}

	#listView(): ListView<Task> {
		const store = this.#store;
		const differs = (status: Status) => (task: Task) => task.status !== status;
		const start = (task: Task) => this.#set(task, "in_progress");
		const complete = (task: Task) => this.#set(task, "completed");
		return {
			kind: "list",
			title: () => {
				const { visible } = store.list;
				return `Tasks · ${visible.filter((task) => task.status === "completed").length}/${visible.length} done`;
			},
			watch: (changed) => store.watch(changed),
			rows: () => store.list.visible,
			id: (task) => task.id,
			cells: (task) => this.#cells(task),
			widths: () => [1, Infinity],
			preview: (task) => [task.subject, { text: task.description || "", style: "muted" }],
			previewLines: 4,
			empty: "No tasks",
			actions: [
				onRow({ name: "accept", keys: ["<CR>"], label: "open" }, (task) => this.#open(task)),
				onRow({ name: "start", keys: ["s"], label: "start" }, start, differs("in_progress")),
				onRow({ name: "complete", keys: ["c"], label: "complete" }, complete, differs("completed")),
				onRow({ name: "delete", keys: ["x", "<Del>"], label: "delete" }, (task) => this.#delete(task)),
				{ name: "add", keys: ["a"], label: "add", run: () => this.#create() },
			],
		};
	}

	#panelView(): ListView<Task> {
		const view = this.#listView();
		return {
			...view,
			maxRows: PANEL_ROWS,
			follow: () => (this.#active ?? this.#store.list.visible.find((task) => task.status === "pending"))?.id,
			actions: [...view.actions, { name: "hide", keys: ["H"], label: "hide", run: () => this.setShown(false) }],
		};
	}

	#cells(task: Task): Cell[] {
		const spins = this.#working && task.id === this.#active?.id;
		const blockers = task.status === "pending" ? this.#store.list.blockersOf(task) : [];
		const waits = blockers.length > 0 ? ` (after ${hashes(blockers)})` : "";
		const dimmed = task.status === "completed" || blockers.length > 0;
		const text = `#${task.id} ${(spins && task.activeForm) || task.subject}${waits}`;
		return [
			spins ? { text: "", spinner: true, style: "accent" } : MARKS[task.status],
			dimmed ? { text, style: "muted" } : text,
		];
	}

	async #open(task: Task): Promise<void> {
		const choices = [
			{ label: "▸ Start (in_progress)", value: () => this.#set(task, "in_progress"), from: "in_progress" },
			{ label: "✓ Complete", value: () => this.#set(task, "completed"), from: "completed" },
			{ label: "✗ Delete", value: () => this.#delete(task) },
		].filter(({ from }) => from !== task.status);
		const chosen = await choose(this.#views, { title: `Task #${task.id}`, message: details(task), choices });
		await chosen?.();
	}

	async #create(): Promise<void> {
		const subject = await ask(this.#views, { title: "Task subject", required: true });
		if (subject === undefined) return;
		const description = await ask(this.#views, {
			title: "Task description",
			message: subject,
			placeholder: "Optional",
		});
		if (description === undefined) return;
		await this.#store.change((list) => list.create([{ subject, description }], creator(this.#ctx, "user")));
	}

	#set(task: Task, status: Status): Promise<unknown> {
		return this.#store.change((list) => list.update({ taskId: task.id, status }));
	}

	#delete({ id }: Task): Promise<void> {
		return this.#clear((task) => task.id === id);
	}

	#clear(matches: (task: Task) => boolean): Promise<void> {
		return this.#store.change((list) => list.clear(matches));
	}
}
