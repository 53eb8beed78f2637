// Matching by words. Entries are short, so scanning them all is quicker than keeping an index.
import { stemmer } from "stemmer";
import { tellingWords } from "../../core/session-index/query.ts";

const [K1, B] = [1.2, 0.75];
const MOST_TERMS = 24;

export interface Match {
	index: number;
	/** About 1 for an entry that has each of the query's words once. */
	score: number;
	/** The share of the query's words that it has. */
	share: number;
	terms: number;
}

/** The start that a word shares with its other forms. */
function stem(word: string): string {
	let start = stemmer(word);
	while (!word.startsWith(start)) start = start.slice(0, -1);
	return start.length < 3 ? word : start;
}

/** BM25 over lower-case texts. A term matches at the start of a word. */
export function bm25(texts: readonly string[], query: string): Match[] {
	const terms = [...new Set(tellingWords(query.slice(0, 2000)).map(stem))].slice(0, MOST_TERMS);
	const average = texts.reduce((total, text) => total + text.length, 0) / texts.length;
	const matches = new Map<number, Match>();
	let whole = 0;
	for (const term of terms) {
		const counts: [index: number, count: number][] = [];
		for (let index = 0; index < texts.length; index++) {
			const text = texts[index] ?? "";
			let count = 0;
			for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + 1))
				if (!/[a-z]/.test(text.charAt(at - 1))) count++;
			if (count > 0) counts.push([index, count]);
		}
		const rarity = Math.log(1 + (texts.length - counts.length + 0.5) / (counts.length + 0.5));
		whole += rarity;
		for (const [index, count] of counts) {
			const match = matches.get(index) ?? { index, score: 0, share: 0, terms: 0 };
			match.score += (rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * (texts[index]?.length ?? 0)) / average));
			match.share = ++match.terms / terms.length;
			matches.set(index, match);
		}
	}
	for (const match of matches.values()) match.score /= whole;
	return [...matches.values()];
}

/** Two texts with one wording differ only in letter case, spacing, articles and a final stop. */
export function wording(text: string): string {
	return text
		.toLowerCase()
		.replace(/(?<!\S)(?:a|an|the) (?=\S)/g, "")
		.replace(/[.!]$/, "")
		.replace(/\s+/g, " ")
		.trim();
}

/** The share of words that two texts have in common. It says nothing of whether they agree. */
export function overlap(one: string, other: string): number {
	const [a, b] = [one, other].map((text) => new Set(wording(text).match(/[\p{L}\p{N}]+/gu))) as [
		Set<string>,
		Set<string>,
	];
	return a.intersection(b).size / (a.union(b).size || 1);
}
