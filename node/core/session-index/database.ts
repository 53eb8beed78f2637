// The index's file. It is a cache that all of a user's Pis share, and is open only for the moment of each use.
import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { statePath } from "../paths.ts";

/** A change to the tables, or to what goes into them, takes a new file name. */
const FILE = "sessions-1.sqlite";
const SETUP = `
	PRAGMA busy_timeout = 10000;
	PRAGMA synchronous = OFF;
	CREATE TABLE IF NOT EXISTS sessions (
		id INTEGER PRIMARY KEY, folder TEXT NOT NULL, name TEXT NOT NULL, stamp TEXT NOT NULL,
		sessionId TEXT, cwd TEXT, title TEXT, modified REAL, messages INTEGER, UNIQUE (folder, name)
	);
	CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
	CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
		text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
	);`;
/** SQLITE_CORRUPT and SQLITE_NOTADB, and SQLITE_ERROR, which our fixed statements meet only in ruined tables. */
const DAMAGE = [1, 11, 26];

/** The index was damaged, and is empty now. */
export class IndexLost extends Error {}

export function withDatabase<T>(use: (database: DatabaseSync) => T): T {
	const path = statePath("search", FILE);
	mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
	const database = new DatabaseSync(path);
	try {
		database.exec(SETUP);
		return use(database);
	} catch (error) {
		if (!(error instanceof Error && "errcode" in error && DAMAGE.includes(Number(error.errcode) & 0xff))) throw error;
		for (const suffix of ["-journal", ""]) rmSync(path + suffix, { force: true });
		throw new IndexLost(`The index of sessions was damaged: ${error.message}`);
	} finally {
		database.close();
	}
}
