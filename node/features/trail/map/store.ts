// A project's map on disk. Each file is one row, which says nothing of other files: links between them are resolved
// when asked for, so that a change costs only its own file.

import { existsSync, lstatSync, renameSync, rmSync } from "node:fs";
import { basename } from "node:path";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import type { Kind } from "../../../code/declarations.ts";
import type { Language } from "../../../code/parse.ts";
import type { References } from "../../../code/references.ts";
import { termsOfPath } from "../../../code/terms.ts";
import { useIndex } from "../../../core/database.ts";
import { hashOf } from "../../../core/hash.ts";
import { statePath } from "../../../core/paths.ts";
import type { Digest } from "./digest.ts";

export interface Definition {
	kind: Kind;
	name: string;
	owners: string[];
	line: number;
	end: number;
	signature: string;
	/** The first sentence of its comment. */
	doc: string;
	/** The index in the outline of the definition that it is written inside. */
	parent?: number;
}

/** A file as it was read. One with no stamp is gone, and one with no digest is not worth indexing. */
export interface Reading {
	path: string;
	stamp?: string;
	digest?: Digest;
}

/** A change to the tables, or to what goes into them, takes a new number. */
const VERSION = 4;
const CONTENTLESS = "content = '', contentless_delete = 1";
const SETUP = `
	PRAGMA journal_mode = WAL;
	CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, language TEXT);
	CREATE TABLE IF NOT EXISTS terms (id INTEGER PRIMARY KEY, value TEXT NOT NULL);
	CREATE TABLE IF NOT EXISTS outlines (id INTEGER PRIMARY KEY, value TEXT NOT NULL);
	CREATE TABLE IF NOT EXISTS links (id INTEGER PRIMARY KEY, value TEXT NOT NULL);
	CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (path, names, comments, body, ${CONTENTLESS}, tokenize = 'ascii');
	CREATE VIRTUAL TABLE IF NOT EXISTS names USING fts5 (
		declared, used, direct, passed, ${CONTENTLESS}, detail = column, tokenize = "ascii tokenchars '_^'"
	);
	CREATE VIRTUAL TABLE IF NOT EXISTS name_counts USING fts5vocab (names, col);`;
/** Of a file's path, names, comments and body. */
const WEIGHTS = "8, 2, 0.7, 0.3";
/** What BM25 gives a term that a file has without end. */
const MOST_BM25 = 2.2;
const PARTS = ["terms", "outlines", "links"] as const;
/** Paths in a folder sort between `folder/` and `folder0`. */
const AT_OR_BELOW = "path = :scope OR (path > :scope || '/' AND path < :scope || '0')";
const WITHIN = `(:scope = '' OR ${AT_OR_BELOW})`;

/** A name as one token that keeps its case. */
export const tokenOf = (name: string): string =>
	name
		.replace(/[A-Z]/g, "^$&")
		.replace(/[^\w^]/g, "_")
		.toLowerCase() || "_";

export function indexPath(root: string): string {
	const hash = hashOf(root, 16);
	return statePath("trail", `${basename(root).slice(0, 40)}-${hash}-${VERSION}.sqlite`);
}

/** What changes whenever a regular file does. */
export function stampOf(root: string, path: string): string | undefined {
	try {
		const stat = lstatSync(`${root}/${path}`);
		return stat.isFile() ? `${stat.size} ${stat.ctimeMs}` : undefined;
	} catch {
		// Gone, behind a loop of links, or not ours to read.
		return undefined;
	}
}

/** SQLite does not wait for other users of a file as it turns to WAL mode, so that is done before they can see it. */
function create(path: string): void {
	const draft = `${path}.${process.pid}`;
	useIndex(draft, SETUP, () => {});
	if (existsSync(path)) rmSync(draft);
	else renameSync(draft, path);
}

export function withStore<T>(root: string, use: (store: Store) => T): T {
	const path = indexPath(root);
	if (!existsSync(path)) create(path);
	return useIndex(path, SETUP, (database) => use(new Store(database)));
}

