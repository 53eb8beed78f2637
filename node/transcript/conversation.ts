import type { AssistantMessage, AssistantMessageEvent } from "@earendil-works/pi-ai";
import type { AgentSessionEvent, CustomEntry, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Block } from "./block.ts";
import { type Content, inWords, notice, Prose, rendered, textOf, titled, userMessage } from "./messages.ts";
import type { Section } from "./sections.ts";
import { ToolCall } from "./tool-call.ts";

type Message = Extract<AgentSessionEvent, { type: "message_end" }>["message"];
type CustomMessage = Extract<Message, { role: "custom" }>;
export type ShellResult = Pick<Extract<Message, { role: "bashExecution" }>, "output" | "exitCode" | "cancelled">;

/** The custom entry that keeps what had streamed when a host died. Its data is `{ text }`. */
export const INTERRUPTED = "pinion-interrupted";

/** Other extensions' ways to draw. Each gives nothing when no extension has one. */
export interface Renderers {
	tool(call: ToolCall): Section | undefined;
	message(message: CustomMessage, expanded: boolean): Section | undefined;
	entry(entry: CustomEntry, expanded: boolean): Section | undefined;
}

/** Where blocks go; a `Transcript` is one. */
export interface Sink {
	add(block: Block): void;
	touch(block: Block): void;
	grew(block: Block): void;
	replace(blocks: readonly Block[]): void;
}

/** Turns a session's stored entries and live events into blocks. */
export class Conversation {
	readonly #sink: Sink;
	readonly #renderers: Renderers;
	readonly #cwd: string;
	#add: (block: Block) => void;
	/** Calls that have no result yet, by id. */
	readonly #calls = new Map<string, ToolCall>();
	/** The blocks of the message that is streaming, by content index. */
	readonly #streaming = new Map<number, Prose | ToolCall>();

	/** Fills `sink` with `intro` and then the entries of a branch. */
	constructor(sink: Sink, renderers: Renderers, cwd: string, intro: Block[], entries: readonly SessionEntry[]) {
		this.#sink = sink;
		this.#renderers = renderers;
		this.#cwd = cwd;
		const blocks = [...intro];
		this.#add = (block) => blocks.push(block);
		for (const entry of entries) this.#entry(entry);
		this.#abandonCalls();
		sink.replace(blocks);
		this.#add = (block) => sink.add(block);
	}

