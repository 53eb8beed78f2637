// A stretch of a session's branch, as the browser shows it. Entry ids are the cursor, so nothing is lost or doubled.
import type { AgentSession, SessionEntry } from "@earendil-works/pi-coding-agent";
import { inWords, textOf } from "../../transcript/messages.ts";
import type { Excerpt, Item, Part } from "./wire.ts";

type Message = AgentSession["messages"][number];

const [FIRST, PAGE] = [40, 400];
const MOST_OUTPUT = 50_000;

const cut = (text: string): string =>
	text.length > MOST_OUTPUT ? `${text.slice(0, MOST_OUTPUT)}\n… the rest is in the session` : text;

function partsOf(message: Message): Pick<Item, "from" | "parts"> | undefined {
	switch (message.role) {
		case "user":
			return { from: "user", parts: [{ kind: "text", text: textOf(message.content) }] };
		case "toolResult":
			return {
				from: "tool",
				parts: [
					{ kind: "result", id: message.toolCallId, text: cut(textOf(message.content)), failed: message.isError },
				],
			};
		case "bashExecution":
			return {
				from: "shell",
				parts: [{ kind: "call", id: "", name: "!", subject: message.command, text: cut(message.output) }],
			};
		case "assistant": {
			const parts = message.content.map((part): Part => {
				if (part.type === "text") return { kind: "text", text: part.text };
				if (part.type === "thinking") return { kind: "thinking", text: part.thinking };
				const subject = Object.values(part.arguments).find((value) => typeof value === "string") ?? "";
				return {
					kind: "call",
					id: part.id,
					name: part.name,
					subject: subject.slice(0, 200),
					text: cut(JSON.stringify(part.arguments, null, 2)),
				};
			});
			const failure =
				message.stopReason === "aborted" ? "Stopped." : message.errorMessage && inWords(message.errorMessage);
			return { from: "assistant", parts: failure ? [...parts, { kind: "error", text: failure }] : parts };
		}
		default:
			return undefined;
	}
}

function itemOf(entry: SessionEntry): Item | undefined {
	const head = { id: entry.id, time: entry.timestamp };
	if (entry.type === "compaction" || entry.type === "branch_summary")
		return { ...head, from: "summary", parts: [{ kind: "text", text: entry.summary }] };
	if (entry.type === "custom_message" && entry.display)
		return { ...head, from: entry.customType, parts: [{ kind: "text", text: textOf(entry.content) }] };
	const said = entry.type === "message" ? partsOf(entry.message) : undefined;
	return said && { ...head, ...said };
}

export function excerptOf(session: AgentSession, { after, before }: { after?: string; before?: string }): Excerpt {
	const branch = session.sessionManager.getBranch();
	const at = branch.findLastIndex(({ id }) => id === (after ?? before));
	// A browser that is on another branch, or far behind, starts again from the end.
	const fresh = at < 0 || (after !== undefined && branch.length - at > PAGE);
	const [start, end] = fresh
		? [branch.length - FIRST, branch.length]
		: before
			? [at - PAGE, at]
			: [at + 1, branch.length];
	const partial = session.agent.state.streamingMessage;
	const streaming = partial?.role === "assistant" ? partsOf(partial) : undefined;
	return {
		items: branch.slice(Math.max(start, 0), end).flatMap((entry) => itemOf(entry) ?? []),
		fresh,
		earlier: start > 0,
		streaming: streaming && { ...streaming, id: "streaming", time: new Date().toISOString() },
	};
}
