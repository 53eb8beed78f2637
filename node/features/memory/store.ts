// A project's memory. Reading takes no lock and writes nothing; every change is made on a fresh reading, under one.
import { existsSync, lstatSync, readdirSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { forProcess } from "../../core/lifetimes.ts";
import { displayPath } from "../../core/paths.ts";
import { readText, StateError } from "../../core/state.ts";
import { withLock } from "../../core/state-lock.ts";
import { type Facts, keyOf, lifecycleOf, parseScores, scoreOf } from "./scores.ts";
import { type Category, entryText, type Line, parseTopic, TOPICS, withChange, withLine } from "./topics.ts";
import { type Corpus, corpusOf, overlap, wording } from "./words.ts";

export interface Entry extends Line {
	/** The name of its topic file. */
	file: string;
	facts: Facts;
	score: number;
}

const SCORES = "memory-scores.jsonl";
const MOST_FILE_BYTES = 16 * 2 ** 20;
const LOCK = { timeout: 15_000, name: "memory lock" };
/** A line that has no record takes over that of a vanished line with this share of its words. */
const REWORDED = 0.6;
const IGNORED = "*\n!topics/\n!topics/*.md\n";

export const hasRule = ({ facts }: Entry): boolean => Boolean((facts.trigger && facts.action) || facts.verifier);
const identity = (category: unknown, text: unknown): string => `${category} ${text}`;

/** The topic files and their records at one moment. Changes are made here, and then saved together. */
export class Memory {
	readonly folder: string;
	entries: Entry[] = [];
	/** The files that cannot be read. The others still count, and nothing is written until these are mended. */
	readonly problems: StateError[] = [];
	/** Each file's text, by its path below the folder, and those that have changed. */
	readonly #files = new Map<string, string>();
	readonly #changed = new Set<string>();
	readonly #scores: ReturnType<typeof parseScores>;
	/** The records that no line has: those that were invalidated, or whose line is on another branch. */
	readonly #spare: Map<string, Facts>;
	#corpus: Corpus | undefined;

	constructor(folder: string) {
		this.folder = folder;
		const scoresFile = [SCORES, "memory-scores.json"].map((name) => join(folder, name)).find(existsSync);
		this.#scores = (scoresFile && this.#unlessDamaged(() => parseScores(scoresFile, readText(scoresFile)))) || {
			entries: {},
		};
		this.#spare = new Map(Object.entries(this.#scores.entries));
		const keys = new Map(
			[...this.#spare].flatMap(([key, facts]) => (facts.text ? [[identity(facts.class, facts.text), key]] : [])),
		);
		const seen = new Map<string, Entry>();
		const unknown: Entry[] = [];
		for (const file of topicFiles(folder)) {
			const lastReinforced = statSync(join(folder, "topics", file)).mtime.toISOString();
			for (const line of this.#unlessDamaged(() => parseTopic(this.text(`topics/${file}`))) ?? []) {
				const id = identity(line.category, line.text);
				const twin = seen.get(id);
				if (twin) {
					twin.pinned ||= line.pinned;
					continue;
				}
				const key = keys.get(id) ?? keyOf(line);
				const record = this.#spare.get(key);
				// A line that is back after being invalidated starts afresh.
				const isOwn = record && (record.text ?? line.text) === line.text && record.supersededBy === undefined;
				const entry = {
					...line,
					file,
					score: 0,
					facts: isOwn ? record : { cue: "behavioral", firstSeen: lastReinforced, lastReinforced },
				};
				if (isOwn) this.#spare.delete(key);
				else unknown.push(entry);
				seen.set(id, entry);
			}
		}
		this.entries = [...seen.values()];
		this.#adoptReworded(unknown);
		const now = Date.now();
		for (const entry of this.entries) entry.score = scoreOf(entry, entry.facts, now);
	}

	get corpus(): Corpus {
		this.#corpus ??= corpusOf(this.entries.map(({ text }) => text));
		return this.#corpus;
	}

	/** The text of a file below the folder. */
	text(path: string): string {
		const file = join(this.folder, path);
		if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MOST_FILE_BYTES)
			throw new StateError(file, "it is over 16 MB");
		if (!this.#files.has(path)) this.#files.set(path, readText(file));
		return this.#files.get(path) ?? "";
	}

	setText(path: string, text: string): void {
		if (text !== this.text(path)) this.#changed.add(path);
		this.#files.set(path, text);
	}

	find(text: string, category?: Category): Entry | undefined {
		const candidates = this.entries.filter((entry) => !category || entry.category === category);
		const wanted = wording(text);
		return (
			candidates.find((entry) => entry.text === text) ?? candidates.find((entry) => wording(entry.text) === wanted)
		);
	}

	get(text: string, category?: Category): Entry {
		const entry = this.find(text, category);
		if (!entry) throw new Error(`No ${category ?? "memory"} has that text. memory_search finds its exact wording.`);
		return entry;
	}

	add(category: Category, typed: string, facts: Facts, pinned = false): Entry {
		const now = new Date().toISOString();
		const name = `${TOPICS[category]}.md`;
		const file = topicFiles(this.folder).find((other) => other.toLowerCase() === name) ?? name;
		const entry = {
			category,
			text: entryText(typed),
			pinned,
			enforced: false,
			file,
			score: 0,
			facts: { evidenceCount: 1, firstSeen: now, lastReinforced: now, ...facts },
		};
		entry.enforced = hasRule(entry);
		this.put(entry);
		return entry;
	}

	/** Appends an entry to its file just as it is. */
	put(entry: Entry): void {
		this.setText(`topics/${entry.file}`, withLine(this.text(`topics/${entry.file}`), entry));
		this.entries.push(entry);
	}

	reinforce({ facts }: Entry): void {
		Object.assign(facts, {
			evidenceCount: (Number(facts.evidenceCount) || 1) + 1,
			lastReinforced: new Date().toISOString(),
			userState: "auto",
		});
	}

	update(entry: Entry, change: { text?: string; pinned?: boolean; facts?: Facts }): void {
		const old = { ...entry };
		const text = change.text === undefined ? entry.text : entryText(change.text);
		if (text !== old.text) {
			if (this.entries.some((other) => other.category === entry.category && other.text === text))
				throw new Error("Another memory already has that text.");
			this.#noteWording(entry.facts, old.text);
		}
		Object.assign(entry.facts, change.facts);
		Object.assign(entry, { text, pinned: change.pinned ?? entry.pinned });
		entry.enforced = hasRule(entry);
		this.#rewrite(old, entry);
	}

	/** With a `supersededBy`, its record stays as history, without its rule. */
	remove(entry: Entry, supersededBy?: string): void {
		this.#rewrite(entry, undefined);
		this.entries = this.entries.filter((other) => other !== entry);
		if (supersededBy === undefined) return;
		const { trigger, action, actionCommand, verifier, ...rest } = entry.facts;
		this.#spare.set(keyOf(entry), {
			...rest,
			class: entry.category,
			text: entry.text,
			userState: "forgotten",
			supersededBy,
		});
	}

	async save(): Promise<void> {
		const now = Date.now();
		const records = new Map(this.#spare);
		for (const entry of this.entries) {
			let key = keyOf(entry);
			while (records.has(key)) key += "+";
			const score = scoreOf(entry, entry.facts, now);
			const userState = entry.pinned ? "pinned" : entry.facts.userState === "forgotten" ? "forgotten" : "auto";
			const derived = {
				class: entry.category,
				text: entry.text,
				score,
				userState,
				lifecycle: hasRule(entry) ? "active" : lifecycleOf(score),
			};
			records.set(key, { evidenceCount: 1, ...entry.facts, ...derived });
		}
		const scores = { ...this.#scores, entries: Object.fromEntries(records), lastRebuild: new Date(now).toISOString() };
		for (const file of [...this.#changed, SCORES].map((path) => join(this.folder, path))) {
			if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink())
				throw new Error(`${displayPath(file)} is a link, and memories are not written through one.`);
		}
		// The topics go first: they are the truth, and a line does without its record.
		for (const path of this.#changed) await writeFileAtomic(join(this.folder, path), this.text(path));
		await writeFileAtomic(join(this.folder, SCORES), `${JSON.stringify(scores)}\n`);
	}

	#unlessDamaged<T>(read: () => T): T | undefined {
		try {
			return read();
		} catch (error) {
			if (!(error instanceof StateError)) throw error;
			this.problems.push(error);
			return undefined;
		}
	}

	#rewrite(old: Entry, line: Line | undefined): void {
		for (const file of new Set([...topicFiles(this.folder), old.file])) {
			this.setText(`topics/${file}`, withChange(this.text(`topics/${file}`), old, line));
		}
	}

	#noteWording(facts: Facts, text: string): void {
		facts.history = [...(facts.history ?? []), { text, until: new Date().toISOString() }];
	}

	/** A rule goes along only while the line is still labelled as enforced. */
	#adoptReworded(unknown: Entry[]): void {
		const orphans = [...this.#spare].filter(([, facts]) => facts.text && facts.supersededBy === undefined);
		for (const entry of unknown.length * orphans.length > 10_000 ? [] : unknown) {
			const isSame = ([key, facts]: [string, Facts]) =>
				this.#spare.has(key) && facts.class === entry.category && overlap(facts.text ?? "", entry.text) >= REWORDED;
			const [key, facts] = orphans.find(isSame) ?? [];
			if (!key || !facts) continue;
			const { trigger, action, actionCommand, verifier, ...rest } = facts;
			entry.facts = entry.enforced ? facts : rest;
			this.#noteWording(entry.facts, facts.text ?? "");
			this.#spare.delete(key);
		}
	}
}

