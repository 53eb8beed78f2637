// What a dream reads: the parts of this project's sessions that no dream has read.
import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { isInside } from "../../core/paths.ts";
import { textOf } from "../../transcript/messages.ts";

export interface Passage {
	file: string;
	/** The byte at which it ends. */
	end: number;
	text: string;
}

/** With fewer new prompts a session waits for more. */
const LEAST_PROMPTS = 3;
export const PASSAGE_CHARACTERS = 60_000;
const MOST_CHARACTERS = { user: 2000, assistant: 800 };

function parsed(line: string): { type?: string; cwd?: string; message?: { role: string; content: string } } {
	try {
		return JSON.parse(line) ?? {};
	} catch {
		return {};
	}
}

async function isOfProject(file: string, root: string): Promise<boolean> {
	const input = createReadStream(file, { end: 10_000 });
	for await (const line of createInterface({ input })) return isInside(root, parsed(line).cwd ?? "/");
	return false;
}

async function passageOf(file: string, start: number, size: number): Promise<Passage | undefined> {
	const said: string[] = [];
	let [end, prompts, length] = [start, 0, 0];
	const input = createReadStream(file, { start, end: size - 1 });
	for await (const line of createInterface({ input })) {
		end += Buffer.byteLength(line) + 1;
		const { role, content = "" } = parsed(line).message ?? {};
		if (role !== "user" && role !== "assistant") continue;
		// Tool results are left out: they hold whatever files and pages say.
		const words = textOf(
			typeof content === "string" ? content : (content as { type: string }[]).filter(({ type }) => type === "text"),
		).slice(0, MOST_CHARACTERS[role]);
		if (role === "user") prompts++;
		if (words) said.push(`${role}: ${words}`);
		length += words.length;
		if (length > PASSAGE_CHARACTERS) break;
	}
	input.destroy();
	return prompts >= LEAST_PROMPTS || length > PASSAGE_CHARACTERS
		? { file, end, text: `## Session ${basename(file, ".jsonl")}\n${said.join("\n")}` }
		: undefined;
}

/** Newest sessions first, up to about one request's worth. `read` has the bytes already dreamt on, by file. */
export async function unread(
	folder: string,
	root: string,
	read: Record<string, number>,
	except?: string,
): Promise<Passage[]> {
	const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".jsonl")) : [];
	const passages: Passage[] = [];
	let length = 0;
	for (const file of names
		.sort()
		.reverse()
		.map((name) => join(folder, name))) {
		const [start, { size }] = [read[file] ?? 0, statSync(file)];
		const passage =
			file !== except && size > start && (await isOfProject(file, root)) && (await passageOf(file, start, size));
		if (!passage) continue;
		passages.push(passage);
		length += passage.text.length;
		if (length > PASSAGE_CHARACTERS) break;
	}
	return passages;
}
