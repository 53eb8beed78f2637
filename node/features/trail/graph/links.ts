// Who uses a declaration, and what it calls, to some depth.
import { basename, dirname, extname } from "node:path";
import type { Mention } from "../../../code/mentions.ts";
import { lastName } from "../map/store.ts";
import { type Meaning, Resolver } from "./resolver.ts";
import { type Declaration, isCode, type Sources } from "./sources.ts";

/** A place that uses something, or the declaration that something calls. */
export interface Link {
	path: string;
	line: number;
	/** What the place is in, or what is called. Code outside any declaration has none. */
	declaration?: Declaration;
	guess: boolean;
	/** Whether the function is handed on there, rather than called. */
	isValue?: boolean;
}

export interface Step extends Link {
	depth: number;
	/** What led here. */
	via: Declaration;
}

/** With more declarations of a name than this, a guess at which one is called says nothing. */
const MOST_GUESSES = 3;
const CONSTRUCTORS = ["constructor", "__init__"];

/** What can be handed on to be called. A property is read, rather. */
const isFunction = ({ kind }: Declaration) => kind === "function" || kind === "method";

export class Links {
	readonly #sources: Sources;
	readonly #resolver: Resolver;

	constructor(sources: Sources) {
		this.#sources = sources;
		this.#resolver = new Resolver(sources);
	}

	/** The calls of a declaration. `everyUse` adds the files that only import it or hold values of its type. */
	callers(target: Declaration, everyUse = false): Link[] {
		const isConstructor = CONSTRUCTORS.includes(target.name) || target.name === target.parent?.name;
		const ofClass = isConstructor && target.parent ? this.callers(target.parent) : [];
		const isDefault = target.signature.startsWith("export default");
		const names = isDefault ? [target.name, "default"] : [target.name];
		const roles = isFunction(target) ? (["used", "passed"] as const) : (["used"] as const);
		const filesUsing = (name: string) => roles.flatMap((role) => this.#sources.store.filesWith(role, name));
		const files = new Set(names.flatMap(filesUsing));
		// An import may give it another name, under which further files know it.
		const aliases = new Set<string>();
		const links: Link[] = [];
		for (const path of files) {
			for (const alias of this.#aliasesIn(path, target, names)) {
				if (!aliases.has(alias)) for (const file of filesUsing(alias)) files.add(file);
				aliases.add(alias);
			}
		}
		for (const path of files) links.push(...this.#usesIn(path, target, new Set([...names, ...aliases]), everyUse));
		return [...ofClass, ...links];
	}

	callees(caller: Declaration): Link[] {
		const { path } = caller;
		const { calls, values } = this.#sources.references(path);
		const follow = (mentions: Mention[], isValue: boolean) =>
			mentions.flatMap(([dotted, line]): Link[] => {
				if (line < caller.line || line > caller.end) return [];
				// Most values are no functions, so a name alone says nothing of one.
				const meaning = this.#resolver.resolve(path, line, dotted) ?? (isValue ? {} : this.#guess(path, line, dotted));
				const guess = Boolean(meaning.guess);
				return (meaning.declarations ?? [])
					.filter((found) => found.parent !== caller && (!isValue || isFunction(found)))
					.map((found) => ({ path: found.path, line: found.line, declaration: found, guess, isValue }));
			});
		return [...follow(calls, false), ...follow(values, true)];
	}

	/** The imports of a file as a whole. */
	importers(path: string): Link[] {
		const names = [basename(path, extname(path)), basename(dirname(path))];
		const files = new Set(names.flatMap((name) => this.#sources.store.filesWith("used", name)));
		return [...files].flatMap((file) => {
			const { language } = this.#sources.source(file);
			const links = this.#sources.references(file).imports.flatMap(({ module, line }) => {
				const { files: found, guess = false } = this.#sources.modules.find(file, language, module);
				return found.includes(path) ? [{ path: file, line, guess }] : [];
			});
			return links.slice(0, 1);
		});
	}

	/** Breadth first, with each declaration once. What is reached only through a guess is a guess too. */
	static walk(starts: Declaration[], next: (from: Declaration) => Link[], depth: number, most: number): Step[] {
		const steps: Step[] = [];
		const seen = new Set<unknown>();
		let frontier = starts.map((declaration) => ({ declaration, guess: false }));
		for (let level = 1; level <= depth; level++) {
			const found: Step[] = [];
			for (const { declaration: via, guess } of frontier) {
				if (steps.length + found.length > most * 4) break;
				found.push(...next(via).map((link) => ({ ...link, guess: guess || link.guess, depth: level, via })));
			}
			frontier = [];
			for (const step of found.sort((a, b) => Number(a.guess) - Number(b.guess))) {
				const { declaration, guess, path } = step;
				if (seen.has(declaration ?? path)) continue;
				seen.add(declaration ?? path);
				if (steps.push(step) > most) return steps;
				if (declaration && !starts.includes(declaration)) frontier.push({ declaration, guess });
			}
		}
		return steps;
	}

	#aliasesIn(path: string, target: Declaration, names: string[]): string[] {
		const renamed = this.#sources
			.references(path)
			.imports.filter(({ name = "", local }) => names.includes(name) && local !== name);
		return renamed
			.filter((taken) => this.#resolver.resolveImport(path, taken)?.declarations?.includes(target))
			.map(({ local }) => local);
	}

	#usesIn(path: string, target: Declaration, names: Set<string>, everyUse: boolean): Link[] {
		const resolver = this.#resolver;
		const { calls, values, imports, bindings } = this.#sources.references(path);
		const typed = everyUse && !isCode(target) ? bindings.map(({ type = "", line }) => [type, line] as const) : [];
		const links = [...calls, ...typed].flatMap(([dotted, line]): Link[] => {
			if (!names.has(lastName(dotted))) return [];
			const meaning = resolver.resolve(path, line, dotted);
			const isSure = meaning?.declarations?.includes(target);
			const isPossible = meaning
				? !dotted.startsWith("super.") && meaning.declarations?.some((found) => resolver.mayDispatch(found, target))
				: lastName(dotted) === target.name && resolver.couldMean(path, line, dotted, target);
			if (!isSure && !isPossible) return [];
			return [{ path, line, declaration: this.#sources.around(path, line), guess: !isSure || Boolean(meaning?.guess) }];
		});
		for (const [dotted, line] of isFunction(target) ? values : []) {
			const meaning = names.has(lastName(dotted)) ? resolver.resolve(path, line, dotted) : undefined;
			if (!meaning?.declarations?.includes(target)) continue;
			const declaration = this.#sources.around(path, line);
			links.push({ path, line, declaration, guess: Boolean(meaning.guess), isValue: true });
		}
		if (!everyUse || links.length > 0) return links;
		return imports.flatMap((taken) => {
			const meaning = names.has(taken.name ?? "") ? resolver.resolveImport(path, taken) : undefined;
			return meaning?.declarations?.includes(target) ? [{ path, line: taken.line, guess: Boolean(meaning.guess) }] : [];
		});
	}

	#guess(path: string, line: number, dotted: string): Meaning {
		const name = lastName(dotted);
		if (this.#sources.filesDeclaring(name).size > MOST_GUESSES) return {};
		const possible = this.#sources.named(name).filter((found) => this.#resolver.couldMean(path, line, dotted, found));
		return { declarations: possible.filter(isCode), guess: true };
	}
}
