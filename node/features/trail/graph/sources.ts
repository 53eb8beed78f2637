// The map's files, loaded as one question needs them.
import { type Language, languageOf } from "../../../code/parse.ts";
import type { References } from "../../../code/references.ts";
import type { Definition, Store } from "../map/store.ts";
import { remembering } from "../remembering.ts";
import { Modules } from "./modules.ts";

/** A definition in its file. One question has one object for each. */
export interface Declaration extends Omit<Definition, "parent"> {
	path: string;
	parent?: Declaration;
}

export interface Source {
	path: string;
	language: Language;
	declarations: Declaration[];
	byName: Map<string, Declaration[]>;
}

export const qualifiedName = ({ owners, name }: Pick<Definition, "owners" | "name">): string =>
	[...owners, name].join(".");

export const isCode = ({ kind }: Declaration): boolean =>
	["function", "method", "constructor", "property"].includes(kind);

/** Languages that can call one another share one. */
export const familyOf = (language: Language): string =>
	({ tsx: "javascript", typescript: "javascript", cpp: "c" })[language as string] ?? language;

export class Sources {
	readonly store: Store;
	readonly modules: Modules;
	readonly #removed: Map<string, Definition[]>;

	/** `removed` has, by file, definitions that are gone, so that what still uses them can be found. */
	constructor(root: string, store: Store, removed = new Map<string, Definition[]>()) {
		this.store = store;
		this.#removed = removed;
		this.modules = new Modules(root, [...new Set([...store.paths(), ...removed.keys()])]);
	}

	readonly source = remembering((path): Source => {
		const declarations: Declaration[] = [];
		for (const { parent, ...rest } of [...this.store.outline(path), ...(this.#removed.get(path) ?? [])])
			declarations.push({ ...rest, path, parent: declarations[parent ?? -1] });
		const language = this.store.language(path) ?? languageOf(path) ?? "bash";
		return { path, language, declarations, byName: Map.groupBy(declarations, ({ name }) => name) };
	});

	readonly references = remembering((path): References => this.store.references(path));

	readonly filesDeclaring = remembering((name): Set<string> => {
		const former = [...this.#removed].filter(([, gone]) => gone.some((definition) => definition.name === name));
		return new Set([...this.store.filesWith("declared", name), ...former.map(([path]) => path)]);
	});

	/** The declarations of a name in these files, or in all. */
	named(name: string, files?: string[]): Declaration[] {
		const declaring = this.filesDeclaring(name);
		const paths = files?.filter((path) => declaring.has(path)) ?? [...declaring];
		return paths.flatMap((path) => this.source(path).byName.get(name) ?? []);
	}

	/** The innermost declaration around a line. */
	around(path: string, line: number): Declaration | undefined {
		return this.source(path).declarations.findLast((found) => found.line <= line && line <= found.end);
	}
}
