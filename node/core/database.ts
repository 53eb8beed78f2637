// An index in SQLite. It is a cache that all of a user's Pis share, and is open only for the moment of each use.
import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";

/** SQLITE_CORRUPT and SQLITE_NOTADB, and SQLITE_ERROR, which our fixed statements meet only in ruined tables. */
const DAMAGE = [1, 11, 26];

/** The index was damaged, and is empty now. */
export class IndexLost extends Error {}

/** SQLite does not check the text that it holds, so ruined JSON shows only when it is read. */
const isDamage = (error: unknown): error is Error =>
	error instanceof SyntaxError ||
	(error instanceof Error && "errcode" in error && DAMAGE.includes(Number(error.errcode) & 0xff));

export function useIndex<T>(path: string, setup: string, use: (database: DatabaseSync) => T): T {
	mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
	const database = new DatabaseSync(path);
	try {
		database.exec(`PRAGMA busy_timeout = 10000; PRAGMA synchronous = OFF; ${setup}`);
		return use(database);
	} catch (error) {
		if (!isDamage(error)) throw error;
		for (const suffix of ["-journal", "-wal", "-shm", ""]) rmSync(path + suffix, { force: true });
		throw new IndexLost(`The index was damaged: ${error.message}`);
	} finally {
		database.close();
	}
}
