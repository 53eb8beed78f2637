// A project's memory. Reading takes no lock and writes nothing; every change is made on what is on disk, under one.

import { lstatSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { forProcess } from "../../core/lifetimes.ts";
import { upTo } from "../../core/limits.ts";
import { displayPath } from "../../core/paths.ts";
import { readText, type StateError } from "../../core/state.ts";
import { withLock } from "../../core/state-lock.ts";
import { type Entry, hasRule, MOST_MB, noteWording, type Reading, readFolder, SCORES, topicFiles } from "./reading.ts";
import { typedRule } from "./rules.ts";
import { type Facts, keyOf, lifecycleOf, NO_RULE, scoreOf, scoresText } from "./scores.ts";
import { type Category, entryText, type Line, TOPICS, withChange, withLine } from "./topics.ts";
import { type Corpus, corpusOf, wordedAs } from "./words.ts";

const LOCK = { timeout: 15_000, name: "memory lock" };
const IGNORED = "*\n!topics/\n!topics/*.md\n";

/** Has an entry's line state its rule, so that whoever gets the topic file gets the rule. */
function label(entry: Entry): void {
	const rule = typedRule(entry.facts);
	entry.enforced = hasRule(entry);
	// Another program's rule of several lines stays in its record.
	entry.rule = entry.enforced && !/[\r\n]/.test(Object.values(rule).join()) ? rule : undefined;
}

/** The topic files and their records at one moment. Changes are made here, and then saved together. */
export class Memory {
	readonly folder: string;
	entries: Entry[];
	readonly problems: StateError[];
	readonly #files: Reading["files"];
	readonly #spare: Reading["spare"];
	readonly #rest: Reading["rest"];
	readonly #changed = new Set<string>();
	#corpus: Corpus | undefined;

	constructor(folder: string, { entries, problems, files, spare, rest }: Reading) {
		this.folder = folder;
		this.entries = entries;
		this.problems = problems;
		this.#files = files;
		this.#spare = spare;
		this.#rest = rest;
	}

	/** One that can be changed while others still hold this one. */
	copy(): Memory {
		const entries = this.entries.map((entry) => ({ ...entry, facts: { ...entry.facts } }));
		const files = new Map([...this.#files].filter(([path]) => path.startsWith("topics/")));
		const { problems } = this;
		return new Memory(this.folder, { entries, problems, files, spare: new Map(this.#spare), rest: this.#rest });
	}

	/** Whether the topic files hold just this. Their times alone could miss an edit by hand that came at once. */
	get isOnDisk(): boolean {
		const isSame = (path: string) =>
			readText(upTo(MOST_MB.markdown, join(this.folder, path))) === this.#files.get(path);
		return this.problems.length === 0 && topicFiles(this.folder).every((file) => isSame(`topics/${file}`));
	}

	get corpus(): Corpus {
		this.#corpus ??= corpusOf(this.entries.map(({ text }) => text));
		return this.#corpus;
	}

	/** The text of a file below the folder. */
	text(path: string): string {
		if (!this.#files.has(path)) this.#files.set(path, readText(upTo(MOST_MB.markdown, join(this.folder, path))));
		return this.#files.get(path) ?? "";
	}

	setText(path: string, text: string): void {
		if (text === this.text(path)) return;
		if (Buffer.byteLength(text) > MOST_MB.markdown * 2 ** 20)
			throw new Error(`${path} would be over its limit of ${MOST_MB.markdown} MB. Move some of it to another file.`);
		this.#changed.add(path);
		this.#files.set(path, text);
	}

	find(text: string, category?: Category): Entry | undefined {
		const candidates = this.entries.filter((entry) => !category || entry.category === category);
		const isWorded = wordedAs(text);
		return candidates.find((entry) => entry.text === text) ?? candidates.find((entry) => isWorded(entry.text));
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
		label(entry);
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
			noteWording(entry.facts, old.text);
		}
		Object.assign(entry.facts, change.facts);
		Object.assign(entry, { text, pinned: change.pinned ?? entry.pinned });
		// A label whose rule is missing or mistyped is somebody's to mend, and stays.
		if (hasRule(entry) || "trigger" in (change.facts ?? {})) label(entry);
		this.#rewrite(old, entry);
	}

	/** With a `supersededBy`, its record stays as history, without its rule. */
	remove(entry: Entry, supersededBy?: string): void {
		this.#rewrite(entry, undefined);
		this.entries = this.entries.filter((other) => other !== entry);
		if (supersededBy === undefined) return;
		this.#spare.set(keyOf(entry), {
			...entry.facts,
			...NO_RULE,
			class: entry.category,
			text: entry.text,
			userState: "forgotten",
			supersededBy,
		});
	}

	async save(): Promise<void> {
		const scores = await scoresText(this.#rest, this.#records());
		for (const file of [...this.#changed, SCORES[0]].map((path) => join(this.folder, path))) {
			if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink())
				throw new Error(`${displayPath(file)} is a link, and memories are not written through one.`);
		}
		// The topics go first: they are the truth, and a line does without its record.
		for (const path of this.#changed) await writeFileAtomic(join(this.folder, path), this.text(path));
		await writeFileAtomic(join(this.folder, SCORES[0]), scores);
	}

	/** What the scores file is to hold. On the way, each entry comes to be as a new reading would give it. */
	*#records(): Generator<[string, Facts]> {
		const [now, keys] = [Date.now(), new Set(this.#spare.keys())];
		yield* this.#spare;
		for (const entry of this.entries) {
			const { facts, category, text, pinned } = entry;
			let key = keyOf(entry);
			while (keys.has(key)) key += "+";
			keys.add(key);
			const score = scoreOf(entry, facts, now);
			const userState = pinned ? "pinned" : facts.userState === "forgotten" ? "forgotten" : "auto";
			const lifecycle = hasRule(entry) ? "active" : lifecycleOf(score);
			entry.score = score;
			facts.evidenceCount ??= 1;
			Object.assign(facts, { class: category, text, score, userState, lifecycle });
			// A rule has one home, so that one taken out of the topic file does not live on here.
			yield [key, entry.rule ? { ...facts, ...NO_RULE } : facts];
		}
	}

	#rewrite(old: Entry, line: Line | undefined): void {
		for (const file of new Set([...topicFiles(this.folder), old.file])) {
			this.setText(`topics/${file}`, withChange(this.text(`topics/${file}`), old, line));
		}
	}
}

const readings = forProcess("memory-readings", () => new Map<string, { stamp: string; memory: Memory }>());

/** Differs when a file has changed, or an hour of decay has passed. */
function stampOf(folder: string): string {
	const paths = [...SCORES, "promotions.md", ...topicFiles(folder).map((file) => `topics/${file}`)];
	const stats = paths.map((path) => statSync(join(folder, path), { throwIfNoEntry: false }));
	return `${Math.floor(Date.now() / 3_600_000)} ${paths} ${stats.map((stat) => `${stat?.ino} ${stat?.size} ${stat?.ctimeMs}`)}`;
}

/** The memory as it is on disk. */
export function readMemory(folder: string): Memory {
	const [stamp, known] = [stampOf(folder), readings.get(folder)];
	if (known?.stamp === stamp) return known.memory;
	const [memory, now] = [new Memory(folder, readFolder(folder)), Date.now()];
	for (const entry of memory.entries) entry.score = scoreOf(entry, entry.facts, now);
	readings.set(folder, { stamp, memory });
	return memory;
}

/** If `change` throws, nothing is written. */
export async function changeMemory<R>(folder: string, change: (memory: Memory) => R): Promise<R> {
	await mkdir(join(folder, "topics"), { recursive: true });
	const ignore = join(folder, ".gitignore");
	if (!lstatSync(ignore, { throwIfNoEntry: false })) await writeFile(ignore, IGNORED);
	return withLock(join(folder, ".lock"), LOCK, async () => {
		if (!readMemory(folder).isOnDisk) readings.delete(folder);
		const memory = readMemory(folder).copy();
		if (memory.problems[0]) throw memory.problems[0];
		const result = change(memory);
		await memory.save();
		const stamp = stampOf(folder);
		if (memory.isOnDisk) readings.set(folder, { stamp, memory });
		return result;
	});
}
