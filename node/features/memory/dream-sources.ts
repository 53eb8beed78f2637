// What a dream reads: the parts of this project's sessions that no dream has read.
import { createReadStream, existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { SessionHeader } from "@earendil-works/pi-coding-agent";
import { linesOf, parseLine } from "../../core/session-lines.ts";
import { projectRoot } from "../../core/settings.ts";
import { textOf } from "../../transcript/messages.ts";

export interface Passage {
	file: string;
	/** The byte at which it ends. */
	end: number;
	text: string;
}

export interface Wanted {
	/** The folder that Pi saves this session to. */
	folder: string;
	root: string;
	/** The bytes already dreamt on, by file. */
	read: Record<string, number>;
	except?: string;
	/** Whether the user has asked for this dream, so that the shortest session counts. */
	asked: boolean;
}

/** A session with fewer prompts is not worth a dream that nobody asked for. */
const LEAST_PROMPTS = 3;
const DREAM_CHARACTERS = 60_000;
const MOST_CHARACTERS = { user: 2000, assistant: 800 };
const HEADER_BYTES = 10_000;

/** A session's header, if it was held in the project: in any of its folders or worktrees. */
async function headerOf(file: string, root: string): Promise<SessionHeader | undefined> {
	const [line] = linesOf(await buffer(createReadStream(file, { end: HEADER_BYTES })));
	const entry = line && parseLine(line);
	const isHeader = typeof entry === "object" && entry.type === "session" && typeof entry.cwd === "string";
	return isHeader && projectRoot(entry.cwd) === root ? entry : undefined;
}

async function sessionsIn(folder: string): Promise<string[]> {
	const entries = existsSync(folder) ? await readdir(folder, { withFileTypes: true }) : [];
	return entries.flatMap((entry) => (entry.isFile() && entry.name.endsWith(".jsonl") ? join(folder, entry.name) : []));
}

/** Newest first. Unless told otherwise, Pi keeps a folder named `--<path>--` for each working directory. */
async function sessionFiles({ folder, root }: Wanted): Promise<string[]> {
	let files = await sessionsIn(folder);
	const isOneOfMany = /^--.*--$/.test(basename(folder)) && existsSync(dirname(folder));
	const others = isOneOfMany ? await readdir(dirname(folder), { withFileTypes: true }) : [];
	for (const { name } of others.filter((other) => other.isDirectory() && other.name !== basename(folder))) {
		const sessions = await sessionsIn(join(dirname(folder), name));
		if (sessions[0] && (await headerOf(sessions[0], root))) files = files.concat(sessions);
	}
	return files.sort((a, b) => (basename(a) < basename(b) ? 1 : -1));
}

async function passageOf(file: string, room: number, { root, read, asked }: Wanted): Promise<Passage | undefined> {
	const start = read[file] ?? 0;
	const header = (statSync(file, { throwIfNoEntry: false })?.size ?? 0) > start && (await headerOf(file, root));
	if (!header) return undefined;
	const bytes = await buffer(createReadStream(file, { start }));
	const said: string[] = [];
	let [end, prompts, length] = [start, 0, 0];
	// A last line with no ending is still being written.
	for (const line of linesOf(bytes.subarray(0, bytes.lastIndexOf("\n") + 1))) {
		end += line.length + 1;
		const entry = parseLine(line);
		if (typeof entry !== "object" || entry.type !== "message") continue;
		// A fork begins with a copy of its parent, which would count as evidence twice.
		if (header.parentSession && entry.timestamp < header.timestamp) continue;
		const { message } = entry;
		// Tool results are left out: they hold whatever files and pages say.
		if (message.role !== "user" && message.role !== "assistant") continue;
		const content = message.content ?? "";
		const text = textOf(typeof content === "string" ? content : content.filter(({ type }) => type === "text"));
		const words = text.slice(0, MOST_CHARACTERS[message.role]);
		if (message.role === "user") prompts++;
		if (words) said.push(`${message.role}: ${words}`);
		length += words.length;
		if (length > room) break;
	}
	// The rest of a session that a dream has begun on counts however short it is.
	const least = asked || start > 0 ? 1 : LEAST_PROMPTS;
	return prompts >= least || length > DREAM_CHARACTERS
		? { file, end, text: `## Session ${header.id}\n${said.join("\n")}` }
		: undefined;
}

/** Newest sessions first, up to about one request's worth. */
export async function unread(wanted: Wanted): Promise<Passage[]> {
	const passages: Passage[] = [];
	let room = DREAM_CHARACTERS;
	for (const file of await sessionFiles(wanted)) {
		const passage = file !== wanted.except && (await passageOf(file, room, wanted));
		if (!passage) continue;
		passages.push(passage);
		room -= passage.text.length;
		if (room <= 0) break;
	}
	return passages;
}
