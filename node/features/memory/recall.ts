// Which memories the model is given: a standing set in the system prompt, and with each prompt those that bear on it.
import { setTimeout as delay } from "node:timers/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Kit } from "../kit.ts";
import { Embedder, type Nearest } from "./embedder.ts";
import { memoryFolder } from "./folder.ts";
import { type Entry, flawOf, hasRule } from "./reading.ts";
import { describeRule } from "./rules.ts";
import { lifecycleOf } from "./scores.ts";
import { type Memory, readMemory } from "./store.ts";
import { bm25 } from "./words.ts";

const CHARACTERS_PER_TOKEN = 4;
const RECALLED = 5;
const MOST_FLAWS = 3;
/** Letters that begin many words, so that a search for them gets the ranking code compiled. */
const WARM_UP = "c p s t";
/** A prompt does not wait longer for the embedding model, which may still be loading. */
const EMBEDDING_MS = 150;
/** What a match of all a query's words adds to a similarity of meaning, which runs from 0 to 1. */
const WORDS_WEIGHT = 0.4;
/** How close a memory must be: for a search, and to be brought up unasked. */
const FLOORS = { asked: { similarity: 0.2, terms: 1 }, unasked: { similarity: 0.4, terms: 2 } };

export function lineOf(entry: Entry): string {
	return `- [${entry.category}] ${entry.text}${entry.pinned ? " (pinned)" : ""}${hasRule(entry) ? ` (enforced ${describeRule(entry.facts)})` : ""}`;
}

/** Best first, by words and meaning together. */
export function ranked(
	memory: Memory,
	query: string,
	nearest: Nearest,
	floor = FLOORS.asked,
	most = Infinity,
): Entry[] {
	const near = new Map(nearest.filter(([, similarity]) => similarity >= floor.similarity));
	const { found, scores, terms, allTerms } = bm25(memory.corpus, query);
	const hasWords = (index: number) => (terms[index] ?? 0) >= Math.min(floor.terms, Math.max(allTerms / 2, 1));
	// Meaning is added on the scale of the words' scores, since it concerns far fewer entries.
	for (const [index, similarity] of near)
		scores[index] = (hasWords(index) ? (scores[index] ?? 0) : 0) + similarity / WORDS_WEIGHT;
	let best = [...near.keys(), ...found.filter((index) => hasWords(index) && !near.has(index))];
	if (best.length > most) {
		// A sort of bare numbers is several times quicker, and finds the few that are worth sorting properly.
		const least = new Float64Array(best.map((index) => scores[index] ?? 0)).sort().at(-most) ?? 0;
		best = best.filter((index) => (scores[index] ?? 0) >= least);
	}
	best.sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));
	return best.slice(0, most).flatMap((index) => memory.entries[index] ?? []);
}

/** Pinned entries first, then rules, then by score, as many as fit. */
function standingLines(entries: Entry[], tokens: number): string[] {
	const rank = (entry: Entry) => entry.score + (hasRule(entry) ? 1000 : 0);
	const lines: string[] = [];
	let room = tokens * CHARACTERS_PER_TOKEN;
	for (const entry of entries
		.filter((each) => hasRule(each) || lifecycleOf(each.score) !== "dropped")
		.sort((a, b) => rank(b) - rank(a))) {
		// One long entry must not keep out those after it.
		const line = entry.text.length < room && lineOf(entry);
		if (!line || line.length >= room) continue;
		room -= line.length + 1;
		lines.push(line);
	}
	return lines;
}

export class Recall {
	readonly #kit: Kit;
	#embedder: Embedder | undefined;
	#standing: { memory: Memory; lines: string[] } | undefined;
	readonly #warned = new Set<string>();
	/** What earlier prompts have brought into the context. */
	readonly given = new Set<string>();

	constructor(kit: Kit) {
		this.#kit = kit;
	}

	/** Does ahead what the first prompt would wait for. */
	prepare(ctx: ExtensionContext): void {
		this.standing(ctx);
		ranked(readMemory(memoryFolder(ctx)), WARM_UP, [], FLOORS.unasked, RECALLED);
	}

	/** It stays as it is, so that the start of each request does, until one of it has gone or something is pinned. */
	standing(ctx: ExtensionContext): string | undefined {
		const memory = readMemory(memoryFolder(ctx));
		if (this.#standing?.memory !== memory) {
			this.#warn(memory, ctx);
			const fresh = standingLines(memory.entries, this.#kit.settings(ctx).memory_tokens);
			const old = this.#standing?.lines ?? [];
			const present = new Set(old.length > 0 ? memory.entries.map(lineOf) : []);
			const holds =
				old.length > 0 &&
				old.every((line) => present.has(line)) &&
				fresh.every((line) => !line.includes(" (pinned)") || old.includes(line));
			this.#standing = { memory, lines: holds ? old : fresh };
		}
		const { lines } = this.#standing;
		return lines.length > 0 ? ["What you have learnt in this project:", ...lines].join("\n") : undefined;
	}

	/** The memories that bear on a prompt and are not in the context yet. */
	async relevant(prompt: string, ctx: ExtensionContext): Promise<string | undefined> {
		const memory = readMemory(memoryFolder(ctx));
		if (memory.entries.length <= (this.#standing?.lines.length ?? 0)) return undefined;
		const nearest = await Promise.race([this.#nearest(memory, prompt, ctx), delay(EMBEDDING_MS, [], { ref: false })]);
		const isNew = (line: string) => !this.given.has(line) && !this.#standing?.lines.includes(line);
		const lines = ranked(memory, prompt, nearest, FLOORS.unasked, RECALLED)
			.filter(({ score }) => score > 0)
			.map(lineOf)
			.filter(isNew);
		for (const line of lines) this.given.add(line);
		return lines.length > 0 ? ["Project memories that may bear on this:", ...lines].join("\n") : undefined;
	}

	async search(query: string, ctx: ExtensionContext): Promise<Entry[]> {
		const memory = readMemory(memoryFolder(ctx));
		const aborted = new Promise<Nearest>((resolve) =>
			ctx.signal?.addEventListener("abort", () => resolve([]), { once: true }),
		);
		return ranked(memory, query, await Promise.race([this.#nearest(memory, query, ctx), aborted]));
	}

	end(): void {
		this.#embedder?.end();
	}

	/** Says each thing once. */
	#warn({ problems, entries }: Memory, ctx: ExtensionContext): void {
		const flawed = entries.filter(flawOf);
		const flaws = flawed
			.slice(0, MOST_FLAWS)
			.map(
				(entry) => `"${entry.text}" in ${entry.file} is labelled as enforced, but is NOT enforced. ${flawOf(entry)}`,
			);
		const more = flawed.length > MOST_FLAWS ? [`Nor are ${flawed.length - MOST_FLAWS} more, which /memory marks.`] : [];
		const fresh = [...problems.map(({ message }) => message), ...flaws, ...more].filter(
			(text) => !this.#warned.has(text),
		);
		for (const text of fresh) this.#warned.add(text);
		if (fresh.length > 0) ctx.ui.notify(fresh.join("\n"), "warning");
	}

	async #nearest(memory: Memory, query: string, ctx: ExtensionContext): Promise<Nearest> {
		if (memory.entries.length === 0 || !this.#kit.settings(ctx).memory_embeddings) return [];
		const { ui } = ctx;
		this.#embedder ??= new Embedder(memory.folder, {
			progress: (text) => ui.setStatus("pinion-memory", text && `memory: ${text}`),
			failure: (text) => ui.notify(text, "warning"),
		});
		return this.#embedder.nearest(memory, query.slice(0, 2000));
	}
}
