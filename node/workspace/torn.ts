// Files are written in place, which keeps their links and attributes but lets a kill leave one half written. So each
// write is noted first, and what a dead process has torn is put back.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { statePath } from "../core/paths.ts";
import { isAlive } from "../core/processes.ts";
import { type Content, readContent, statOf, writeContent } from "./disk.ts";

export interface Write {
	path: string;
	before?: Content;
	after?: Content;
}

/** A file that changed later than this after its write was noted is someone else's work, however torn it looks. */
const WRITING_MS = 2000;

/** Loaded at first use, since `recoverTorn` runs at every start. */
const v8 = () => process.getBuiltinModule("node:v8");

/** Notes writes that are about to begin. The result forgets them. */
export function noteWrites(writes: Write[]): () => void {
	const note = statePath("writes", `${process.pid}.${randomUUID()}`);
	try {
		mkdirSync(statePath("writes"), { recursive: true, mode: 0o700 });
		writeFileSync(note, v8().serialize(writes));
	} catch {
		// A full or read-only state folder stops no edit.
	}
	return () => existsSync(note) && rmSync(note);
}

/** Whether `now` is the start of `after` written over `before`, and nothing else. */
function isTorn(now: Buffer, before: Buffer, after: Buffer): boolean {
	if (now.equals(before) || now.equals(after)) return false;
	const differs = after.findIndex((byte, index) => byte !== now[index]);
	const written = differs < 0 ? after.length : differs;
	return now.subarray(written).equals(before.subarray(written));
}

/** Takes back each of these writes, noted at `time`, that stopped half way, and gives their paths. */
export function putBackTorn(writes: Write[], time: number): string[] {
	return writes.flatMap(({ path, before, after }) => {
		const stat = statOf(path);
		if (!stat?.isFile() || stat.ctimeMs > time + WRITING_MS) return [];
		const now = readContent(path);
		if (!now || !after || !isTorn(now.bytes, before?.bytes ?? Buffer.alloc(0), after.bytes)) return [];
		writeContent(path, now, before);
		return path;
	});
}

function recover(note: string): string[] {
	try {
		return putBackTorn(v8().deserialize(readFileSync(note)), statSync(note).mtimeMs);
	} catch {
		// Its process died in writing the note, before any file; another has just dealt with it; or a file is now locked.
		return [];
	}
}

/** Puts back the files that processes were writing when they died, and gives their paths. */
export function recoverTorn(): string[] {
	const folder = statePath("writes");
	const left = existsSync(folder) ? readdirSync(folder).filter((name) => !isAlive(Number.parseInt(name, 10))) : [];
	return left.flatMap((name) => {
		const paths = recover(join(folder, name));
		rmSync(join(folder, name), { force: true });
		return paths;
	});
}
