import { setImmediate as nextTurn } from "node:timers/promises";
import {
	type AgentSession,
	type AgentSessionEvent,
	type AgentSessionRuntime,
	createAgentSessionRuntime,
	getAgentDir,
	type SessionStats,
} from "@earendil-works/pi-coding-agent";
import { messageOf } from "../core/errors.ts";
import { warmUp } from "../core/warm-up.ts";
import type { Editor } from "../editor/editor.ts";
import type { ChatEvents, ChatState, Placing } from "../editor/protocol/chat.ts";
import { ansi } from "../transcript/ansi.ts";
import type { Block } from "../transcript/block.ts";
import { Conversation } from "../transcript/conversation.ts";
import { type Level, notice, textOf } from "../transcript/messages.ts";
import { oneLine, row } from "../transcript/sections.ts";
import type { Views } from "../views/types.ts";
import { chatViews } from "./chat-views.ts";
import { announceCommands } from "./completion.ts";
import { Display } from "./display.ts";
import { bindExtensions } from "./extensions/bind.ts";
import { dialogs } from "./extensions/dialogs.ts";
import { extensionRenderers } from "./extensions/renderers.ts";
import { Footer } from "./footer.ts";
import { openSession } from "./open-session.ts";
import { refreshModels, runtimeFactory } from "./runtime.ts";
import type { Seat } from "./seat.ts";
import { settleUnclaimed } from "./settle.ts";

type Opening = ChatEvents["chat.open"];

const TITLE: Block = {
	draw: () => ({ section: row(["Pi", "PinionHeading"], ["  g? lists the keys", "PinionMuted"]) }),
};
/** Events that come by the thousand and change neither the state nor the footer. */
const STREAMING = new Set(["message_update", "tool_execution_update", "bash_execution_update"]);

/** One chat in Neovim, and the Pi session behind it, which `/new`, `/resume` and `/fork` replace. */
export class Chat {
	readonly id: string;
	readonly seat: Seat;
	readonly views: Views;
	/** Every chat of this host, by id. */
	readonly siblings: Map<string, Chat>;
	readonly footer = new Footer();
	readonly display: Display;
	/** Aborted when the chat ends. */
	readonly closing = new AbortController();
	/** Resolves at the first prompt. Until then nobody is asked about trust. */
	readonly prompted = Promise.withResolvers<void>();
	/** Resolves once the first start has ended, well or badly, or waits for the user. */
	readonly opened = Promise.withResolvers<void>();
	/** The prompt buffer's text. */
	draft = "";
	/** Aborted, and replaced, when the user aborts. */
	stopper = new AbortController();
	/** Aborted, and replaced, when the session's extensions end. */
	extensionsEnd = new AbortController();
	/** Submitted texts are taken one at a time, in order. */
	lane: Promise<unknown> = Promise.resolve();
	/** The Neovim of each prompt or command that has yet to settle. */
	readonly unsettled = new Set<{ editor: Editor }>();
	/** What a built-in command is doing, for the footer. */
	#task: string | undefined;
	#questions = 0;
	/** Counting takes time in the session's length, so a run counts only after each answer or summary. */
	#stats: SessionStats | undefined;
	#opening: Opening;
	#runtime: AgentSessionRuntime | undefined;
	#conversation: Conversation | undefined;
	#starting: Promise<void> | undefined;
	#replacing: Promise<unknown> = Promise.resolve();

	constructor(seat: Seat, opening: Opening, siblings: Map<string, Chat>) {
		this.id = opening.chat;
		this.seat = seat;
		this.views = chatViews(this);
		this.siblings = siblings;
		this.#opening = opening;
		this.display = new Display(seat, this.id, {
			footer: this.footer,
			state: () => this.#state(),
			unsaved: () => this.#conversation?.unsaved ?? [],
			onResize: () => this.display.transcript.touch(this.footer),
		});
		this.ready()
			.finally(this.opened.resolve)
			.then(
				() => this.#prepare(),
				(error) => this.fail(error),
			);
	}

	get editor(): Editor {
		return this.seat.editor;
	}

	get working(): boolean {
		return this.#task !== undefined || this.#runtime?.session.isIdle === false;
	}

	/** Whether a question of this chat's has no answer yet. */
	get waiting(): boolean {
		return this.#questions > 0;
	}

	/** The session's name, or else its first prompt. */
	get label(): string {
		const session = this.#runtime?.session;
		const first = session?.messages.find((message) => message.role === "user");
		return oneLine(session?.sessionName ?? (first ? textOf(first.content) : "New session"), 40);
	}

	get started(): boolean {
		return this.#runtime !== undefined;
	}

	get runtime(): AgentSessionRuntime {
		if (!this.#runtime) throw new Error("The session has not started yet.");
		return this.#runtime;
	}

	get session(): AgentSession {
		return this.runtime.session;
	}

	get conversation(): Conversation {
		if (!this.#conversation) throw new Error("The session has not started yet.");
		return this.#conversation;
	}

	get cwd(): string {
		return this.#runtime?.cwd ?? this.#opening.cwd;
	}

	/** Whether the session's model is one that the user is signed in to. */
	get hasModel(): boolean {
		const { model, modelRuntime } = this.session;
		return model !== undefined && modelRuntime.hasConfiguredAuth(model.provider);
	}

	/** Resolves when there is a session to talk to. A start that failed is tried again. */
	async ready(): Promise<void> {
		await this.#replacing;
		this.#starting ??= this.#start().catch((error) => {
			this.#starting = undefined;
			throw error;
		});
		await this.#starting;
	}

