import type { Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { initTheme } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../core/errors.ts";
import { Editor } from "../editor/editor.ts";
import { adopt, link } from "../editor/link.ts";
import type { ChatEvents } from "../editor/protocol/chat.ts";
import { Chat } from "./chat.ts";
import { suggest } from "./completion.ts";
import { followEnvironment } from "./environment.ts";
import { pressShortcut } from "./extensions/shortcuts.ts";
import { jump } from "./jump.ts";
import { abort, submit } from "./submit.ts";

/** How long sessions get to save and close before the host ends regardless. */
const SHUTDOWN_MS = 3000;

type ChatEvent = Extract<keyof ChatEvents, `chat.${string}`>;

/** Serves one Neovim its chats, for as long as it lives. */
export class Host {
	readonly #editor: Editor;
	readonly #chats = new Map<string, Chat>();
	#latest: Chat | undefined;

	constructor(socket: Socket) {
		this.#editor = new Editor(socket);
		link.hosted = true;
	}

	async run(): Promise<void> {
		const editor = this.#editor;
		const greeted = editor.greet();
		const stopped = new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGHUP", resolve));
		this.#listen();
		await greeted;
		editor.post("views.focus.watch", { pid: process.pid });
		adopt(editor, process.env.NVIM ?? "");
		// Extensions throw from timers and callbacks, where Pi cannot catch it. That must not end every session.
		process.on("uncaughtException", (error) => this.#report(error));
		await Promise.race([editor.closed, stopped]);
		const closing = Promise.allSettled([...this.#chats.values()].map((chat) => chat.close()));
		await Promise.race([closing, delay(SHUTDOWN_MS)]);
	}

	#report(error: unknown): void {
		console.error(error);
		this.#latest?.say(`Uncaught error: ${messageOf(error)}. :Pi log says where it came from.`, "error");
	}

	#listen(): void {
		this.#editor.on("chat.open", (params) => {
			if (this.#chats.size === 0) initTheme(params.background);
			this.#latest = new Chat(this.#editor, params, this.#chats);
			this.#chats.set(params.chat, this.#latest);
		});
		this.#on("chat.submit", (chat, params) => {
			this.#latest = chat;
			followEnvironment(params.env);
			return submit(chat, params);
		});
		this.#on("chat.abort", (chat, { id }) => abort(chat, id));
		this.#on("chat.view", (chat, params) => chat.viewed(params));
		this.#on("chat.redraw", (chat) => chat.display.transcript.redraw());
		this.#on("chat.expand", (chat, { row }) => chat.display.expand(row));
		this.#on("chat.draft", (chat, { text }) => Object.assign(chat, { draft: text }));
		this.#on("chat.shortcut", (chat, { key }) => pressShortcut(chat, key));
		this.#on("chat.complete", suggest);
		this.#on("chat.jump", jump);
	}

	#on<E extends ChatEvent>(event: E, handle: (chat: Chat, params: ChatEvents[E]) => unknown): void {
		this.#editor.on(event, async (params) => {
			const chat = this.#chats.get(params.chat);
			try {
				if (chat) await handle(chat, params as ChatEvents[E]);
			} catch (error) {
				chat?.fail(error);
			}
		});
	}
}
