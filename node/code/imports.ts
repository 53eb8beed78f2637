// What a file takes from other files, in each language.
import type { SgNode } from "@ast-grep/napi";
import type { Language } from "./parse.ts";

export interface Import {
	/** The name that the file uses, or `*` if all of the module's names come into scope. */
	local: string;
	/** As it is written. */
	module: string;
	/** The name within the module. Without one, `local` is the module itself. */
	name?: string;
	line: number;
}

type Found = Omit<Import, "line">;
/** Reads the text of one node. */
type Reader = (text: string, node: SgNode) => Found[];

/** The items of `a, b as c`, or of `a, b: c`. */
function listed(list: string, module: string): Found[] {
	return [...list.matchAll(/(?:\btype\s+)?([\w$]+|\*)(?:(?:\s+as\s+|\s*:\s*)([\w$]+))?/g)].map(
		([, name = "", alias]) => (name === "*" ? { local: alias ?? "*", module } : { local: alias ?? name, module, name }),
	);
}

function esModule(text: string, node: SgNode): Found[] {
	const source = node.field("source")?.text();
	if (!source) return [];
	const module = source.slice(1, -1);
	const clause = text.replace(/\/\/.*|\/\*[\s\S]*?\*\//g, "");
	const [, first, rest = ""] = /^\w+\s*(?:type\s+)?(?:([\w$]+)\s*,?)?([\s\S]*?)\bfrom\s*["']/.exec(clause) ?? [];
	const found = [...(first ? [{ local: first, module, name: "default" }] : []), ...listed(rest, module)];
	return found.length > 0 ? found : [{ local: "", module }];
}

/** `x = require("m")`, `{ a } = await import("m")` and `f = require("m").f`, in JavaScript and in Lua. */
export function required(text: string): Found[] {
	const pattern =
		/^(?:local\s+)?(?:([\w$]+)|\{([^{}]*)\})\s*=\s*(?:require|await import)\s*\(?\s*["'](.+?)["']\s*\)?(?:\.(\w+))?/;
	const [, local, list, module, name] = pattern.exec(text) ?? [];
	if (!module) return [];
	return local ? [{ local, module, name }] : listed(list ?? "", module);
}

/** Opens the braces of `a::{b, c::{d, e}}`. */
function rustPaths(tree: string): string[] {
	const prefixes = [""];
	const paths: string[] = [];
	for (const [, item = "", mark] of tree.matchAll(/([^{},;]*)([{},;]|$)/g)) {
		const path = prefixes.at(-1) + item.trim();
		if (mark === "{") prefixes.push(path);
		else if (item.trim()) paths.push(path);
		if (mark === "}") prefixes.pop();
	}
	return paths;
}

/** `a.b.C`, `a::b::*` or `a::b as c`: the last name, out of the module that the others make. */
function lastOf(path: string, separator: string): Found {
	const [full = "", alias] = path.split(/\s+as\s+/);
	const names = full.split(separator).filter((name, index) => name !== "self" || index === 0);
	const name = names.pop() ?? "";
	if (names.length === 0) return { local: alias ?? name, module: name };
	const module = names.join(separator);
	return name === "*" ? { local: "*", module } : { local: alias ?? name, module, name };
}

const everything = (pattern: RegExp) => (text: string) => {
	const module = pattern.exec(text)?.[1];
	return module ? [{ local: "*", module }] : [];
};

const javascript = { import_statement: esModule, export_statement: esModule };
const c = { preproc_include: everything(/["<](.+?)[">]/) };

/** For each language, the kinds of node that may import. */
export const IMPORTS: Record<Language, Record<string, Reader>> = {
	javascript,
	typescript: javascript,
	tsx: javascript,
	c,
	cpp: c,
	lua: {},
	bash: { command: everything(/^(?:source|\.)\s.*?([\w.-]+(?:\/[\w.-]+)*)["']?\s*$/) },
	csharp: { using_directive: everything(/([\w.]+)\s*;/) },
	java: { import_declaration: (text) => [lastOf(/([\w.*]+)\s*;/.exec(text)?.[1] ?? "", ".")] },
	rust: {
		use_declaration: (text) => rustPaths(text.replace(/^.*?\buse\s+|\/\/.*/g, "")).map((path) => lastOf(path, "::")),
	},
	go: {
		import_spec(text) {
			const [, alias, module = ""] = /^([\w.]+)?\s*["`](.*)["`]/.exec(text) ?? [];
			const last = module.replace(/[/.]v\d+$/, "").replace(/.*[/-]/, "");
			return [{ local: alias === "." ? "*" : (alias ?? last), module }];
		},
	},
	python: {
		import_statement: (text) =>
			[...text.slice("import".length).matchAll(/([\w.]+)(?:\s+as\s+(\w+))?/g)].map(([, module = "", alias]) => {
				const [top = ""] = module.split(".");
				return alias ? { local: alias, module } : { local: top, module: top };
			}),
		import_from_statement(text) {
			const [, module = "", list = ""] = /^from\s*([\w.]+)\s*\bimport\b([\s\S]*)/.exec(text) ?? [];
			return listed(list.replace(/#.*/g, ""), module);
		},
	},
};
