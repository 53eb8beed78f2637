import { createReadStream, existsSync, unwatchFile, watchFile } from "node:fs";
import { createInterface } from "node:readline";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import type { LinkTask } from "../delegation.ts";
import { completing, type Kit } from "../kit.ts";
import type { PeerTasks } from "../peer-tasks.ts";
import { Board } from "./board.ts";
import { isOpen } from "./list.ts";
import { TaskStore } from "./store.ts";
import { addTaskTools } from "./tools.ts";

const INHERITED = "pinion-tasks-inherited";
const WATCH_MS = 500;

/** The store of the session that this one was forked from, until this one has gone its own way. */
async function parentStore({ sessionManager }: ExtensionContext): Promise<TaskStore | undefined> {
	const header = sessionManager.getHeader();
	if (!header?.parentSession || !existsSync(header.parentSession)) return undefined;
	const isOwn = (entry: { type: string; timestamp: string; customType?: string; data?: unknown }) =>
		entry.type === "message"
			? entry.timestamp > header.timestamp
			: entry.customType === INHERITED && entry.data === header.id;
	if (sessionManager.getEntries().some(isOwn)) return undefined;
	const input = createReadStream(header.parentSession);
	for await (const line of createInterface({ input })) {
		input.destroy();
		const { cwd, id } = JSON.parse(line);
		return new TaskStore(cwd, id);
	}
	return undefined;
}

export function tasks(kit: Kit): { linkTask: LinkTask; peerTasks: PeerTasks } {
	const { pi } = kit;
	let session: { store: TaskStore; board: Board } | undefined;
	let stop: (() => void) | undefined;

	function sessionOf(ctx: ExtensionContext) {
		if (session) return session;
		const store = new TaskStore(ctx.cwd, ctx.sessionManager.getSessionId());
		session = { store, board: new Board(kit, ctx, store) };
		return session;
	}

	async function reporting(ctx: ExtensionContext, work: () => unknown): Promise<void> {
		try {
			await work();
		} catch (error) {
			ctx.ui.notify(messageOf(error), "error");
		}
	}

	addTaskTools(kit, (ctx) => sessionOf(ctx).store);

	pi.on("session_start", async (event, ctx) => {
		if (event.reason === "new") return;
		await reporting(ctx, async () => {
			const parent = await parentStore(ctx);
			if (parent && (await sessionOf(ctx).store.inherit(parent))) {
				pi.appendEntry(INHERITED, ctx.sessionManager.getSessionId());
			}
		});
	});

	// By now it is known whether another extension has the Task tools, and with them a display of its own.
	pi.on("resources_discover", async (_event, ctx) => {
		if (stop || !ctx.hasUI || kit.tools.yielded.has("TaskCreate")) return;
		const { store, board } = sessionOf(ctx);
		const reread = () => reporting(ctx, () => store.read());
		const unwatch = store.watch(() => board.sync());
		if (store.path) watchFile(store.path, { interval: WATCH_MS, persistent: false }, reread);
		stop = () => {
			unwatch();
			if (store.path) unwatchFile(store.path, reread);
		};
		await reread();
	});
	pi.on("session_shutdown", () => stop?.());

	pi.on("before_agent_start", async (_event, ctx) => {
		const { store } = sessionOf(ctx);
		if (store.list.visible.length === 0) return;
		const settings = kit.settings(ctx);
		const before = Date.now() - settings.task_auto_clear_minutes * 60_000;
		const isSpent = (list = store.list) =>
			list.visible.every((task) => !isOpen(task) && (task.updatedAt ?? 0) < before);
		if (!settings.task_auto_clear_enabled || !isSpent()) return;
		await reporting(ctx, () => store.change((list) => isSpent(list) && list.clear(() => true)));
	});
	pi.on("agent_start", (_event, ctx) => sessionOf(ctx).board.setWorking(true));
	pi.on("agent_settled", (_event, ctx) => sessionOf(ctx).board.setWorking(false));

	pi.registerCommand("tasks", {
		description: "Manage this session's tasks; focus, hide or show their panel",
		getArgumentCompletions: completing("focus", "hide", "show"),
		async handler(args, ctx) {
			const { board } = sessionOf(ctx);
			const word = args.trim();
			if (word === "") return board.menu();
			if (word === "focus") return board.focus();
			if (word === "hide" || word === "show") return board.setShown(word === "show");
			throw new Error("Usage: /tasks [focus|hide|show]");
		},
	});

	kit.status((ctx) => {
		const { visible } = sessionOf(ctx).store.read();
		return [visible.length > 0 ? `Tasks: ${visible.filter(isOpen).length} open of ${visible.length}` : "Tasks: none"];
	});

	kit.board((ctx) => ({
		title: "Tasks",
		rows: sessionOf(ctx)
			.store.read()
			.visible.map(({ id, subject, status }) => ({ id: `task ${id}`, text: subject, state: status.replace("_", " ") })),
	}));

	return {
		async peerTasks(ctx, asker, request) {
			if (!kit.tools.ours.has("TaskCreate")) throw new Error("That peer keeps no task list of ours.");
			return (await import("./peers.ts")).serve(sessionOf(ctx).store, asker, request);
		},
		linkTask(ctx, id) {
			const { store } = sessionOf(ctx);
			const taskId = store.read().get(id).id;
			return async (status) => void (await store.change((list) => list.update({ taskId, status })));
		},
	};
}
