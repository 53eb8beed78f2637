import type { Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { initTheme } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../core/errors.ts";
import { Editor } from "../editor/editor.ts";
import { adopt, link } from "../editor/link.ts";
import type { ChatEvents } from "../editor/protocol/chat.ts";
import { Chat } from "./chat.ts";
import { announceCommands, suggest } from "./completion.ts";
import { followEnvironment } from "./environment.ts";
import { pressShortcut } from "./extensions/shortcuts.ts";
import { shrinkWhenIdle } from "./idle-memory.ts";
import { jump } from "./jump.ts";
import { Seat } from "./seat.ts";
import { settle, settleUnclaimed } from "./settle.ts";
import { abort, submit } from "./submit.ts";

/** How long sessions get to save and close before the host ends regardless. */
const SHUTDOWN_MS = 3000;

type ChatEvent = Extract<keyof ChatEvents, `chat.${string}`>;

/** Serves a Neovim its chats for as long as it lives, and then the next one if it detached. */
export class Host {
	readonly #seat: Seat;
	readonly #chats = new Map<string, Chat>();
	#latest: Chat | undefined;
	/** Once Neovim has detached, how long to wait for another while nothing happens. */
	#idleMs: number | undefined;

	constructor(socket: Socket) {
		this.#seat = new Seat(new Editor(socket));
		link.hosted = true;
	}

	async run(nextConnection: () => Promise<Socket>): Promise<void> {
		const stopped = new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGHUP", resolve));
		await this.#greet();
		adopt(this.#seat.editor, process.env.NVIM ?? "");
		// Extensions throw from timers and callbacks, where Pi cannot catch it. That must not end every session.
		process.on("uncaughtException", (error) => this.#report(error));
		// A command's overlay is in use until the command settles.
		shrinkWhenIdle(
			this.#seat,
			() => this.#isWorking() || [...this.#chats.values()].some((chat) => chat.unsettled.size > 0),
		);
		await Promise.race([this.#serve(nextConnection), stopped]);
		const closing = Promise.allSettled([...this.#chats.values()].map((chat) => chat.close()));
		await Promise.race([closing, delay(SHUTDOWN_MS)]);
	}

	async #serve(nextConnection: () => Promise<Socket>): Promise<void> {
		for (;;) {
			await this.#seat.editor.closed;
			this.#seat.moveTo(undefined);
			const socket = this.#idleMs === undefined ? undefined : await this.#unlessIdle(nextConnection(), this.#idleMs);
			if (!socket) return;
			this.#seat.editor = new Editor(socket);
			// If this fails the host stays detached.
			await this.#attach().catch((error) => {
				console.error(error);
				socket.destroy();
			});
		}
	}

	/** A question that nobody answers counts as nothing happening. */
	#isWorking(): boolean {
		return [...this.#chats.values()].some((chat) => chat.working && !chat.waiting);
	}

	async #unlessIdle(connection: Promise<Socket>, idleMs: number): Promise<Socket | undefined> {
		const idle = Promise.withResolvers<undefined>();
		const timer = setInterval(() => this.#isWorking() || idle.resolve(undefined), idleMs);
		const postpone = () => timer.refresh();
		this.#seat.on("changed", postpone);
		const socket = await Promise.race([connection, idle.promise]);
		this.#seat.off("changed", postpone);
		clearInterval(timer);
		return socket;
	}

	async #greet(): Promise<void> {
		const { editor } = this.#seat;
		this.#listen(editor);
		await editor.greet();
		editor.post("views.focus.watch", { pid: process.pid });
	}

	async #attach(): Promise<void> {
		const { editor } = this.#seat;
		await this.#greet();
		const chats = [...this.#chats.values()];
		const known = chats.map(({ id, cwd }) => ({ id, cwd }));
		this.#idleMs = undefined;
		adopt(
			editor,
			await editor.change("detach.restore", { chats: known, front: this.#latest?.id }, { timeout: Infinity }),
		);
		for (const chat of chats) {
			chat.display.transcript.redraw();
			chat.display.refresh();
			if (chat.started) announceCommands(chat);
		}
		await Promise.all(chats.map((chat) => chat.display.flush()));
		// The attach settles with the turns that it finds running, if any.
		const running = chats.filter((chat) => chat.working);
		for (const chat of running) void settleUnclaimed(chat);
		if (running.length === 0) editor.post("editor.events.fire", { name: "Settled", data: {} });
	}

	#report(error: unknown): void {
		console.error(error);
		this.#latest?.say(`Uncaught error: ${messageOf(error)}. :Pi log says where it came from.`, "error");
	}

	#listen(editor: Editor): void {
		const on = <E extends ChatEvent>(event: E, handle: (chat: Chat, params: ChatEvents[E]) => unknown) =>
			editor.on(event, async (params) => {
				const chat = this.#chats.get(params.chat);
				try {
					if (chat) await handle(chat, params);
				} catch (error) {
					chat?.fail(error);
				}
			});
		const front = (chat: Chat) => {
			this.#latest = chat;
			this.#seat.moveTo(chat.id);
		};
		editor.on("detach", ({ idleMinutes }) => {
			this.#idleMs = idleMinutes * 60_000;
			editor.close();
		});
		editor.on("chat.open", (params) => {
			if (this.#chats.size === 0) initTheme(params.background);
			this.#chats.set(params.chat, new Chat(this.#seat, params, this.#chats));
			this.#latest ??= this.#chats.get(params.chat);
		});
		on("chat.front", front);
		on("chat.submit", (chat, params) => {
			front(chat);
			followEnvironment(params.env);
			return submit(chat, params);
		});
		on("chat.abort", (chat, { id }) => (id === undefined ? abort(chat) : settle(chat, id, () => abort(chat))));
		on("chat.view", (chat, params) => chat.display.look(params));
		on("chat.redraw", (chat) => chat.display.transcript.redraw());
		on("chat.expand", (chat, { row }) => chat.display.expand(row));
		on("chat.draft", (chat, { text }) => Object.assign(chat, { draft: text }));
		on("chat.shortcut", (chat, { key }) => pressShortcut(chat, key));
		on("chat.complete", suggest);
		on("chat.jump", jump);
	}
}
