// From a question to the definitions that answer it. BM25 over whole files picks the candidates, and the definition in
// each that has most of the question's rare words decides their order.
import { termsOfPath } from "../../code/terms.ts";
import type { Definition, Store } from "./map/store.ts";
import { type Forms, formsIn } from "./question.ts";
import { remembering } from "./remembering.ts";

export interface Hit {
	path: string;
	/** A file with no definition that matches is a hit by itself. */
	definition?: Definition;
	score: number;
	/** The share of the question, by the rarity of its words, that this has. */
	coverage: number;
}

interface Word {
	forms: Forms;
	/** Its share of the rarity of all the question's words. */
	weight: number;
	/** How much of it each file has, by the file's id. */
	amounts: Map<number, number>;
}

const MOST_IDENTIFIERS = 8;
const CANDIDATES = 24;
/** Of a definition's name, its signature and comment, and its body. */
const PART_WEIGHTS = [1, 0.7, 0.5];
/** Of the whole file, against its best definition. */
const FILE_WEIGHT = 2.5;
const PATH_WEIGHT = 0.8;
const CENTRALITY_WEIGHT = 0.015;
const EXACT_BONUS = 4;
/** A file's second definition has to beat other files' first ones by this much. */
const REPEAT_FACTOR = 0.5;
/** BM25 favours short files, but one of a few lines seldom answers a question. */
const SUBSTANTIAL_BYTES = 2000;
const ASIDE_FACTOR = 0.55;
const ASIDE =
	/(^|\/)(tests?|specs?|__tests__|testdata|fixtures|examples?|samples?|demos?|playgrounds?|bench(marks?|es)?|docs?|vendor|third_party)\/|(^|[/._-])(test|spec)s?[._]|Tests?\.|\.d\.ts$/;

/** Tests, examples and others' code. */
export const isAside = (path: string): boolean => ASIDE.test(path);

/** Whether all of a question can be looked up in so many steps. Finding out takes about as many at most. */
export function isWithin(store: Store, question: string, mostLookups: number): boolean {
	const terms = new Set(formsIn(question).flatMap((forms) => [...forms.keys()]));
	let left = mostLookups;
	return [...terms].every((term) => {
		left -= store.countWithTerm(term);
		return left >= 0;
	});
}

/** The rarest words that can be looked up in so many steps, one for each file that has a form of them. */
function affordable(store: Store, words: Forms[], mostLookups: number): Forms[] {
	const countWith = remembering((term) => store.countWithTerm(term));
	const costs = words.map((forms) => ({
		forms,
		cost: [...forms.keys()].reduce((sum, term) => sum + countWith(term), 0),
	}));
	let left = mostLookups;
	return costs
		.sort((a, b) => a.cost - b.cost)
		.flatMap(({ forms, cost }) => {
			left -= cost;
			return left >= 0 ? [forms] : [];
		});
}

function weigh(store: Store, asked: Forms[]): Word[] {
	const files = store.count();
	const filesWith = remembering((term) => store.filesWithTerm(term, files));
	const words = asked.map((all): Word => {
		const forms = new Map([...all].filter(([term]) => filesWith(term).length > 0));
		const [own = ""] = forms.keys();
		const count = Math.max(1, filesWith(own).length);
		const amounts = new Map<number, number>();
		for (const [term, sureness] of forms) {
			// A common synonym says less than the rare word that was asked.
			const factor = sureness * Math.min(1, Math.log(1 + files / filesWith(term).length) / Math.log(1 + files / count));
			forms.set(term, factor);
			for (const [id, amount] of filesWith(term)) amounts.set(id, Math.max(amounts.get(id) ?? 0, amount * factor));
		}
		return { forms, amounts, weight: Math.log(1 + files / Math.max(count, files / 50)) };
	});
	const total = words.reduce((sum, { weight }) => sum + weight, 0);
	return words.map((word) => ({ ...word, weight: word.weight / total }));
}

/** The files that have most of the words. */
function bestFiles(store: Store, words: Word[], scope: string) {
	const scores = new Map<number, number>();
	for (const { weight, amounts } of words)
		for (const [id, amount] of amounts) scores.set(id, (scores.get(id) ?? 0) + weight * amount);
	const inScope = scope ? store.ids(scope) : undefined;
	const best = [...scores].filter(([id]) => inScope?.has(id) ?? true).sort((a, b) => b[1] - a[1]);
	return best.slice(0, CANDIDATES * 5).map(([id, score]) => {
		const { path, bytes } = store.file(id);
		return { path, score, substance: Math.min(1, bytes / SUBSTANTIAL_BYTES) ** 0.15 };
	});
}

