// What the index keeps of one session file.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { linesOf, parseLine } from "../session-lines.ts";

export interface Digest {
	sessionId: string;
	cwd: string;
	/** Its name, or else the start of its first prompt. */
	title: string;
	/** When something was last said, in epoch milliseconds. */
	modified: number;
	messages: number;
	/** Its name, prompts, answers and summaries, on every branch. */
	text: string;
}

const TITLE_LENGTH = 200;
/** Tool results are most of a file. Pi writes a message's role this near the start of its line. */
const RESULT = Buffer.from('"message":{"role":"toolResult"');
const HEAD_BYTES = 200;

function wordsOf(entry: SessionEntry): string {
	if (entry.type === "compaction" || entry.type === "branch_summary") return String(entry.summary ?? "");
	if (entry.type !== "message" || (entry.message.role !== "user" && entry.message.role !== "assistant")) return "";
	const content = entry.message.content ?? "";
	return typeof content === "string"
		? content
		: content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

/** Reads what it can of a damaged file. One that is no session gives nothing. */
export function digest(bytes: Buffer): Digest | undefined {
	const found = { sessionId: "", cwd: "", modified: 0, messages: 0 };
	const texts: string[] = [];
	let [name, firstPrompt] = ["", ""];
	for (const line of linesOf(bytes)) {
		if (line.subarray(0, HEAD_BYTES).includes(RESULT)) {
			found.messages++;
			continue;
		}
		const entry = parseLine(line);
		if (typeof entry === "string") continue;
		if (entry.type === "session" || entry.type === "message")
			found.modified = Date.parse(entry.timestamp) || found.modified;
		if (entry.type === "session") {
			Object.assign(found, { sessionId: String(entry.id), cwd: String(entry.cwd ?? "") });
			continue;
		}
		const words = wordsOf(entry);
		if (words) texts.push(words);
		if (entry.type === "session_info") name = String(entry.name ?? "").trim();
		if (entry.type !== "message" || entry.message.role === "system") continue;
		found.messages++;
		if (entry.message.role === "user") firstPrompt ||= words;
	}
	if (!found.sessionId && found.messages === 0) return undefined;
	const title = (name || firstPrompt || "(no prompt)").slice(0, TITLE_LENGTH).toWellFormed();
	return { ...found, title, text: [name, ...texts].join("\n").trim() };
}
