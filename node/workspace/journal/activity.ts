// Who is writing where. Every process and project counts, so each note is a small file in one folder.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../core/errors.ts";
import { isInside, statePath } from "../../core/paths.ts";
import { isAlive } from "../../core/processes.ts";
import { type Content, NEW_FILE_MODE, statOf } from "../disk.ts";
import type { Change } from "./records.ts";
import { Store } from "./store.ts";

/** The name under which the user's saves and commands are noted. */
const USER = "user";

/** A command, which may write anything below `root` while it runs; or exact writes there, made at one instant. */
export interface Note {
	writer: string;
	root: string;
	pid: number;
	start: number;
	end?: number;
	/** Where a command's changes will be recorded. */
	store?: string;
	writes?: Change[];
}

interface Write {
	path: string;
	before?: Content;
	after?: Content;
}

const folder = () => statePath("activity");
const overlap = (a: string, b: string) => isInside(a, b) || isInside(b, a);
const isRunning = (note: Note) => note.end === undefined;

function put(name: string, note: Note): void {
	mkdirSync(folder(), { recursive: true, mode: 0o700 });
	const path = join(folder(), name);
	writeFileSync(path, JSON.stringify(note));
	renameSync(path, `${path}.json`);
}

function all(): (Note & { file: string })[] {
	const names = statOf(folder()) ? readdirSync(folder()).filter((name) => name.endsWith(".json")) : [];
	return names.flatMap((name) => {
		try {
			const file = join(folder(), name);
			const note: Note = JSON.parse(readFileSync(file, "utf8"));
			return { end: isAlive(note.pid) ? undefined : note.start, ...note, file };
		} catch (error) {
			// Another process has just swept it, or a power cut left it empty.
			if (hasCode(error, "ENOENT") || error instanceof SyntaxError) return [];
			throw error;
		}
	});
}

/** Removes the notes that no running command has overlapped. */
function sweep(): void {
	const notes = all();
	const running = notes.filter(isRunning);
	for (const { file, root, end = Number.POSITIVE_INFINITY } of notes) {
		if (!running.some((other) => other.start <= end && overlap(other.root, root))) rmSync(file, { force: true });
	}
}

/** Notes that a command is starting, and returns what notes its end. */
export function noteCommand(writer: string, root: string, store?: Store): () => void {
	const [name, note] = [randomUUID(), { writer, root, store: store?.folder, pid: process.pid, start: Date.now() }];
	put(name, note);
	return () => {
		put(name, { ...note, end: Date.now() });
		sweep();
	};
}

/** Keeps writes from being taken for the work of the commands that are running, whose stores get both sides of each. */
export function noteWrites(writer: string, made: Write[], time = Date.now()): void {
	const recording = all().flatMap((note) => (isRunning(note) && note.store ? [[note.root, note.store] as const] : []));
	for (const [root, storeFolder] of new Map(recording)) {
		const store = new Store(storeFolder);
		const writes = made
			.filter(({ path }) => isInside(root, path))
			.map(({ path, before, after }) => store.describe(path, before, after, time));
		if (writes.length > 0) put(randomUUID(), { writer, root, pid: process.pid, start: time, end: time, writes });
	}
}

/** A full or forbidden state folder stops nothing of the user's. An agent's command meets it too, and tells them. */
function quietly<T>(work: () => T): T | undefined {
	try {
		return work();
	} catch {
		return undefined;
	}
}

export function noteSave(path: string, before: Buffer | undefined, after: Buffer, time: number): void {
	quietly(() => {
		const mode = statOf(path)?.mode ?? NEW_FILE_MODE;
		noteWrites(USER, [{ path, before: before && { bytes: before, mode }, after: { bytes: after, mode } }], time);
	});
}

export function noteUserCommand(root: string): () => void {
	const ended = quietly(() => noteCommand(USER, root));
	return () => quietly(() => ended?.());
}

/** What has gone on in a folder since a time. */
export function activitySince(time: number, root: string): Note[] {
	return all().filter((note) => (note.end ?? time) >= time && overlap(note.root, root));
}