	/** Runs a step that replaces the session or its extensions, and holds prompts back meanwhile. */
	replace<T>(step: (runtime: AgentSessionRuntime) => Promise<T>): Promise<T> {
		const result = step(this.runtime);
		this.#replacing = result.catch(() => {});
		return result;
	}

	/** Shows `activity` in the footer while `work` runs. */
	async during<T>(activity: string, work: Promise<T>): Promise<T> {
		this.#task = activity;
		this.display.refresh();
		try {
			return await work;
		} finally {
			this.#task = undefined;
			this.display.refresh();
		}
	}

	say(text: string, level?: Level): void {
		this.display.transcript.add(notice(text, level));
		this.display.refresh();
	}

	fail(error: unknown): void {
		console.error(error);
		this.say(messageOf(error), "error");
	}

	/** Adds text to the prompt buffer, keeping what the user has there. */
	offer(text: string, how: Placing = "offer"): void {
		this.editor.post("chat.remote.draft", { chat: this.id, text, how });
	}

	/** Returns the prompts that wait for a turn to the draft, since that turn is being stopped. */
	takeBackQueue(): void {
		if (!this.#runtime) return;
		const { steering, followUp } = this.session.clearQueue();
		if (steering.length + followUp.length > 0) this.offer([...steering, ...followUp].join("\n\n"), "append");
	}

	countQuestion(change: 1 | -1): void {
		this.#questions += change;
		this.display.refresh();
	}

	/** Draws the session's current branch afresh. */
	redraw(): void {
		const entries = this.session.sessionManager.getBranch();
		this.#conversation = new Conversation(
			this.display.transcript,
			extensionRenderers(this),
			this.cwd,
			[TITLE],
			entries,
		);
		this.display.refresh();
	}

	/** Ends the dialogs, widgets and statuses of extensions that are going away. */
	endExtensions(): void {
		this.extensionsEnd.abort();
		this.extensionsEnd = new AbortController();
		this.footer.clearExtensions();
	}

	async close(): Promise<void> {
		this.closing.abort();
		this.stopper.abort();
		this.#runtime?.session.abortBash();
		await this.#runtime?.dispose();
	}

	async #start(): Promise<void> {
		const askTrust = async () => {
			if (!this.#runtime) this.display.transcript.replace([TITLE, notice(UNDECIDED)]);
			this.opened.resolve();
			await this.prompted.promise;
			return dialogs(this);
		};
		const { sessionManager, warning } = await openSession(this.#opening);
		const runtime = await createAgentSessionRuntime(
			runtimeFactory({ askTrust, onProgress: (message) => this.say(message), views: this.views }),
			{ cwd: sessionManager.getCwd(), agentDir: getAgentDir(), sessionManager },
		);
		runtime.setBeforeSessionInvalidate(() => {
			this.takeBackQueue();
			this.endExtensions();
		});
		runtime.setRebindSession(() => this.#bind());
		this.#runtime = runtime;
		await this.#bind();
		if (warning) this.say(warning, "warning");
	}

	async #bind(): Promise<void> {
		this.redraw();
		for (const { message, type } of this.runtime.takeUnreportedDiagnostics()) this.say(message, type);
		if (!this.session.settingsManager.isProjectTrusted()) this.say(UNTRUSTED, "warning");
		this.session.subscribe((event) => this.#handle(event));
		await bindExtensions(this);
		if (!this.hasModel) this.say("No model is set up yet. Type a prompt or /login, and you will be led through it.");
		announceCommands(this);
		this.display.refresh();
	}

	/** Uses the time until the first prompt. */
	async #prepare(): Promise<void> {
		await nextTurn();
		if (this.hasModel && this.unsettled.size === 0) await warmUp(this.session).catch(console.error);
		if (!process.env.PI_OFFLINE) await refreshModels(this.runtime.services);
	}

	#handle(event: AgentSessionEvent): void {
		this.conversation.handle(event);
		if (STREAMING.has(event.type)) return;
		if (event.type === "queue_update") this.footer.queue = event;
		else if (event.type === "message_start" && event.message.role === "user") void settleUnclaimed(this);
		else if (event.type === "turn_end" || event.type === "compaction_end") this.#stats = undefined;
		else if (event.type === "agent_start") this.#fire("Started", {});
		else if (event.type === "tool_execution_start")
			this.#fire("ToolCall", { tool: event.toolName, id: event.toolCallId });
		this.display.refresh();
	}

	#fire(name: string, data: object): void {
		this.editor.post("editor.events.fire", { name, data: { ...data, cwd: this.cwd } });
	}

	#state(): ChatState | undefined {
		if (!this.#runtime) return undefined;
		const { session, footer } = this;
		if (!this.#stats || !session.isStreaming) this.#stats = session.getSessionStats();
		const { cost, contextUsage } = this.#stats;
		const working = session.isStreaming ? (footer.workingMessage ?? "Working…") : undefined;
		footer.activity = session.isCompacting ? "Summarising…" : (this.#task ?? working);
		return {
			cwd: this.cwd,
			busy: this.working,
			waiting: this.waiting,
			label: this.label,
			statuses: [...footer.statuses].flatMap(([key, text]) => (key.startsWith("pinion") ? ansi(text).lines : [])),
			sessionId: session.sessionId,
			file: session.sessionFile,
			name: session.sessionName,
			model: this.hasModel ? session.model?.id : undefined,
			thinking: session.supportsThinking() ? session.thinkingLevel : undefined,
			context: contextUsage?.percent ?? undefined,
			cost,
			queued: [...footer.queue.steering, ...footer.queue.followUp],
		};
	}
}

const UNDECIDED =
	"This folder has Pi settings or extensions of its own. Your first prompt will ask whether to trust it.";
const UNTRUSTED = "This folder is not trusted, so its own Pi settings and extensions are off. /trust changes that.";
