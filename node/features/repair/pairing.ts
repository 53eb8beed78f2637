// Providers want each tool call answered once, and before anything else is said.
import { randomBytes } from "node:crypto";
import type { SessionEntry, SessionMessageEntry } from "@earendil-works/pi-coding-agent";

export interface Mend {
	tool: string;
	fault: "unanswered" | "orphaned" | "doubled" | "late";
}

/** An assistant's message, and what has become of its calls. */
interface Round {
	unanswered: Map<string, string>;
	/** The message or its last timely result, and what is to follow that. */
	end: SessionEntry;
	added: SessionEntry[];
}

const INTERRUPTED = "Error: session interrupted — tool call did not complete";

export const newId = (): string => randomBytes(4).toString("hex");

function interrupted({ timestamp }: SessionEntry, toolCallId: string, toolName: string): SessionMessageEntry {
	const content = [{ type: "text" as const, text: INTERRUPTED }];
	const message = { role: "toolResult" as const, toolCallId, toolName, content, isError: true, timestamp: Date.now() };
	return { type: "message", id: newId(), parentId: null, timestamp, message };
}

/** Whether the model sees this as something said. Pi itself holds a system message back until the results are in. */
function interrupts(entry: SessionEntry): boolean {
	if (entry.type === "message") return entry.message.role !== "system";
	return ["custom_message", "branch_summary", "compaction"].includes(entry.type);
}

/**
 * The entries that a branch should have, in order; their `parentId`s are the caller's to set. A late result is copied
 * and not moved, since other branches may hang from it.
 */
export function pairCalls(path: SessionEntry[]): { path: SessionEntry[]; mends: Mend[] } {
	const mends: Mend[] = [];
	const kept: SessionEntry[] = [];
	const rounds: Round[] = [];
	/** Some providers number their calls anew in each message, so the latest call of an id counts. */
	const callers = new Map<string, Round>();
	let current: Round | undefined;
	for (const entry of path) {
		const message = entry.type === "message" ? entry.message : undefined;
		if (message?.role === "toolResult") {
			const [round, tool] = [callers.get(message.toolCallId), message.toolName];
			if (!round?.unanswered.delete(message.toolCallId)) {
				mends.push({ tool, fault: round ? "doubled" : "orphaned" });
			} else if (round === current) {
				round.end = entry;
				kept.push(entry);
			} else {
				round.added.push({ ...entry, id: newId() });
				mends.push({ tool, fault: "late" });
			}
			continue;
		}
		kept.push(entry);
		if (interrupts(entry)) current = undefined;
		// Pi does not send a message that failed or was aborted, so a result of its calls has no call.
		if (message?.role !== "assistant" || ["error", "aborted"].includes(message.stopReason)) continue;
		const calls = (message.content ?? []).filter((part) => part.type === "toolCall");
		current = { unanswered: new Map(calls.map(({ id, name }) => [id, name])), end: entry, added: [] };
		rounds.push(current);
		for (const { id } of calls) callers.set(id, current);
	}
	for (const { unanswered, end, added } of rounds) {
		for (const [id, tool] of unanswered) {
			added.push(interrupted(end, id, tool));
			mends.push({ tool, fault: "unanswered" });
		}
	}
	const additions = new Map(rounds.map(({ end, added }) => [end, added]));
	return { path: kept.flatMap((entry) => [entry, ...(additions.get(entry) ?? [])]), mends };
}