export const lastName = (dotted: string): string => dotted.slice(dotted.lastIndexOf(".") + 1);

function namesUsed({ imports, calls, bindings }: References): string[] {
	return [
		...calls.map(([path]) => lastName(path)),
		...imports.flatMap(({ name, module }) => [name ?? "", ...module.split(/[./:]+/).slice(-2)]),
		...bindings.map(({ type = "" }) => lastName(type)),
	];
}

/** Without the methods of values, which would make a `split` or a `map` of the project's look central. */
function namesUsedDirectly({ imports, calls }: References): string[] {
	const modules = new Set(imports.map(({ local }) => local));
	const called = calls.map(([path]) => path.split(".")).filter(([head = "", member]) => !member || modules.has(head));
	return [...imports.map(({ name = "" }) => name), ...called.map(([head = "", member]) => member ?? head)];
}

export class Store {
	readonly #database: DatabaseSync;
	readonly #statements = new Map<string, StatementSync>();

	constructor(database: DatabaseSync) {
		this.#database = database;
	}

	/** Whether every file has been read at least once. */
	get isBuilt(): boolean {
		return this.#value("PRAGMA user_version") === 1;
	}

	set isBuilt(value: boolean) {
		if (value !== this.isBuilt) this.#database.exec(`PRAGMA user_version = ${Number(value)}`);
	}

