// What is known of each entry beside its text, in `memory-scores.jsonl`, and the score that follows from it.
import { setImmediate as nextTurn } from "node:timers/promises";
import { isObject, type JsonObject, parseState, StateError } from "../../core/state.ts";
import type { Category, Line } from "./topics.ts";

export interface RuleFields {
	trigger?: string;
	action?: string;
	actionCommand?: string;
	verifier?: string;
}

export const NO_RULE = { trigger: undefined, action: undefined, actionCommand: undefined, verifier: undefined };

/** A rule that was typed as "Block" must still block. */
export const withPlainKeyword = (typed: string): string => typed.trim().replace(/^\w+/, (word) => word.toLowerCase());

export interface Provenance {
	sourceSession?: string;
	derivedFrom?: string;
	informs?: string[];
}

export interface Facts extends RuleFields, Provenance {
	class?: string;
	/** Keys can collide, and other programs' records have only a key. */
	text?: string;
	cue?: string;
	evidenceCount?: number;
	firstSeen?: string;
	lastReinforced?: string;
	userState?: string;
	/** Earlier wordings, oldest first. */
	history?: { text: string; until: string }[];
	supersededBy?: string;
}

const PINNED_SCORE = 9999;
/** How many records are written out before other work gets a turn. */
const SLICE = 500;
const WEIGHTS: Record<string, number> = { explicit: 1, structural: 0.9, behavioral: 0.7, recurrence: 0.6 };
/** The days in which a score falls to 1/e. */
const DAYS: Record<Category, number> = { preference: 90, lesson: 60, pattern: 30, decision: 30, done: 14, mistake: 14 };

/** The key that existing files use. It is FNV-1a but for the rounding of a multiplication, which must stay. */
export function keyOf({ category, text }: Pick<Line, "category" | "text">): string {
	const line = `- [${category}] ${text}`;
	let hash = 0x811c9dc5;
	for (let index = 0; index < line.length; index++) hash = ((hash ^ line.charCodeAt(index)) * 0x01000193) >>> 0;
	return hash.toString(16).padStart(8, "0");
}

export function scoreOf({ category, pinned }: Line, facts: Facts, now: number): number {
	if (pinned) return PINNED_SCORE;
	if (facts.userState === "forgotten") return 0;
	const days = Math.max(now - (Date.parse(facts.lastReinforced ?? "") || now), 0) / 86_400_000;
	return (
		(WEIGHTS[facts.cue ?? ""] ?? 0.7) *
		Math.exp(-days / DAYS[category]) *
		Math.log(1 + (Number(facts.evidenceCount) || 1))
	);
}

export function lifecycleOf(score: number): string {
	if (score >= 1.5) return "active";
	if (score >= 0.7) return "provisional";
	return score >= 0.4 ? "candidate" : "dropped";
}

/** The file is one object, or one on each line, of which the last whole one counts. */
export function parseScores(path: string, text: string): JsonObject & { entries: Record<string, Facts> } {
	const lines = text
		.replace(/^\uFEFF/, "")
		.split("\n")
		.filter((line) => line.startsWith('{"'));
	const whole = (line: string) => {
		try {
			return JSON.parse(line);
		} catch {
			return undefined;
		}
	};
	let data: JsonObject | undefined;
	while (!data && lines.length > 0) data = whole(lines.pop() ?? "");
	data ??= parseState(path, text);
	const { entries = {} } = data;
	if (!isObject(entries) || !Object.values(entries).every(isObject))
		throw new StateError(path, '"entries" is not an object of records');
	for (const facts of Object.values(entries) as JsonObject[]) {
		for (const key of ["trigger", "action", "verifier"]) {
			const typed = facts[key];
			if (typeof typed === "string") facts[key] = withPlainKeyword(typed);
		}
	}
	return Object.assign(data, { entries: entries as Record<string, Facts> });
}

/** The file's text. `records` is drawn on a slice at a time, since a large memory would hold up a streaming answer. */
export async function scoresText(rest: JsonObject, records: Iterable<[key: string, record: Facts]>): Promise<string> {
	const members: string[] = [];
	for (const [key, record] of records) {
		if (members.push(`${JSON.stringify(key)}:${JSON.stringify(record)}`) % SLICE === 0) await nextTurn();
	}
	const tail = JSON.stringify({ ...rest, lastRebuild: new Date().toISOString() }).slice(1);
	return `{"entries":{${members.join(",")}},${tail}\n`;
}