/** Each definition that has any of the words, best first. `text` has a line for each, as `digest` writes them. */
function scoreDefinitions(text: string, words: Word[], inPath: string[]) {
	const ofPath = words.map(({ forms }) => Math.max(0, ...inPath.map((term) => forms.get(term) ?? 0)) * PATH_WEIGHT);
	const sought = new RegExp(` (?:${words.flatMap(({ forms }) => [...forms.keys()]).join("|")})(?= )`, "g");
	return text
		.split("\n")
		.flatMap((line, index) => {
			const matches = line.match(sought);
			if (!matches) return [];
			const [first, second] = [line.indexOf("|"), line.lastIndexOf("|")];
			const found = matches.map((spaced) => {
				const at = line.indexOf(`${spaced} `);
				return { term: spaced.slice(1), part: PART_WEIGHTS[Number(at > first) + Number(at > second)] ?? 0 };
			});
			let [score, coverage] = [0, 0];
			for (const [place, { weight, forms }] of words.entries()) {
				const own = found.reduce((most, { term, part }) => Math.max(most, part * (forms.get(term) ?? 0)), 0);
				const best = Math.max(own, ofPath[place] ?? 0);
				score += weight * (best + own / 10);
				if (best > 0) coverage += weight;
			}
			// Of two that match alike, the one with less else in its name and body is more to the point.
			return { index, coverage, score: score - first / 2000 - Math.log(line.length) / 100 };
		})
		.sort((a, b) => b.score - a.score);
}

/** The names in a question that are written as code is, or the whole of a question of one word. */
function identifiersIn(question: string): string[][] {
	const words = question.match(/[\p{L}_$][\p{L}\p{N}_$]*(?:(?:\.|::)[\p{L}_$][\p{L}\p{N}_$]*)*/gu) ?? [];
	const written = words.length === 1 ? words : words.filter((word) => /\p{Ll}\p{Lu}|[_.:]/u.test(word));
	return written.slice(0, MOST_IDENTIFIERS).map((word) => word.split(/\.|::/));
}

function centrality(store: Store, { name }: Definition): number {
	return Math.log1p(store.countWith("used", name) / Math.max(1, store.countWith("declared", name)) ** 2);
}

function exactHits(store: Store, question: string, scope: string): Hit[] {
	const isInScope = (path: string) => !scope || path === scope || path.startsWith(`${scope}/`);
	return identifiersIn(question).flatMap((names) => {
		const [name = "", owner] = names.toReversed();
		const paths = store.filesWith("declared", name).filter(isInScope);
		return paths.slice(0, CANDIDATES * 2).flatMap((path) =>
			store
				.outline(path)
				.filter((found) => found.name === name && (!owner || owner === found.owners.at(-1) || path.includes(owner)))
				.map((definition) => ({ path, definition, score: EXACT_BONUS - definition.owners.length / 10, coverage: 1 })),
		);
	});
}

/** `mostLookups` bounds the time, at the cost of a long question's commonest words. */
export function rank(store: Store, question: string, limit: number, scope = "", mostLookups?: number): Hit[] {
	const asked = formsIn(question);
	const words = weigh(store, mostLookups ? affordable(store, asked, mostLookups) : asked);
	const wantsAside = /\b(tests?|specs?|examples?)\b/i.test(question);
	const factor = (path: string) => (isAside(path) && !wantsAside ? ASIDE_FACTOR : 1);
	const files = bestFiles(store, words, scope)
		.sort((a, b) => b.score * b.substance * factor(b.path) - a.score * a.substance * factor(a.path))
		.slice(0, CANDIDATES);
	const candidates = files.flatMap(({ path, score: whole, substance }) => {
		const scored = scoreDefinitions(store.terms(path), words, termsOfPath(path));
		return (scored.length > 0 ? scored.slice(0, limit) : [{ index: -1, score: 0, coverage: 0 }]).map(
			(found, place) => ({
				...found,
				path,
				score: (whole * FILE_WEIGHT + found.score) * substance * factor(path) * (place > 0 ? REPEAT_FACTOR : 1),
			}),
		);
	});

	const outlineOf = remembering((path) => store.outline(path));
	const finalists = candidates.sort((a, b) => b.score - a.score).slice(0, limit + 4);
	const hits = finalists.map(({ path, index, score, coverage }): Hit => {
		const definition = outlineOf(path)[index];
		return {
			path,
			definition,
			coverage,
			score: score + (definition ? CENTRALITY_WEIGHT * centrality(store, definition) : 0),
		};
	});
	for (const exact of exactHits(store, question, scope)) {
		const same = hits.find(
			({ path, definition }) => path === exact.path && definition?.line === exact.definition?.line,
		);
		const bonus = exact.score * factor(exact.path);
		if (same) Object.assign(same, { score: same.score + bonus, coverage: 1 });
		else hits.push({ ...exact, score: bonus });
	}
	return hits.sort((a, b) => b.score - a.score).slice(0, limit);
}