	stamps(): Map<string, string> {
		return new Map(JSON.parse(String(this.#value("SELECT json_group_array(json_array(path, stamp)) FROM files"))));
	}

	/** The files that have been read at or below a path, whether or not they were worth indexing. */
	filesAt(path: string): string[] {
		if (path === ".") return [...this.stamps().keys()];
		const sql = `SELECT json_group_array(path) FROM files WHERE ${AT_OR_BELOW}`;
		return JSON.parse(String(this.#value(sql, { scope: path } as never)));
	}

	stamp(path: string): string | undefined {
		return this.#value("SELECT stamp FROM files WHERE path = ?", path) as string | undefined;
	}

	/** Nothing for a file that is not indexed. */
	language(path: string): Language | undefined {
		return (this.#value("SELECT language FROM files WHERE path = ?", path) ?? undefined) as Language | undefined;
	}

	/** The indexed files at or below a path. "" is the whole project. */
	paths(scope = "", limit = -1): string[] {
		const sql = `SELECT json_group_array(path) FROM (SELECT path FROM files WHERE language NOT NULL AND ${WITHIN} LIMIT :limit)`;
		return JSON.parse(String(this.#value(sql, { scope, limit } as never)));
	}

	count(): number {
		return Number(this.#value("SELECT count(language) FROM files"));
	}

	terms(path: string): string {
		return this.#part("terms", path) ?? "";
	}

	outline(path: string): Definition[] {
		return JSON.parse(this.#part("outlines", path) ?? "[]");
	}

	references(path: string): References {
		const stored = this.#part("links", path);
		return stored ? JSON.parse(stored) : { imports: [], calls: [], values: [], bindings: [] };
	}

	/** The files that declare a name, that use it, or that hand it on as a value. */
	filesWith(role: "declared" | "used" | "passed", name: string): string[] {
		const sql = "SELECT json_group_array(path) FROM names JOIN files ON id = names.rowid WHERE names MATCH ?";
		return (JSON.parse(String(this.#value(sql, `${role}:"${tokenOf(name)}"`))) as string[]).sort();
	}

	countWith(role: "declared" | "used", name: string): number {
		return Number(this.#value("SELECT count(*) FROM names WHERE names MATCH ?", `${role}:"${tokenOf(name)}"`));
	}

	/** For the token of each declared name, how many files use it directly, weighed down if many declare it. */
	centralities(): Map<string, number> {
		const sql = `SELECT json_group_array(json_array(term, used * 1.0 / declared / declared)) FROM (
			SELECT term, sum(doc) FILTER (WHERE col = 'direct') AS used, sum(doc) FILTER (WHERE col = 'declared') AS declared
			FROM name_counts GROUP BY term HAVING used AND declared)`;
		return new Map(JSON.parse(String(this.#value(sql))));
	}

	/** The id of each file that has a term, and how much of it by BM25, from 0 to 1. Rarity is not in that figure. */
	filesWithTerm(term: string, total: number): [id: number, amount: number][] {
		const sql = `SELECT json_group_array(json_array(rowid, score)) FROM (
			SELECT rowid, -bm25(words, ${WEIGHTS}) AS score FROM words WHERE words MATCH ? LIMIT -1)`;
		const found: [number, number][] = JSON.parse(String(this.#value(sql, `"${term}"`)));
		// FTS5's own rarity is next to nothing for a term that half the files have, as in any small project.
		const rarity = Math.max(1e-6, Math.log((total - found.length + 0.5) / (found.length + 0.5)));
		return found.map(([id, score]) => [id, score / rarity / MOST_BM25]);
	}

	countWithTerm(term: string): number {
		return Number(this.#value("SELECT count(*) FROM words WHERE words MATCH ?", `"${term}"`));
	}

	ids(scope: string): Set<number> {
		const sql = `SELECT json_group_array(id) FROM files WHERE ${WITHIN}`;
		return new Set(JSON.parse(String(this.#value(sql, { scope } as never))));
	}

	file(id: number): { path: string; bytes: number } {
		return this.#statement("SELECT path, CAST(stamp AS INTEGER) AS bytes FROM files WHERE id = ?").get(id) as never;
	}

	save(readings: Reading[]): void {
		this.#database.exec("BEGIN IMMEDIATE");
		// Removals come first, since each one between two insertions would make FTS5 write a segment.
		for (const { path } of readings) {
			const id = this.#value("DELETE FROM files WHERE path = ? RETURNING id", path);
			if (id === undefined) continue;
			for (const table of [...PARTS, "words", "names"]) this.#run(`DELETE FROM ${table} WHERE rowid = ?`, id);
		}
		for (const { path, stamp, digest } of readings) {
			if (!stamp) continue;
			const id = this.#run("INSERT INTO files VALUES (NULL, ?, ?, ?)", path, stamp, digest?.language ?? null);
			if (digest) this.#add(id, path, digest);
		}
		this.#database.exec("COMMIT");
	}

	#add(id: SQLInputValue, path: string, { terms, outline, references, words }: Digest): void {
		const values = { terms, outlines: JSON.stringify(outline), links: JSON.stringify(references) };
		for (const table of PARTS) this.#run(`INSERT INTO ${table} VALUES (?, ?)`, id, values[table]);
		const texts = [termsOfPath(path).join(" "), words.names, words.comments, words.body];
		this.#run("INSERT INTO words (rowid, path, names, comments, body) VALUES (?, ?, ?, ?, ?)", id, ...texts);
		const passed = references.values.map(([path]) => lastName(path));
		const names = [outline.map(({ name }) => name), namesUsed(references), namesUsedDirectly(references), passed];
		const tokens = names.map((list) => [...new Set(list)].map(tokenOf).join(" "));
		this.#run("INSERT INTO names (rowid, declared, used, direct, passed) VALUES (?, ?, ?, ?, ?)", id, ...tokens);
	}

	#part(table: (typeof PARTS)[number], path: string): string | undefined {
		return this.#value(`SELECT value FROM files JOIN ${table} USING (id) WHERE path = ?`, path) as string | undefined;
	}

	#statement(sql: string): StatementSync {
		const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
		this.#statements.set(sql, statement);
		return statement;
	}

	#run(sql: string, ...values: SQLInputValue[]): SQLInputValue {
		return this.#statement(sql).run(...values).lastInsertRowid;
	}

	/** The first column of the first row. */
	#value(sql: string, ...values: SQLInputValue[]): SQLInputValue | undefined {
		return Object.values(this.#statement(sql).get(...values) ?? {})[0];
	}
}
