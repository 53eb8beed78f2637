// Code and questions as search terms: identifiers split into words, and words cut to their stems.
import { basename } from "node:path";
import { stemmer } from "stemmer";

/** Numbers of three digits count too, since they are mostly status codes. */
const IDENTIFIER = /[\p{L}_$][\p{L}\p{N}_$]*|\b[1-5]\d\d\b/gu;
/** `parseHTTPHeader2` is parse, HTTP and Header. Scripts without spaces give a word for each character. */
const WORD =
	/[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+/gu;
/** Longer runs are hashes and encoded data. */
const LONGEST = 80;
const MOST_REMEMBERED = 100_000;

const COMMON = new Set(
	`about an and any are as at be been but by can could did do does for from had has have how if in into is it its me my
	no not of on or our should so than that the their them then there these they this to was we were what when where
	whether which who why will with would you your`.split(/\s+/),
);

const remembered = new Map<string, string[]>();

function split(identifier: string): string[] {
	const words = (identifier.match(WORD) ?? []).map((word) => word.toLowerCase());
	const whole = identifier.toLowerCase().replace(/[_$]/g, "");
	const all = whole === words[0] ? words : [...words, whole];
	return all.filter((word) => !/^[a-z\d]?$/.test(word) && !COMMON.has(word)).map(stemmer);
}

/** Each word of a text, and each compound identifier also as a whole. */
export function termsOf(text: string): string[] {
	if (remembered.size > MOST_REMEMBERED) remembered.clear();
	const terms: string[] = [];
	for (const identifier of text.match(IDENTIFIER) ?? []) {
		if (identifier.length > LONGEST) continue;
		let known = remembered.get(identifier);
		if (!known) {
			// A copy, since a slice would keep all of its text alive.
			const copy = Buffer.from(identifier).toString();
			known = split(copy);
			remembered.set(copy, known);
		}
		for (const term of known) terms.push(term);
	}
	return terms;
}

/** A path's terms. File names run words together, as `memusage` does, so each way to cut one in two counts as well. */
export function termsOfPath(path: string): string[] {
	const halves = (basename(path).match(/[a-z]{6,20}/g) ?? []).flatMap((word) =>
		Array.from({ length: word.length - 5 }, (_, cut) => `${word.slice(0, cut + 3)} ${word.slice(cut + 3)}`),
	);
	return [...new Set(termsOf(`${path} ${halves.join(" ")}`))];
}
