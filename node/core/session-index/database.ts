// The index's file.
import type { DatabaseSync } from "node:sqlite";
import { useIndex } from "../database.ts";
import { statePath } from "../paths.ts";

/** A change to the tables, or to what goes into them, takes a new file name. */
const FILE = "sessions-1.sqlite";
const SETUP = `
	CREATE TABLE IF NOT EXISTS sessions (
		id INTEGER PRIMARY KEY, folder TEXT NOT NULL, name TEXT NOT NULL, stamp TEXT NOT NULL,
		sessionId TEXT, cwd TEXT, title TEXT, modified REAL, messages INTEGER, UNIQUE (folder, name)
	);
	CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
	CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
		text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
	);`;

export function withDatabase<T>(use: (database: DatabaseSync) => T): T {
	return useIndex(statePath("search", FILE), SETUP, use);
}
