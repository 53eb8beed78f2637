// Generated inputs.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const paragraph = (n) =>
	`The **parser** in \`src/part${n}.ts\` reads each record once, and keeps only what a later step needs. It reports the first error with its line, so that nobody has to guess.`;

const listing = (n) =>
	`export function total${n}(items: Item[]): number {\n\t// Skips what was refunded.\n\tconst kept = items.filter((item) => item.state !== "refunded");\n\treturn kept.reduce((sum, item) => sum + item.price * ${n}, 0);\n}`;

/** Markdown with code, in `count` pieces of five characters, and then a marker. */
export function deltas(count, marker) {
	let text = "";
	for (let n = 0; text.length < count * 5; n++) {
		text += `## Step ${n}\n\n${paragraph(n)}\n\n- one point\n- and *another*\n\n\`\`\`ts\n${listing(n)}\n\`\`\`\n\n`;
	}
	return [...text.match(/.{1,5}/gs), `\n\n${marker}`];
}

/** Stores a session of prompts, tool calls, results and answers that ends in a marker, and returns its file. */
export function storeSession(box, messages, marker) {
	const timestamp = new Date().toISOString();
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
	const usage = { input: 10, output: 10, cacheRead: 0, cacheWrite: 0, totalTokens: 20, cost };
	const assistant = { role: "assistant", api: "openai-completions", provider: "scripted", model: "one", usage };
	const text = (words) => [{ type: "text", text: words }];
	const entries = Array.from({ length: messages / 4 }, (_, n) => [
		{ role: "user", content: text(`Question ${n}: what does this part do?`) },
		{
			...assistant,
			stopReason: "toolUse",
			content: [{ type: "toolCall", id: `c${n}`, name: "read", arguments: { path: `src/part${n}.ts` } }],
		},
		{
			role: "toolResult",
			toolCallId: `c${n}`,
			toolName: "read",
			isError: false,
			content: text(`${listing(n)}\n`.repeat(4)),
		},
		{
			...assistant,
			stopReason: "stop",
			content: text(
				`${paragraph(n)}\n\n\`\`\`ts\n${listing(n)}\n\`\`\`\n\n${n === messages / 4 - 1 ? marker : "Done."}`,
			),
		},
	])
		.flat()
		.map((message, index) => ({
			type: "message",
			id: `e${index}`,
			parentId: index ? `e${index - 1}` : null,
			timestamp,
			message: { ...message, timestamp: Date.now() },
		}));
	const folder = join(box.agentDir, "sessions", `--${box.project.slice(1).replaceAll("/", "-")}--`);
	const file = join(folder, "2027-01-01T00-00-00-000Z_stored.jsonl");
	const header = { type: "session", version: 3, id: "stored", timestamp, cwd: box.project };
	mkdirSync(folder, { recursive: true });
	writeFileSync(file, [header, ...entries].map((entry) => `${JSON.stringify(entry)}\n`).join(""));
	return file;
}

/** Gives the sandbox's sessions a shared list of pending tasks, in `tasks.json` beside the project. */
export function storeTasks(box, count) {
	const task = (_, n) => ({
		id: `${n + 1}`,
		subject: `Check unit ${n}`,
		description: "",
		status: "pending",
		blocks: [],
		blockedBy: [],
	});
	box.env.PI_TASKS = box.write("../tasks.json", { nextId: count + 1, tasks: Array.from({ length: count }, task) });
}
