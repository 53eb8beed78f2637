// What the journal keeps, and the file that keeps it for one session.
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sameMode, statOf } from "../disk.ts";

/** A file's content in the store. */
export interface Version {
	oid: string;
	mode: number;
}

export function sameVersion(a: Version | undefined, b: Version | undefined): boolean {
	return a && b ? a.oid === b.oid && sameMode(a, b) : a === b;
}

/** One file's change. An absent version means that there was no file. */
export interface Change {
	path: string;
	/** Where the file was before, if it moved. */
	from?: string;
	before?: Version;
	after?: Version;
	/** Epoch milliseconds. */
	time: number;
	/** Why it may be someone else's work. */
	uncertain?: string;
}

/** Who made a set of changes. The user's reverts are recorded so that they lose nothing; a keep changes no file. */
export type Origin =
	| { kind: "agent"; turn: string; entry?: string; call?: string }
	// The reverts of one command share a `batch`, which a later one can take back.
	| { kind: "revert"; batch?: string; undoes?: string }
	| { kind: "undone"; batch: string }
	// A formatter, at a save. What it makes of the agent's lines is still the agent's.
	| { kind: "format" }
	| { kind: "keep hunk" | "keep file" };

export type JournalRecord = Origin & { changes: Change[] };

export function logPath(folder: string, session: string): string {
	return join(folder, "sessions", `${encodeURIComponent(session)}.jsonl`);
}

export function readLog(path: string): JournalRecord[] {
	if (!statOf(path)) return [];
	return readFileSync(path, "utf8")
		.split("\n")
		.filter(Boolean)
		.flatMap((line) => {
			try {
				return [JSON.parse(line)];
			} catch {
				// The half of a record that a crash left.
				return [];
			}
		});
}

export function appendLog(path: string, record: JournalRecord): void {
	mkdirSync(dirname(path), { recursive: true });
	// Starting the line keeps this record apart from a torn one.
	appendFileSync(path, `\n${JSON.stringify(record)}`);
}
