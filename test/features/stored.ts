// Session files, as Pi would have written them.
import { join } from "node:path";

const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, totalTokens: 2, cost };
const assistant = { role: "assistant", api: "openai-completions", provider: "scripted", model: "one", usage };
const text = (words) => [{ type: "text", text: words }];

export const user = (words) => ({ role: "user", content: text(words) });
export const answer = (words) => ({ ...assistant, stopReason: "stop", content: text(words) });
export const calls = (ids, stopReason = "toolUse") => ({
	...assistant,
	stopReason,
	content: ids.map((id) => ({ type: "toolCall", id, name: "read", arguments: { path: id } })),
});
export const result = (id, words = id) => ({
	role: "toolResult",
	toolCallId: id,
	toolName: "read",
	content: text(words),
});

/** The lines of a session in which each message or entry follows the one before. Their ids are e0, e1 and so on. */
export function sessionLines(items, { cwd = "/", id = "stored", timestamp = "2026-05-04T10:00:00.000Z" } = {}) {
	const entries = items.map((item, index) => ({
		type: "message",
		id: `e${index}`,
		parentId: index ? `e${index - 1}` : null,
		timestamp,
		...(item.role ? { message: item } : item),
	}));
	return [{ type: "session", version: 3, id, timestamp, cwd }, ...entries].map((entry) => JSON.stringify(entry));
}

/** Writes a session where Pi keeps those of `cwd`, after `damage` has had its lines, and returns its file. */
export function store(box, id, items, { cwd = box.project, damage = (lines) => lines, timestamp } = {}) {
	const folder = join(box.agentDir, "sessions", `--${cwd.slice(1).replaceAll("/", "-")}--`);
	return box.write(
		join(folder, `2026_${id}.jsonl`),
		`${damage(sessionLines(items, { cwd, id, timestamp })).join("\n")}\n`,
	);
}
