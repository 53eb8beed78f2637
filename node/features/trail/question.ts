// A question in plain words, as the terms that code may have for each of them.
import { termsOf } from "../../code/terms.ts";

/** The terms for one word of a question, each with how surely it means that word. The word's own comes first. */
export type Forms = Map<string, number>;

const MOST_WORDS = 24;
const SYNONYM = 0.6;

/** How people ask, rather than what for. */
const ASKING = new Set(
	termsOf(`code find show please implemented implementation defined logic happens work look too much many may once one
	goes get gets got use used make made up out over after before each several against see tell just also some all here
	need want like`),
);

/** Words that programmers use for one another, and their short forms. */
const RELATED = `
	add append insert, argument arg parameter param, attribute attr, authenticate auth login, authorize permission allow,
	backend upstream, big large size, buffer buf, cache memoize, call invoke, cancel abort, certificate cert,
	check validate verify, choose select pick chosen, close stop shutdown, command cmd, compare diff, compute calculate,
	concurrent parallel simultaneous, configuration config setting option, connection conn, context ctx,
	convert transform, copy clone, create build generate, database db, deep depth, delete remove drop,
	directory dir folder, document doc, download fetch, duplicate dupe twice, environment env, error err exception,
	execute exec run, fail failure, format indent, function func fn, header hdr, hide mask redact, image picture img,
	initialize init setup, length len, limit max maximum, log logger, memory mem ram, merge combine, message msg,
	minimum min, notify emit dispatch, number num count, package pkg, parse decode, password passwd, plugin module extension,
	previous prev, reference ref, replace substitute, repository repo, request req, response resp, retry again,
	save persist store, search lookup, serialize encode marshal, sort order, source src, start launch begin,
	statistics stats metrics, string str, synchronize sync, temporary tmp temp, timeout deadline, token lexer tokenize,
	update refresh, utility util helper, variable var, warning warn, watch observe, write written, send sent`
	.split(",")
	.map(termsOf);

export function formsIn(question: string): Forms[] {
	const all = [...new Set(termsOf(question))];
	const telling = all.filter((term) => !ASKING.has(term));
	const words = question.toLowerCase().match(/\p{L}+/gu) ?? [];
	// Code runs words together: "user agent" is `useragent`.
	const pairs = words.slice(1).map((word, index) => [words[index], word]);
	const termsOfPairs = pairs.map((pair) => termsOf(pair.join(" ")));
	return (telling.length > 0 ? telling : all).slice(0, MOST_WORDS).map((term) => {
		const related = RELATED.filter((group) => group.includes(term)).flat();
		const joined = pairs.flatMap((pair, index) => (termsOfPairs[index]?.includes(term) ? termsOf(pair.join("")) : []));
		const forms: Forms = new Map([term, ...joined].map((form) => [form, 1]));
		for (const form of related) if (!forms.has(form)) forms.set(form, SYNONYM);
		return forms;
	});
}