function topicFiles(folder: string): string[] {
	const topics = join(folder, "topics");
	const entries = existsSync(topics) ? readdirSync(topics, { withFileTypes: true }) : [];
	// A link could lead a cloned project's writes anywhere.
	return entries.flatMap((entry) => (entry.isFile() && /\.md$/i.test(entry.name) ? entry.name : [])).sort();
}

const readings = forProcess("memory-readings", () => new Map<string, { stamp: string; memory: Memory }>());

/** The memory as it is on disk, read again only when a file has changed, or an hour of decay has passed. */
export function readMemory(folder: string): Memory {
	const paths = [SCORES, "promotions.md", ...topicFiles(folder).map((file) => `topics/${file}`)];
	const stats = paths.map((path) => statSync(join(folder, path), { throwIfNoEntry: false }));
	const stamp = `${Math.floor(Date.now() / 3_600_000)} ${paths} ${stats.map((stat) => `${stat?.ino} ${stat?.size} ${stat?.ctimeMs}`)}`;
	const known = readings.get(folder);
	const memory = known?.stamp === stamp ? known.memory : new Memory(folder);
	readings.set(folder, { stamp, memory });
	return memory;
}

/** If `change` throws, nothing is written. */
export async function changeMemory<R>(folder: string, change: (memory: Memory) => R): Promise<R> {
	await mkdir(join(folder, "topics"), { recursive: true });
	const ignore = join(folder, ".gitignore");
	if (!lstatSync(ignore, { throwIfNoEntry: false })) await writeFile(ignore, IGNORED);
	return withLock(join(folder, ".lock"), LOCK, async () => {
		const memory = new Memory(folder);
		if (memory.problems[0]) throw memory.problems[0];
		const result = change(memory);
		await memory.save();
		return result;
	});
}
