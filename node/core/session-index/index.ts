// A full-text index of session files, with one document for each. Load it at first use: it brings SQLite.
import { readdirSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { IndexLost } from "../database.ts";
import { hasCode } from "../errors.ts";
import { withDatabase } from "./database.ts";
import { type Digest, digest } from "./digest.ts";
import { excerpt, type Query, spaced } from "./query.ts";

/** Which sessions to look at. */
export interface Scope {
	folders: string[];
	/** Picks one project's out of a folder that holds those of all. */
	cwd?: string;
	/** A session file to leave out, and unread. */
	except?: string;
}

export interface Indexed extends Omit<Digest, "text"> {
	id: number;
	path: string;
}

/** A file that is new or has changed. One without a stamp is gone. */
interface Stale {
	folder: string;
	name: string;
	stamp?: string;
	time: number;
}

/** How much text is written at a time, during which this process and other readers wait. */
const BATCH_CHARACTERS = 500_000;
const SELECT = `SELECT id, folder || '${sep}' || name AS path, sessionId, cwd, title, modified, messages FROM`;
const IN_SCOPE = `title IS NOT NULL AND +folder IN (SELECT value FROM json_each(:folders))
	AND (:cwd IS NULL OR cwd = :cwd) AND path IS NOT :except`;

function namesIn(folder: string): string[] {
	try {
		return readdirSync(folder);
	} catch (error) {
		if (hasCode(error, "ENOENT", "ENOTDIR", "EACCES")) return [];
		throw error;
	}
}

/** The sessions of the project in `cwd`, or of all projects, where `folder` is the one that Pi saves to now. */
export function scopeOf(cwd: string, folder: string, everywhere = false): Scope {
	const usual = SessionManager.create(cwd).getSessionDir();
	if (folder && folder !== usual) return { folders: [folder], cwd: everywhere ? undefined : cwd };
	return { folders: everywhere ? namesIn(dirname(usual)).map((name) => join(dirname(usual), name)) : [usual] };
}

function staleIn(folder: string, except: string | undefined): Stale[] {
	// One row of JSON crosses over from SQLite much faster than a thousand rows.
	const sql = "SELECT json_group_array(json_array(name, stamp)) AS pairs FROM sessions WHERE folder = ?";
	const known = new Map<string, string>(JSON.parse(String(withDatabase((db) => db.prepare(sql).get(folder))?.pairs)));
	const stale: Stale[] = [];
	for (const name of namesIn(folder)) {
		const path = folder + sep + name;
		const stat = name.endsWith(".jsonl") ? statSync(path, { throwIfNoEntry: false }) : undefined;
		if (!stat?.isFile()) continue;
		const stamp = `${stat.size} ${Math.trunc(stat.ctimeMs)}`;
		if (known.get(name) !== stamp && path !== except) stale.push({ folder, name, stamp, time: stat.mtimeMs });
		known.delete(name);
	}
	return [...[...known.keys()].map((name) => ({ folder, name, time: Infinity })), ...stale];
}

function store(files: (Stale & Partial<Digest>)[]): void {
	withDatabase((db) => {
		db.exec("BEGIN IMMEDIATE");
		const remove = db.prepare("DELETE FROM sessions WHERE folder = ? AND name = ? RETURNING id");
		const removeRest = ["texts", "words"].map((table) => db.prepare(`DELETE FROM ${table} WHERE rowid = ?`));
		const add = db.prepare("INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)");
		const addText = db.prepare("INSERT INTO texts VALUES (?, ?)");
		const addWords = db.prepare("INSERT INTO words (rowid, text) VALUES (?, ?)");
		// Removals come first, since each statement between two insertions would make FTS5 write a segment.
		for (const old of files.flatMap(({ folder, name }) => remove.all(folder, name))) {
			for (const statement of removeRest) statement.run(Number(old.id));
		}
		for (const { folder, name, stamp, sessionId, cwd, title, modified, messages, text } of files) {
			if (!stamp) continue;
			const facts = [sessionId, cwd, title, modified, messages].map((fact) => fact ?? null);
			const id = add.run(folder, name, stamp, ...facts).lastInsertRowid;
			if (text === undefined) continue;
			addText.run(id, text);
			addWords.run(id, spaced(text));
		}
		db.exec("COMMIT");
	});
}

export interface Updating {
	signal?: AbortSignal;
	/** Is called when more has been indexed, with the number of files that are left. */
	onProgress?(left: number): void;
}

async function update({ folders, except }: Scope, { signal, onProgress }: Updating): Promise<void> {
	const stale = folders.flatMap((folder) => staleIn(folder, except)).sort((a, b) => b.time - a.time);
	let batch: Parameters<typeof store>[0] = [];
	let size = 0;
	for (const [index, file] of stale.entries()) {
		signal?.throwIfAborted();
		// A file that cannot be read is no session, until it changes.
		const bytes = file.stamp ? await readFile(join(file.folder, file.name)).catch(() => undefined) : undefined;
		const found = bytes && digest(bytes);
		batch.push({ ...file, ...found });
		size += found?.text.length ?? 0;
		const left = stale.length - index - 1;
		if (size < BATCH_CHARACTERS && left > 0) continue;
		store(batch);
		[batch, size] = [[], 0];
		onProgress?.(left);
	}
}

/** Reads the files that have changed, newest first, and then calls `read`. A damaged index is built again. */
export async function upToDate<T>(scope: Scope, updating: Updating, read: () => T): Promise<T> {
	const attempt = () => update(scope, updating).then(read);
	return attempt().catch((error) => (error instanceof IndexLost ? attempt() : Promise.reject(error)));
}

function select(sql: string, { folders, cwd, except }: Scope, more = {}): Indexed[] {
	const values = { folders: JSON.stringify(folders), cwd: cwd ?? null, except: except ?? null, ...more };
	return withDatabase((db) => db.prepare(sql).all(values)) as unknown as Indexed[];
}

/** Newest first. */
export function list(scope: Scope): Indexed[] {
	return select(`${SELECT} sessions WHERE ${IN_SCOPE} ORDER BY modified DESC`, scope);
}

/** Best first, by BM25. Ties go to the newest. */
export function search(scope: Scope, { match }: Query, limit = -1): Indexed[] {
	if (!match) return [];
	const matches = `words CROSS JOIN sessions ON id = words.rowid WHERE words MATCH :match AND ${IN_SCOPE}`;
	return select(`${SELECT} ${matches} ORDER BY bm25(words), modified DESC LIMIT :limit`, scope, { match, limit });
}

/** For each session, the passage that answers a query best. */
export function excerpts(sessions: Indexed[], query: Query): string[] {
	return withDatabase((db) => {
		const statement = db.prepare("SELECT text FROM texts WHERE id = ?");
		return sessions.map(({ id }) => excerpt(String(statement.get(id)?.text ?? ""), query));
	});
}
