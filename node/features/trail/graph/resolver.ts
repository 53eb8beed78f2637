// What a name means where it is used: through variables, enclosing scopes, the file, its imports and its package.
import { extname } from "node:path";
import type { Import } from "../../../code/imports.ts";
import { type Binding, UNKNOWN } from "../../../code/references.ts";
import { remembering } from "../remembering.ts";
import type { Module } from "./modules.ts";
import { type Declaration, familyOf, isCode, type Sources } from "./sources.ts";

/** Declarations, where a type stands for its values too, or a module. With neither, it is outside the project. */
export interface Meaning {
	declarations?: Declaration[];
	module?: Module & { from: string; name: string };
	guess?: boolean;
}

const OUTSIDE: Meaning = {};
const SELF = ["this", "self", "cls", "Self"];
const TYPES = ["class", "struct", "interface", "trait", "impl", "enum", "record", "union", "type"];
/** Where a class's members are in scope in its methods. */
const IMPLICIT_SELF = ["java", "csharp", "cpp"];
/** Imports, aliases and base classes can go round in circles. */
const MOST_STEPS = 200;

const isType = ({ kind }: Declaration) => TYPES.includes(kind);
const isValue = ({ kind }: Declaration) => kind === "const" || kind === "variable";
const meaningOf = (declarations: Declaration[], guess?: boolean): Meaning | undefined =>
	declarations.length > 0 ? { declarations, guess } : undefined;
const guessed = (meaning: Meaning | undefined, guess?: boolean) => (meaning && guess ? { ...meaning, guess } : meaning);

function firstOf<T>(items: Iterable<T>, find: (item: T) => Meaning | undefined): Meaning | undefined {
	for (const item of items) {
		const found = find(item);
		if (found) return found;
	}
	return undefined;
}

