// Who else is writing in a project. Sessions in other processes count too, so each note is a small file.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../core/errors.ts";
import { isAlive } from "../../core/processes.ts";
import type { Change } from "./records.ts";

/** The name under which the user's saves are noted. */
export const USER = "user";

/** A command, which may write anything while it runs; or exact writes, made at one instant. */
export interface Note {
	writer: string;
	pid: number;
	start: number;
	end?: number;
	writes?: Change[];
}

export class Activity {
	readonly #folder: string;

	constructor(folder: string) {
		this.#folder = join(folder, "activity");
	}

	/** Notes that a command is starting, and returns what notes its end. */
	begin(writer: string): () => void {
		const [name, note] = [randomUUID(), { writer, pid: process.pid, start: Date.now() }];
		this.#put(name, note);
		return () => {
			this.#put(name, { ...note, end: Date.now() });
			this.#sweep();
		};
	}

	/** Whether any command is running. Only then are exact writes worth noting. */
	get isWatched(): boolean {
		return this.#all().some(([, note]) => note.end === undefined);
	}

	wrote(writer: string, writes: Change[]): void {
		const now = Date.now();
		this.#put(randomUUID(), { writer, pid: process.pid, start: now, end: now, writes });
	}

	/** What has gone on since a time. */
	since(time: number): Note[] {
		return this.#all().flatMap(([, note]) => ((note.end ?? time) >= time ? note : []));
	}

	/** Removes the notes that ended before every running command began. */
	#sweep(): void {
		const notes = this.#all();
		const oldest = Math.min(...notes.flatMap(([, note]) => (note.end === undefined ? note.start : [])));
		for (const [path, { end }] of notes) if (end !== undefined && end < oldest) rmSync(path, { force: true });
	}

	#put(name: string, note: Note): void {
		mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
		const path = join(this.#folder, name);
		writeFileSync(path, JSON.stringify(note));
		renameSync(path, `${path}.json`);
	}

	#all(): [string, Note][] {
		mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
		const paths = readdirSync(this.#folder).flatMap((name) => (name.endsWith(".json") ? join(this.#folder, name) : []));
		return paths.flatMap((path): [string, Note][] => {
			try {
				const note: Note = JSON.parse(readFileSync(path, "utf8"));
				return [[path, isAlive(note.pid) ? note : { end: note.start, ...note }]];
			} catch (error) {
				// Another process has just swept it, or a power cut left it empty.
				if (hasCode(error, "ENOENT") || error instanceof SyntaxError) return [];
				throw error;
			}
		});
	}
}
