// Matching by words. Entries are short, so scanning them all as one string is quicker than building an index.
import { stemmer } from "stemmer";
import { tellingWords } from "../../core/session-index/query.ts";

const [K1, B] = [1.2, 0.75];
const MOST_TERMS = 24;

/** Texts in lower case, one on each line. */
export interface Corpus {
	text: string;
	/** Where each line starts, and where one more would. */
	starts: number[];
}

export interface Matches {
	/** The texts that have any of the query's terms. */
	found: number[];
	/** For each text: about 1 if it has each term once. */
	scores: Float64Array;
	/** For each text: how many of the terms it has. */
	terms: Uint8Array;
	allTerms: number;
}

export function corpusOf(texts: string[]): Corpus {
	const lines = texts.map((text) => text.toLowerCase());
	let start = 0;
	return { text: lines.join("\n"), starts: [0, ...lines.map((line) => (start += line.length + 1))] };
}

/** The start that a word shares with its other forms. */
function stem(word: string): string {
	let start = stemmer(word);
	while (!word.startsWith(start)) start = start.slice(0, -1);
	return start.length < 3 ? word : start;
}

/** The line of each place at which a word starts with `term`, in order. */
function occurrences({ text, starts }: Corpus, term: string): number[] {
	const lines: number[] = [];
	let line = 0;
	for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + 1)) {
		const before = text.charAt(at - 1);
		if (before >= "a" && before <= "z") continue;
		while ((starts[line + 1] as number) <= at) line++;
		lines.push(line);
	}
	return lines;
}

/** A term matches at the start of a word. */
export function bm25(corpus: Corpus, query: string): Matches {
	const words = [...new Set(tellingWords(query.slice(0, 2000)).map(stem))].slice(0, MOST_TERMS);
	const { starts } = corpus;
	const size = starts.length - 1;
	const average = (corpus.text.length + 1) / size - 1;
	const [found, scores, terms] = [[] as number[], new Float64Array(size), new Uint8Array(size)];
	const postings = words.map((word) => {
		const lines = occurrences(corpus, word);
		const having = lines.filter((line, at) => line !== lines[at + 1]).length;
		return { lines, rarity: Math.log(1 + (size - having + 0.5) / (having + 0.5)) };
	});
	const whole = postings.reduce((total, { rarity }) => total + rarity, 0);
	for (const { lines, rarity } of postings) {
		for (let at = 0, count = 1; at < lines.length; at++, count++) {
			const line = lines[at] as number;
			if (line === lines[at + 1]) continue;
			const length = (starts[line + 1] as number) - (starts[line] as number) - 1;
			(scores[line] as number) += (rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * length) / average)) / whole;
			if ((terms[line] as number)++ === 0) found.push(line);
			count = 0;
		}
	}
	return { found, scores, terms, allTerms: words.length };
}

/** Two texts with one wording differ only in letter case, spacing, articles and a final stop. */
function wording(text: string): string {
	return text
		.toLowerCase()
		.replace(/(?<!\S)(?:a|an|the) (?=\S)/g, "")
		.replace(/[.!]$/, "")
		.replace(/\s+/g, " ")
		.trim();
}

/** A test for having the wording of `text`. A look for its longest word spares most texts the rest. */
export function wordedAs(text: string): (other: string) => boolean {
	const wanted = wording(text);
	const longest = wanted.split(" ").reduce((a, b) => (b.length > a.length ? b : a));
	return (other) => other.toLowerCase().includes(longest) && wording(other) === wanted;
}

const wordsOf = (text: string): Set<string> => new Set(wording(text).match(/[\p{L}\p{N}]+/gu));

/** A test for having this share of words in common with `text`. It says nothing of whether they agree. */
export function overlapping(text: string, share: number): (other: string) => boolean {
	const own = wordsOf(text);
	const list = [...own];
	return (other) => {
		const lower = other.toLowerCase();
		// Most texts fail this, which is far cheaper than splitting them into words.
		if (list.filter((word) => lower.includes(word)).length < share * own.size) return false;
		const theirs = wordsOf(other);
		return own.intersection(theirs).size / (own.union(theirs).size || 1) >= share;
	};
}
