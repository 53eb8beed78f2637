// An entry in words.

import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { CHECKPOINT, fieldOf, RESTORE, RETURN_POINT, TASK } from "../../core/branches.ts";
import { countOf } from "../../core/words.ts";
import { textOf } from "../../transcript/messages.ts";
import type { Style } from "../../views/types.ts";

/** The tree's tabs, by how much they show. */
export const PROMPTS = 0;
export const CONVERSATION = 1;
export const STEPS = 2;
export const EVERYTHING = 3;

export interface Description {
	who: string;
	text: string;
	style?: Style;
}

/** The arguments of each tool call, by its id. */
export type Calls = () => Map<string, object>;

const LANDMARKS = [CHECKPOINT, RETURN_POINT, TASK, RESTORE];

/** The least of the tabs that shows an entry. */
export function levelOf(entry: SessionEntry): number {
	if (entry.type === "custom") return LANDMARKS.includes(entry.customType) ? PROMPTS : EVERYTHING;
	if (entry.type === "custom_message") return entry.display ? CONVERSATION : EVERYTHING;
	if (entry.type === "compaction" || entry.type === "branch_summary") return PROMPTS;
	if (entry.type !== "message" || entry.message.role === "system") return EVERYTHING;
	const { message } = entry;
	if (message.role === "user") return PROMPTS;
	if (message.role !== "assistant") return message.role === "toolResult" ? STEPS : CONVERSATION;
	// A message that only calls tools is seen in their results.
	const speaks = message.stopReason !== "toolUse" || message.content?.some((part) => part.type === "text" && part.text);
	return speaks ? CONVERSATION : EVERYTHING;
}

export function callsIn(entries: SessionEntry[]): Map<string, object> {
	const calls = new Map<string, object>();
	for (const entry of entries) {
		if (entry.type !== "message" || entry.message.role !== "assistant") continue;
		for (const part of entry.message.content ?? []) if (part.type === "toolCall") calls.set(part.id, part.arguments);
	}
	return calls;
}

function describeMessage({ message }: Extract<SessionEntry, { type: "message" }>, calls: Calls): Description {
	switch (message.role) {
		case "user":
			return { who: "you", text: textOf(message.content ?? ""), style: "accent" };
		case "assistant": {
			const parts = message.content ?? [];
			const said = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
			const called = parts.flatMap((part) => (part.type === "toolCall" ? part.name : [])).join(", ");
			const text = said || message.errorMessage || (called ? `calls ${called}` : `(${message.stopReason})`);
			return { who: "pi", text, style: message.stopReason === "error" ? "error" : undefined };
		}
		case "toolResult": {
			const subject = Object.values(calls().get(message.toolCallId) ?? {}).find((value) => typeof value === "string");
			const text = `${message.toolName} ${subject ?? ""}\n${textOf(message.content ?? "")}`;
			return { who: "tool", text, style: message.isError ? "error" : "muted" };
		}
		case "bashExecution":
			return { who: "shell", text: `${message.command}\n${message.output}`, style: "muted" };
		default:
			return { who: "note", text: `${message.role} message`, style: "muted" };
	}
}

function describeCustom(entry: Extract<SessionEntry, { type: "custom" }>): Description {
	const landmark = (who: string, text: string): Description => ({ who, text, style: "warning" });
	switch (entry.customType) {
		case RETURN_POINT:
			return landmark("branch", "↩ return point");
		case CHECKPOINT:
			return landmark("branch", "starts here");
		case TASK:
			return landmark("task", fieldOf(entry, "prompt") ?? "");
		case RESTORE:
			return landmark("files", `restored ${countOf(Number(Object(entry.data).files), "file")}`);
		default:
			return { who: "note", text: entry.customType, style: "muted" };
	}
}

export function describe(entry: SessionEntry, calls: Calls): Description {
	switch (entry.type) {
		case "message":
			return describeMessage(entry, calls);
		case "custom":
			return describeCustom(entry);
		case "compaction":
		case "branch_summary":
			// Pi begins a branch's summary with the same two lines each time.
			return {
				who: "summary",
				text: String(entry.summary).replace(/^The user explored .*\n.*\n+/, ""),
				style: "success",
			};
		case "custom_message":
			return { who: "note", text: textOf(entry.content ?? ""), style: "muted" };
		case "model_change":
			return { who: "note", text: `model ${entry.modelId}`, style: "muted" };
		default:
			return { who: "note", text: entry.type.replaceAll("_", " "), style: "muted" };
	}
}
