// Reads a memory folder: joins each line of the topics with its record and its rule.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { upTo } from "../../core/limits.ts";
import { type JsonObject, readText, StateError } from "../../core/state.ts";
import { parseRule } from "./rules.ts";
import { type Facts, keyOf, NO_RULE, parseScores } from "./scores.ts";
import { type Line, parseTopic } from "./topics.ts";
import { overlapping } from "./words.ts";

export interface Entry extends Line {
	/** The name of its topic file. */
	file: string;
	facts: Facts;
	score: number;
}

export interface Reading {
	entries: Entry[];
	/** The records that no line has: those that were invalidated, or whose line is on another branch. */
	spare: Map<string, Facts>;
	/** What the scores file holds beside its records. */
	rest: JsonObject;
	/** Each file's text, by its path below the folder. */
	files: Map<string, string>;
	/** The files that cannot be read. The others still count, and nothing is written until these are mended. */
	problems: StateError[];
}

/** The first is the one that is written. */
export const SCORES = ["memory-scores.jsonl", "memory-scores.json"] as const;
export const MOST_MB = { markdown: 16, scores: 128 };
/** A line that has no record takes over that of a vanished line with this share of its words. */
const REWORDED = 0.6;
const MOST_COMPARISONS = 10_000;

export const hasRule = ({ facts }: Entry): boolean => Boolean((facts.trigger && facts.action) || facts.verifier);
const identity = (category: unknown, text: unknown): string => `${category} ${text}`;

export function topicFiles(folder: string): string[] {
	const topics = join(folder, "topics");
	const entries = existsSync(topics) ? readdirSync(topics, { withFileTypes: true }) : [];
	// A link could lead a cloned project's writes anywhere.
	return entries.flatMap((entry) => (entry.isFile() && /\.md$/i.test(entry.name) ? entry.name : [])).sort();
}

export function noteWording(facts: Facts, text: string): void {
	facts.history = [...(facts.history ?? []), { text, until: new Date().toISOString() }];
}

/** The rule that is typed below an entry, or why that gives none. */
function ruleBelow({ rule = {} }: Line): Facts | string {
	try {
		const parsed = parseRule(rule);
		return parsed.trigger || parsed.verifier ? parsed : "It has no trigger and action, or verifier, below it.";
	} catch (error) {
		return messageOf(error);
	}
}

/** Why an entry that is labelled as enforced is not. */
export function flawOf(entry: Entry): string | undefined {
	return entry.enforced && !hasRule(entry) ? String(ruleBelow(entry)) : undefined;
}

/** A record's rule goes along only while the line is still labelled as enforced. */
function adoptReworded(unknown: Entry[], spare: Map<string, Facts>): void {
	const orphans = [...spare].filter(([, facts]) => facts.text && facts.supersededBy === undefined);
	if (orphans.length === 0 || unknown.length * orphans.length > MOST_COMPARISONS) return;
	for (const entry of unknown) {
		const isClose = overlapping(entry.text, REWORDED);
		const isSame = ([key, facts]: [string, Facts]) =>
			spare.has(key) && facts.class === entry.category && isClose(facts.text ?? "");
		const [key, facts] = orphans.find(isSame) ?? [];
		if (!key || !facts) continue;
		entry.facts = entry.enforced ? facts : { ...facts, ...NO_RULE };
		noteWording(entry.facts, facts.text ?? "");
		spare.delete(key);
	}
}

export function readFolder(folder: string): Reading {
	const problems: StateError[] = [];
	function unlessDamaged<T>(read: () => T): T | undefined {
		try {
			return read();
		} catch (error) {
			if (!(error instanceof StateError)) throw error;
			problems.push(error);
			return undefined;
		}
	}
	const scores = SCORES.map((name) => join(folder, name)).find(existsSync);
	const { entries: records = {}, ...rest } =
		unlessDamaged(() => (scores ? parseScores(scores, readText(upTo(MOST_MB.scores, scores))) : undefined)) ?? {};
	const spare = new Map<string, Facts>(Object.entries(records));
	const keys = new Map([...spare].flatMap(([key, { class: of, text }]) => (text ? [[identity(of, text), key]] : [])));
	const [files, seen, unknown] = [new Map<string, string>(), new Map<string, Entry>(), [] as Entry[]];
	for (const file of topicFiles(folder)) {
		const path = join(folder, "topics", file);
		const text = unlessDamaged(() => readText(upTo(MOST_MB.markdown, path)));
		if (text === undefined) continue;
		files.set(`topics/${file}`, text);
		const lastReinforced = statSync(path).mtime.toISOString();
		for (const line of parseTopic(text)) {
			const id = identity(line.category, line.text);
			const twin = seen.get(id);
			if (twin) {
				twin.pinned ||= line.pinned;
				twin.enforced ||= line.enforced;
				twin.rule ??= line.rule;
				continue;
			}
			const key = keys.get(id) ?? keyOf(line);
			const record = spare.get(key);
			// A line that is back after being invalidated starts afresh.
			const isOwn = record && (record.text ?? line.text) === line.text && record.supersededBy === undefined;
			const facts = isOwn ? record : { cue: "behavioral", firstSeen: lastReinforced, lastReinforced };
			const entry = { ...line, file, score: 0, facts };
			if (isOwn) spare.delete(key);
			else unknown.push(entry);
			seen.set(id, entry);
		}
	}
	adoptReworded(unknown, spare);
	const entries = [...seen.values()];
	for (const entry of entries.filter(({ rule }) => rule)) {
		const rule = ruleBelow(entry);
		Object.assign(entry.facts, NO_RULE, typeof rule === "string" ? {} : rule);
	}
	return { entries, spare, rest, files, problems };
}