	/** The blocks that the session file does not hold yet. */
	get unsaved(): Block[] {
		return [...this.#streaming.values()];
	}

	handle(event: AgentSessionEvent): void {
		if (event.type === "message_update") this.#stream(event.assistantMessageEvent);
		else if (event.type === "message_end") this.#message(event.message);
		else if (event.type === "entry_appended") this.#entry(event.entry);
		else if (event.type === "agent_settled") this.#abandonCalls();
		else if (event.type === "tool_execution_start") this.#updateCall(event.toolCallId, { stage: "running" });
		else if (event.type === "tool_execution_update")
			this.#updateCall(event.toolCallId, { result: event.partialResult });
		else if (event.type === "tool_execution_end") {
			const { result, durationMs, isError } = event;
			this.#updateCall(event.toolCallId, { result, durationMs, stage: isError ? "failed" : "done" });
		} else if (event.type === "auto_retry_start" || event.type === "summarization_retry_scheduled") {
			const wait = Math.ceil(event.delayMs / 1000);
			this.#add(notice(`Trying again in ${wait} s (${event.attempt} of ${event.maxAttempts}).`, "warning"));
		} else if (event.type === "compaction_end") {
			const failure = notice(
				inWords(event.errorMessage ?? "Compaction was stopped."),
				event.aborted ? "info" : "error",
			);
			this.#add(event.result ? compaction(event.result) : failure);
		}
	}

	/** Shows one of the user's own shell commands. */
	shell(command: string): { output(piece: string): void; finish(result: ShellResult): void } {
		const call = Object.assign(new ToolCall(this.#cwd, () => undefined), { name: "!", args: { command } });
		this.#add(call);
		return {
			output: (piece) => {
				call.result = { content: (textOf(call.result?.content ?? "") + piece).slice(-4000) };
				this.#sink.touch(call);
			},
			finish: ({ output, exitCode, cancelled }) => {
				const failure = cancelled ? "Stopped." : exitCode ? `Exit code ${exitCode}.` : "";
				call.result = { content: [output.trimEnd(), failure].filter(Boolean).join("\n") };
				call.stage = failure ? "failed" : "done";
				this.#sink.touch(call);
			},
		};
	}

	#entry(entry: SessionEntry): void {
		if (entry.type === "message") this.#message(entry.message);
		else if (entry.type === "custom_message") this.#message({ ...entry, role: "custom", timestamp: 0 });
		else if (entry.type === "compaction") this.#add(compaction(entry));
		else if (entry.type === "branch_summary") this.#add(titled("Summary of a branch", entry.summary, "closed"));
		else if (entry.type === "custom" && entry.customType === INTERRUPTED) {
			this.#add(new Prose(false, String(Reflect.get(Object(entry.data), "text"))));
			this.#add(notice("The answer was cut off here, and the model does not remember it.", "warning"));
		} else if (entry.type === "custom" && this.#renderers.entry(entry, false)) {
			this.#add(rendered((expanded) => this.#renderers.entry(entry, expanded)));
		}
	}

	#message(message: Message): void {
		if (message.role === "user") this.#add(userMessage(message.content));
		else if (message.role === "assistant") this.#assistant(message);
		else if (message.role === "bashExecution") this.shell(message.command).finish(message);
		else if (message.role === "toolResult") {
			this.#updateCall(message.toolCallId, { result: message, stage: message.isError ? "failed" : "done" });
			this.#calls.delete(message.toolCallId);
		} else if (message.role === "custom" && message.display) {
			const otherwise = titled(message.customType, textOf(message.content as Content));
			this.#add(rendered((expanded) => this.#renderers.message(message, expanded), otherwise));
		}
	}

	#stream(event: AssistantMessageEvent): void {
		if (event.type === "text_delta" || event.type === "thinking_delta") {
			const prose = this.#prose(event.contentIndex, event.type === "thinking_delta");
			prose.append(event.delta);
			this.#sink.grew(prose);
		} else if (event.type === "toolcall_start" || event.type === "toolcall_delta") {
			const part = event.partial.content[event.contentIndex];
			if (part?.type === "toolCall") this.#call(event.contentIndex, part);
		}
	}

	#assistant(message: AssistantMessage): void {
		for (const [index, part] of message.content.entries()) {
			if (part.type === "toolCall") {
				this.#calls.set(part.id, Object.assign(this.#call(index, part), { stage: "waiting" }));
			} else {
				const prose = this.#prose(index, part.type === "thinking");
				prose.finish(part.type === "thinking" ? part.thinking : part.text);
				if (part.type === "thinking") this.#sink.touch(prose);
				else this.#sink.grew(prose);
			}
		}
		this.#streaming.clear();
		const { stopReason, errorMessage = "no reason given" } = message;
		if (stopReason === "aborted") this.#add(notice("Stopped."));
		else if (stopReason === "error") this.#add(notice(`The request failed: ${inWords(errorMessage)}`, "error"));
		else if (stopReason === "length") this.#add(notice("The answer reached the model's length limit.", "warning"));
	}

	#part<T extends Prose | ToolCall>(index: number, kind: new (...args: never[]) => T, create: () => T): T {
		const known = this.#streaming.get(index);
		if (known instanceof kind) return known;
		const block = create();
		this.#streaming.set(index, block);
		this.#add(block);
		return block;
	}

	#prose(index: number, thinking: boolean): Prose {
		return this.#part(index, Prose, () => new Prose(thinking));
	}

	#call(index: number, part: { id: string; name: string; arguments: Record<string, unknown> }): ToolCall {
		const call = this.#part(index, ToolCall, () => new ToolCall(this.#cwd, this.#renderers.tool));
		this.#sink.touch(Object.assign(call, { id: part.id, name: part.name, args: part.arguments ?? {} }));
		return call;
	}

	#updateCall(id: string, fields: Partial<Pick<ToolCall, "stage" | "result" | "durationMs">>): void {
		const call = this.#calls.get(id);
		if (call) this.#sink.touch(Object.assign(call, fields));
	}

	#abandonCalls(): void {
		for (const id of this.#calls.keys())
			this.#updateCall(id, { stage: "failed", result: { content: "Did not finish." } });
		this.#calls.clear();
	}
}

function compaction({ summary, tokensBefore }: { summary: string; tokensBefore: number }): Block {
	return titled(`Compacted ${tokensBefore.toLocaleString("en")} tokens into a summary`, summary, "closed");
}
