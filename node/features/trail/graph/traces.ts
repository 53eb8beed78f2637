// The answers of trail_trace_calls and trail_blast_radius.

import { parseQuery } from "../../../code/symbols.ts";
import { countOf } from "../../../core/words.ts";
import type { Reference, Row } from "../answers.ts";
import type { Store } from "../map/store.ts";
import { isAside } from "../rank.ts";
import { type Change, removedBy } from "./changes.ts";
import { type Link, Links, type Step } from "./links.ts";
import { type Declaration, qualifiedName, Sources } from "./sources.ts";

const MOST_DEFINITIONS = 8;
const MOST_STEPS = 150;
const GUESS = "(guess)";
const LEGEND = `${GUESS}: linked by name only, since imports and scopes do not settle it.`;

const labelled = (declaration: Declaration) => `${declaration.kind} ${qualifiedName(declaration)}`;

function linkRow({ path, line, declaration, guess, isValue }: Link, indent: number, more = ""): Reference {
	const what = declaration ? qualifiedName(declaration) : "(top level)";
	return {
		path,
		line: Math.max(1, line),
		indent,
		text: `${what}${more}${isValue ? " (as a value)" : ""}${guess ? ` ${GUESS}` : ""}`,
	};
}

function notes(steps: Step[]): string[] {
	return [
		...(steps.length > MOST_STEPS ? [`[Stopped at ${MOST_STEPS} links.]`] : []),
		...(steps.some(({ guess }) => guess) ? [LEGEND] : []),
	];
}

/** Reads `name`, `Owner.name` and `path:name`. */
function declarationsFor(sources: Sources, symbol: string): Declaration[] {
	const [, file = "", rest = symbol] = /^(\S+\.\w+|\S+\/\S+?)[:#](?!:)(.+)$/.exec(symbol) ?? [];
	const { names } = parseQuery(rest.replace(/\(\)$/, ""));
	const named = sources
		.named(names.at(-1) ?? "")
		.filter(({ path, kind }) => kind !== "impl" && `/${path}`.endsWith(file && `/${file}`));
	const owned = named.filter((found) => `.${qualifiedName(found)}`.endsWith(`.${names.join(".")}`));
	// As in `module.name`, where the module is a file or a folder.
	const matches =
		owned.length > 0 ? owned : named.filter(({ path }) => path.split(/[/.]/).includes(names.at(-2) ?? ""));
	const main = matches.filter((found) => found.name !== found.parent?.name);
	return (main.length > 0 ? main : matches).sort((a, b) => Number(isAside(a.path)) - Number(isAside(b.path)));
}

export function traceCalls(root: string, store: Store, symbol: string, direction: "in" | "out", depth: number): Row[] {
	const sources = new Sources(root, store);
	const links = new Links(sources);
	const targets = declarationsFor(sources, symbol);
	if (targets.length === 0)
		throw new Error(`Nothing is declared as ${symbol}. Look for its name with trail_find_code.`);
	const next = (from: Declaration) => (direction === "in" ? links.callers(from) : links.callees(from));
	const closing = new Set<string>();
	const rows = targets.slice(0, MOST_DEFINITIONS).flatMap((target): Row[] => {
		const steps = Links.walk([target], next, depth, MOST_STEPS);
		for (const note of notes(steps)) closing.add(note);
		const below = (via: Declaration | undefined, level: number): Row[] =>
			steps
				.filter((step) => step.via === via && step.depth === level)
				.flatMap((step) => [linkRow(step, level), ...below(step.declaration, level + 1)]);
		const verb =
			direction === "in" ? ["is called by:", "has no known caller."] : ["calls:", "calls nothing in the project."];
		const text = `${labelled(target)} ${verb[steps.length > 0 ? 0 : 1]}`;
		return [{ path: target.path, line: target.line, text }, ...below(target, 1)];
	});
	const left = targets.length - MOST_DEFINITIONS;
	return [...rows, ...closing, ...(left > 0 ? [`[${left} more have this name. Write Owner.name or path:name.]`] : [])];
}

/** The innermost declarations that a change touches, short of those inside functions, and whether it goes outside them. */
function touchedBy(sources: Sources, { path, ranges }: Change): { touched: Declaration[]; isLoose: boolean } {
	const touched = new Set<Declaration>();
	let isLoose = false;
	for (const [first, last] of ranges) {
		// Lines that were only taken out lay between `last` and `first`.
		for (let line = Math.min(first, last); line <= last; line++) {
			let found = sources.around(path, line);
			while (found && last < first && found.end < first) found = found.parent;
			for (let outer = found?.parent; outer; outer = outer.parent)
				if (/^(function|method)$/.test(outer.kind)) found = outer;
			if (found) touched.add(found);
			else isLoose = true;
		}
	}
	return { touched: [...touched], isLoose };
}

export function blastRadius(root: string, store: Store, changes: Change[], depth: number): Row[] {
	if (changes.length === 0) return ["No source file differs from HEAD."];
	const removed = new Map(changes.map((change) => [change.path, removedBy(change, store.outline(change.path))]));
	const sources = new Sources(root, store, removed);
	const links = new Links(sources);
	const [changed, rows, importers]: [Declaration[], Row[], Reference[]] = [[], [], []];
	for (const change of changes) {
		const { path } = change;
		const { touched, isLoose } = touchedBy(sources, change);
		const gone = sources.source(path).declarations.filter(({ line }) => line === 0);
		changed.push(...touched, ...gone);
		rows.push(...touched.map((found) => ({ path, line: found.line, indent: 1, text: `${labelled(found)} changed` })));
		rows.push(...gone.map((found) => `  ${labelled(found)} removed from ${path}`));
		if (!isLoose || touched.length + gone.length > 0) continue;
		rows.push({ path, line: Math.max(1, change.ranges[0]?.[0] ?? 1), indent: 1, text: "(top level) changed" });
		importers.push(...links.importers(path).map((link) => linkRow(link, 1, ` imports ${path}`)));
	}
	const steps = Links.walk(changed, (from) => links.callers(from, true), depth, MOST_STEPS);
	const others = steps.filter(({ declaration }) => !declaration || !changed.includes(declaration));
	const affected = [
		...others.map((step) => linkRow(step, step.depth, ` uses ${qualifiedName(step.via)}`)),
		...importers,
	];
	const files = countOf(new Set(affected.map(({ path }) => path)).size, "file");
	const heading = affected.length > 0 ? `Affected, in ${files}, nearest first:` : "Nothing else is known to use these.";
	const more = rows.length > MOST_STEPS ? [`  [and ${rows.length - MOST_STEPS} more]`] : [];
	return ["Changed since HEAD:", ...rows.slice(0, MOST_STEPS), ...more, heading, ...affected, ...notes(steps)];
}
