// One answer from an agent's command-line program, as a stream of Pi's.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
	type Api,
	type AssistantMessage,
	type AssistantMessageEventStream,
	getCurrentSystemPrompt,
	type Message,
	type Model,
} from "@earendil-works/pi-ai";
import { serializeConversation } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { statePath } from "../../core/paths.ts";
import { readState, updateState } from "../../core/state.ts";
import type { Dialect, Ending, Line } from "./dialects.ts";
import { runProgram } from "./program.ts";

export interface Turn {
	dialect: Dialect;
	model: Model<Api>;
	messages: readonly Message[];
	cwd: string;
	unchecked: boolean;
	signal?: AbortSignal;
	/** Runs the program in such a way that what it changes is recorded. */
	recording<T>(work: () => Promise<T>): Promise<T>;
}

/** Holds the time of the latest answer in one of the program's own sessions, and its cost so far. */
const markOf = (id: string): string => statePath("cli-sessions", `${hashOf(id)}.json`);

/** The answer being built. */
class Reply {
	readonly message: AssistantMessage;
	readonly #stream: AssistantMessageEventStream;

	constructor({ api, provider, id }: Model<Api>, stream: AssistantMessageEventStream) {
		const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
		const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
		this.message = {
			role: "assistant",
			content: [],
			api,
			provider,
			model: id,
			usage,
			stopReason: "stop",
			timestamp: Date.now(),
		};
		this.#stream = stream;
		stream.push({ type: "start", partial: this.message });
	}

	add(type: "text" | "thinking", delta: string | undefined): void {
		if (!delta) return;
		const partial = this.message;
		if (partial.content.at(-1)?.type !== type) {
			this.#endPart();
			partial.content.push(type === "text" ? { type, text: "" } : { type, thinking: "" });
			this.#stream.push({ type: `${type}_start`, contentIndex: partial.content.length - 1, partial });
		}
		const part = partial.content.at(-1);
		if (part?.type === "text") part.text += delta;
		else if (part?.type === "thinking") part.thinking += delta;
		this.#stream.push({ type: `${type}_delta`, contentIndex: partial.content.length - 1, delta, partial });
	}

	count({ tokens: { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 }, cost = 0 }: Ending): void {
		const { usage } = this.message;
		Object.assign(usage, {
			input,
			output,
			cacheRead,
			cacheWrite,
			totalTokens: input + output + cacheRead + cacheWrite,
		});
		usage.cost.total = cost;
	}

	end(failure?: { reason: "error" | "aborted"; text: string }): void {
		this.#endPart();
		if (failure) {
			const error = Object.assign(this.message, { stopReason: failure.reason, errorMessage: failure.text });
			this.#stream.push({ type: "error", reason: failure.reason, error });
		} else this.#stream.push({ type: "done", reason: "stop", message: this.message });
	}

	#endPart(): void {
		const partial = this.message;
		const [part, contentIndex] = [partial.content.at(-1), partial.content.length - 1];
		if (part?.type === "text") this.#stream.push({ type: "text_end", contentIndex, content: part.text, partial });
		if (part?.type === "thinking")
			this.#stream.push({ type: "thinking_end", contentIndex, content: part.thinking, partial });
	}
}

/** The text of messages, with each image saved in `folder` for the program to read. */
function wordsOf(messages: readonly Message[], folder: string): string {
	const parts = messages.flatMap(({ role, content }) =>
		role !== "user" ? [] : typeof content === "string" ? { type: "text" as const, text: content } : content,
	);
	const words = parts.map((part, index) => {
		if (part.type === "text") return part.text;
		const file = join(folder, `${index}.${part.mimeType.replace(/.*\W/, "")}`);
		writeFileSync(file, part.data, "base64");
		return `Attached image: ${file}`;
	});
	return words.join("\n\n");
}

async function ask(
	{ dialect, model, cwd, unchecked, signal }: Turn,
	reply: Reply,
	input: string,
	session?: { id: string; spent: number },
): Promise<void> {
	const id = model.id.slice(model.id.indexOf(":") + 1);
	const args = [
		...dialect.args,
		...(unchecked ? dialect.unchecked : []),
		...(id === "default" ? [] : [`--model=${id}`]),
		...(session ? [`--resume=${session.id}`] : []),
	];
	let ending: Ending | undefined;
	function onLine(text: string): void {
		try {
			const line: Line = JSON.parse(text);
			if (typeof line.session_id === "string") reply.message.responseId = line.session_id;
			const meaning = dialect.read(line);
			reply.add("thinking", meaning?.thinking);
			reply.add("text", meaning?.text);
			ending = meaning?.ending ?? ending;
		} catch {
			// These programs print notices among their events.
		}
	}
	const complaint = await runProgram(dialect.program, args, { cwd, input, signal, onLine });
	const { responseId, timestamp } = reply.message;
	// A resumed session reports all that it has cost so far.
	const spent = ending?.cost ?? session?.spent ?? 0;
	if (ending) reply.count({ ...ending, cost: Math.max(spent - (session?.spent ?? 0), 0) });
	if (responseId) await updateState(markOf(responseId), (mark) => Object.assign(mark, { latest: timestamp, spent }));
	const failure = ending?.error ?? complaint ?? (ending ? undefined : `${dialect.program} ended without a result.`);
	if (failure) throw new Error(failure);
}

async function converse(turn: Turn, reply: Reply, folder: string): Promise<void> {
	const { messages, model, signal } = turn;
	const known = messages.findLastIndex(({ role }) => role === "assistant") + 1;
	const news = wordsOf(messages.slice(known), folder);
	const last = messages[known - 1];
	// After a move in the tree, or a fork, the program's session holds turns that this one does not.
	const session = last?.role === "assistant" && last.provider === model.provider ? last.responseId : undefined;
	const mark = session ? readState(markOf(session)) : {};
	if (session && mark.latest === last?.timestamp) {
		try {
			return await ask(turn, reply, news, { id: session, spent: Number(mark.spent) || 0 });
		} catch (error) {
			// It may have lost that session. Once it has begun to act, a second try would repeat what it did.
			if (signal?.aborted || reply.message.content.length > 0) throw error;
		}
	}
	const history = serializeConversation(messages.slice(0, known).filter(({ role }) => role !== "system"));
	const background = [getCurrentSystemPrompt(messages), history && `The conversation so far:\n\n${history}`].filter(
		Boolean,
	);
	await ask(turn, reply, `<context>\n${background.join("\n\n")}\n</context>\n\n${news}`);
}

export async function answer(turn: Turn, stream: AssistantMessageEventStream): Promise<void> {
	const reply = new Reply(turn.model, stream);
	const folder = mkdtempSync(join(tmpdir(), "pi-images-"));
	try {
		await turn.recording(() => converse(turn, reply, folder));
		reply.end();
	} catch (error) {
		reply.end({ reason: turn.signal?.aborted ? "aborted" : "error", text: messageOf(error) });
	} finally {
		rmSync(folder, { recursive: true, force: true });
	}
}