/** The type that a function's signature promises, or that a variable's gives it. */
function typeIn({ signature, name }: Declaration, isFunction: boolean): string | undefined {
	const after = signature.slice(signature.lastIndexOf(`${name}${isFunction ? "(" : " "}`) + name.length);
	const pattern = isFunction
		? /^\((?:[^()]|\([^()]*\))*\)\s*(?::|->)?\s*(?:Promise<|Result<|[("*&])*([\w.]+)/
		: /^ = (?:new |&)?([\w.]+)(?:[(<]|$)/;
	return pattern.exec(after)?.[1];
}

export class Resolver {
	readonly #sources: Sources;
	readonly #bindings: (path: string) => Map<string, Binding[]>;
	readonly #modules: (path: string) => (name: string) => Meaning;
	#steps = 0;

	constructor(sources: Sources) {
		this.#sources = sources;
		this.#bindings = remembering((path) => Map.groupBy(sources.references(path).bindings, ({ name }) => name));
		this.#modules = remembering((from) =>
			remembering((name) => {
				const module = sources.modules.find(from, sources.source(from).language, name);
				return { module: { ...module, from, name }, guess: module.guess };
			}),
		);
	}

	/** What a dotted name on a line means. Nothing if its scopes and imports do not tell. */
	resolve(path: string, line: number, dotted: string): Meaning | undefined {
		this.#steps = 0;
		return this.#follow(path, line, dotted);
	}

	resolveImport(path: string, taken: Import): Meaning | undefined {
		this.#steps = 0;
		return this.#imported(path, taken);
	}

	/** Whether a call that `resolve` cannot place could be of this declaration, going by the name alone. */
	couldMean(path: string, line: number, dotted: string, target: Declaration): boolean {
		const [language, other] = [path, target.path].map((file) => this.#family(file));
		if (language !== other || (target.parent && isCode(target.parent) && target.kind !== "method")) return false;
		if (dotted.includes(".")) return target.owners.length > 0;
		return (
			!this.#variable(path, line, dotted) &&
			["c", "bash", "csharp", "rust"].includes(language ?? "") &&
			this.#isExported(target)
		);
	}

	/** Whether a call of one method may run another, which implements or overrides it. */
	mayDispatch(called: Declaration, target: Declaration): boolean {
		if (!called.parent || called.parent === target.parent || target.kind !== "method") return false;
		if (this.#family(called.path) !== this.#family(target.path)) return false;
		if (called.parent.kind === "interface" || called.parent.kind === "trait") return true;
		this.#steps = 0;
		const types = new Set(target.parent ? [target.parent] : []);
		for (const type of types)
			for (const base of this.#bases(type).flatMap(({ declarations = [] }) => declarations)) types.add(base);
		return types.has(called.parent);
	}

	#follow(path: string, line: number, dotted: string): Meaning | undefined {
		if (++this.#steps > MOST_STEPS) return undefined;
		const [head = UNKNOWN, ...rest] = dotted.split(".");
		let meaning = head === UNKNOWN ? undefined : this.#lookUp(path, line, head, rest.length > 0);
		for (const name of rest) meaning &&= guessed(this.#member(meaning, name), meaning.guess);
		return meaning;
	}

	#family(path: string): string {
		return familyOf(this.#sources.source(path).language);
	}

	#variable(path: string, line: number, name: string): Binding | undefined {
		const inScope = this.#bindings(path)
			.get(name)
			?.filter((bound) => bound.line <= line && line <= (bound.until ?? 0));
		return inScope?.at(-1);
	}

	#valueOf(path: string, { name, type, line }: Binding): Meaning | undefined {
		// In `x = x.next()` the type says nothing new.
		if (!type || type.split(".")[0] === name) return undefined;
		const meaning = this.#follow(path, line, type);
		// A function from outside may hand back one of the project's own values.
		return meaning?.declarations || /(^|\.)[A-Z]\w*$/.test(type) ? meaning : undefined;
	}

	#lookUp(path: string, line: number, name: string, hasMembers: boolean): Meaning | undefined {
		const sources = this.#sources;
		const { language, byName } = sources.source(path);
		const inside = sources.around(path, line);
		if (SELF.includes(name)) return this.#selfIn(inside);
		if ((name === "super" && language !== "rust") || name === "base") {
			const type = this.#selfIn(inside)?.declarations?.find(isType);
			return type && this.#bases(type)[0];
		}
		const own = (byName.get(name) ?? []).filter((found) => this.#isInScope(found, line));
		const variable = this.#variable(path, line, name);
		const isDeclared = own.some((found) => found.line === variable?.line && variable.until !== found.end);
		if (variable && !isDeclared) return hasMembers ? this.#valueOf(path, variable) : undefined;

		const self = IMPLICIT_SELF.includes(language) ? this.#selfIn(inside) : undefined;
		const member = self && this.#member(self, name);
		if (member?.declarations?.some((found) => found.name !== found.owners.at(-1))) return member;
		const { imports } = sources.references(path);
		const taken =
			imports.findLast((each) => each.local === name && each.line <= line) ??
			imports.find((each) => each.local === name);
		const depth = Math.max(...own.map(({ owners }) => owners.length));
		const nearest = own.filter(({ owners }) => owners.length === depth);
		// `const x = require("m")` declares what it imports.
		if (taken && nearest.every(isValue)) return this.#imported(path, taken);
		if (familyOf(language) === "c") return this.#linked(path, name, nearest);
		return meaningOf(nearest) ?? this.#fromElsewhere(path, line, name);
	}

	#isInScope({ parent, owners, kind }: Declaration, line: number): boolean {
		if (kind === "impl" || kind === "method" || owners.length > (parent ? parent.owners.length + 1 : 0)) return false;
		return !parent || (parent.line <= line && line <= parent.end);
	}

	#isExported({ parent, owners, kind, signature, path }: Declaration): boolean {
		if (kind === "impl" || kind === "method" || (parent && parent.kind !== "namespace")) return false;
		// A Lua module is the table that it returns.
		if (extname(path) === ".lua") return owners.length === 1;
		return extname(path) === ".h" || !signature.startsWith("static ");
	}

	/** In C, a name that the file or a header of its has declared is defined in any file that does not hide it. */
	#linked(path: string, name: string, own: Declaration[]): Meaning | undefined {
		if (own.some(({ signature }) => signature.startsWith("static "))) return meaningOf(own);
		const seen = new Set([path]);
		for (const file of seen)
			for (const { module } of this.#sources.references(file).imports)
				for (const header of this.#modules(file)(module).module?.files ?? []) seen.add(header);
		const all = this.#sources.named(name).filter((found) => this.#isExported(found));
		const isC = ({ path: file }: Declaration) => this.#family(file) === "c";
		const visible = all.filter((found) => seen.has(found.path));
		const defined = all.filter((found) => isC(found) && found.kind === "function" && !seen.has(found.path));
		const isPrototype = visible.some(({ kind }) => kind === "function");
		return meaningOf([...visible, ...(isPrototype ? defined : [])], isPrototype && defined.length > 1);
	}

	/** A name that needs no import of its own. */
	#fromElsewhere(path: string, line: number, name: string): Meaning | undefined {
		const sources = this.#sources;
		const { language, byName } = sources.source(path);
		const { imports } = sources.references(path);
		if (language === "csharp") {
			const here = sources.around(path, line)?.owners.join(".") ?? "";
			const isVisible = ({ owners }: Declaration) =>
				`${here}.`.startsWith(`${owners.join(".")}.`) ||
				owners.length === 0 ||
				imports.some(({ module }) => module === owners.join("."));
			const types = sources.named(name).filter((found) => isType(found) && isVisible(found));
			return meaningOf(types, types.length > 1);
		}
		const neighbours =
			language === "go" || language === "java" ? sources.named(name, sources.modules.packageOf(path)) : [];
		const wildcards = imports.filter(({ local }) => local === "*");
		const asModule = language === "rust" && !byName.has(name) ? this.#modules(path)(name) : undefined;
		return (
			meaningOf(neighbours.filter((found) => this.#isExported(found))) ??
			firstOf(wildcards, ({ module }) => this.#inModule(this.#modules(path)(module), name)) ??
			(asModule?.module?.files.length ? asModule : undefined)
		);
	}

	#imported(path: string, { module, name }: Import): Meaning | undefined {
		const meaning = this.#modules(path)(module);
		return name ? guessed(this.#member(meaning, name), meaning.guess) : meaning;
	}

	#inModule({ module, guess }: Meaning, name: string): Meaning | undefined {
		if (!module || ++this.#steps > MOST_STEPS) return undefined;
		const sources = this.#sources;
		const isDefault = ({ signature }: Declaration) => name === "default" && signature.startsWith("export default");
		const declared = sources.named(name, module.files).filter((found) => this.#isExported(found));
		const defaults =
			name === "default" ? module.files.flatMap((file) => sources.source(file).declarations.filter(isDefault)) : [];
		const language = sources.source(module.from).language;
		const separator = { python: module.name.endsWith(".") ? "" : ".", rust: "::", java: "." }[language as string];
		const below = separator === undefined ? undefined : this.#modules(module.from)(module.name + separator + name);
		// What a file imports, others can import from it in turn.
		const passedOn = (file: string) =>
			firstOf(sources.references(file).imports, (taken) => {
				if (taken.local === "*") return this.#inModule(this.#modules(file)(taken.module), name);
				return taken.local === name ? this.#imported(file, taken) : undefined;
			});
		const found =
			meaningOf([...declared, ...defaults]) ??
			(below?.module?.files.length ? below : undefined) ??
			(language === "go" || language === "java" ? undefined : firstOf(module.files, passedOn));
		return guessed(found, guess);
	}

	#member(meaning: Meaning, name: string): Meaning | undefined {
		if (meaning.module)
			return (
				this.#inModule(meaning, name) ??
				(meaning.module.files.length > 0 ? this.#loosely(meaning.module, name) : OUTSIDE)
			);
		if (!meaning.declarations) return OUTSIDE;
		return firstOf(meaning.declarations, (owner) => this.#memberOf(owner, name));
	}

	/** For exports that are not declarations, such as `module.exports = { run }` or Lua's `return { run = run }`. */
	#loosely({ files }: Module, name: string): Meaning | undefined {
		const outer = files.flatMap((file) => this.#sources.source(file).declarations.filter(({ parent }) => !parent));
		return meaningOf(name === "default" ? outer.filter(isCode).slice(-1) : this.#sources.named(name, files), true);
	}

	#memberOf(owner: Declaration, name: string): Meaning | undefined {
		if (++this.#steps > MOST_STEPS) return undefined;
		const sources = this.#sources;
		const { path } = owner;
		const { language } = sources.source(path);
		// Rust's `mod name;` stands for a file.
		const file =
			language === "rust" && owner.kind === "module" && this.#inModule(this.#modules(path)(owner.name), name);
		if (file) return file;
		if (isCode(owner) || isValue(owner)) {
			const type = typeIn(owner, isCode(owner));
			const value = type && type !== owner.name ? this.#follow(path, owner.line, type) : undefined;
			if (value?.declarations) return this.#member(value, name);
			if (isCode(owner)) return undefined;
		}
		const field = this.#bindings(path)
			.get(name)
			?.find(({ until, line }) => !until && owner.line <= line && line <= owner.end);
		const isOwned = (found: Declaration) => found.owners.at(-1) === owner.name && found.kind !== "field";
		const near = sources.named(name, language === "go" ? sources.modules.packageOf(path) : [path]).filter(isOwned);
		// These languages let a type's methods stand in other files.
		const far = ["rust", "cpp", "csharp"].includes(language) ? sources.named(name).filter(isOwned) : [];
		const isShared = () => sources.named(owner.name).filter(({ kind }) => kind === owner.kind).length > 1;
		const members =
			language === "cpp" || near.length === 0
				? meaningOf([...new Set([...near, ...far])], far.length > near.length && isShared())
				: meaningOf(near);
		const typed = field && (near.length === 0 || near[0]?.kind === "property");
		return (
			(typed ? this.#follow(path, field.line, field.type ?? UNKNOWN) : undefined) ??
			members ??
			firstOf(this.#bases(owner), (base) => (base.declarations ? this.#member(base, name) : undefined))
		);
	}

	#bases(type: Declaration): Meaning[] {
		if (!isType(type)) return [];
		const heading = type.signature.slice(type.signature.indexOf(` ${type.name}`) + type.name.length + 1);
		const names =
			heading
				.replace(/<[^<>]*>|\[[^\]]*\]/g, "")
				.replaceAll("::", ".")
				.match(/(?:\w+\.)*\b_?[A-Z]\w*/g) ?? [];
		return names.flatMap((name) => (name !== type.name && this.#follow(type.path, type.parent?.line ?? 0, name)) || []);
	}

	/** The type, or the table, that the method around a place belongs to. */
	#selfIn(inside: Declaration | undefined): Meaning | undefined {
		for (let outer = inside; outer; outer = outer.parent) {
			if (isType(outer) && outer.kind !== "impl") return { declarations: [outer] };
			const owner = outer.kind === "impl" ? outer.name : outer.kind === "method" ? outer.owners.at(-1) : undefined;
			if (!owner || (outer.parent && isType(outer.parent))) continue;
			return (
				this.#follow(outer.path, outer.parent?.line ?? 0, owner) ?? {
					declarations: [{ ...outer, kind: "impl", name: owner }],
				}
			);
		}
		return undefined;
	}
}
