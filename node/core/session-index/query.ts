// From what someone typed to an FTS5 query, in which all of it stays text, and to the passage that it found.

/** Scripts without spaces. Each character is indexed as a word, and a run of them is searched as a phrase. */
const UNSPACED = /[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]/g;
const COMMON = new Set(
	"a about an and are as at be by did do does for from how i in is it of on or that the this to was we were what when where which why with you".split(
		" ",
	),
);
const MOST_WORDS = 32;
/** A shorter word begins too many others, unless it is still being typed. */
const LEAST_PREFIX = 3;
const [BEFORE, AFTER] = [80, 120];

export interface Query {
	match: string;
	words: string[];
}

export function spaced(text: string): string {
	return text.replace(UNSPACED, " $& ");
}

function wordsOf(text: string): string[] {
	return [...new Set(text.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu))].slice(0, MOST_WORDS);
}

/** For a search field: the sessions that have every word, each perhaps unfinished. */
export function asTyped(text: string): Query {
	const words = wordsOf(text);
	return { words, match: words.map((word) => `"${spaced(word)}"*`).join(" AND ") };
}

/** A question's words without the commonest, unless it has no others. */
export function tellingWords(text: string): string[] {
	const all = wordsOf(text);
	const telling = all.filter((word) => !COMMON.has(word));
	return telling.length > 0 ? telling : all;
}

/** For a question: the sessions that have any of its telling words, with any English ending. */
export function asAsked(text: string): Query {
	const words = tellingWords(text).map((word) => word.replace(/(?<=[a-z]{4})(ing|ed|es|e|s)$/, ""));
	const term = (word: string) => `"${spaced(word)}"${word.length < LEAST_PREFIX ? "" : "*"}`;
	return { words, match: words.map(term).join(" OR ") };
}

/** The passage of `text` in which the most of a query's words stand together, on one line. */
export function excerpt(text: string, { words }: Query): string {
	const start = (word: string) => (/^\w/.test(word) ? `\\b${word}|(?<=_)${word}` : word);
	const pattern = new RegExp(words.map(start).join("|"), "gi");
	let near: RegExpExecArray[] = [];
	let best = { at: 0, count: 0 };
	for (const match of text.matchAll(pattern)) {
		near = [...near.filter(({ index }) => index > match.index - AFTER), match];
		const count = new Set(near.map(([word]) => word.toLowerCase())).size;
		if (count > best.count) best = { at: near[0]?.index ?? 0, count };
		if (count >= words.length) break;
	}
	const [from, to] = [Math.max(0, best.at - BEFORE), best.at + AFTER];
	const passage = text.slice(from, to).toWellFormed().replace(/\s+/g, " ").trim();
	return `${from > 0 ? "…" : ""}${passage}${to < text.length ? "…" : ""}`;
}
