import { createRequire } from "node:module";
import { extname } from "node:path";
import type { SgNode } from "@ast-grep/napi";

const load = createRequire(import.meta.filename);

/** Larger files are not parsed. */
export const MAX_PARSED_BYTES = 2 * 1024 * 1024;

const EXTENSIONS = {
	typescript: ["ts", "mts", "cts"],
	tsx: ["tsx"],
	javascript: ["js", "mjs", "cjs", "jsx"],
	python: ["py", "pyi"],
	go: ["go"],
	rust: ["rs"],
	java: ["java"],
	csharp: ["cs"],
	c: ["c"],
	// A header may be either, and C++'s grammar reads both.
	cpp: ["h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "cu"],
	bash: ["sh", "bash", "zsh"],
	lua: ["lua"],
};

export type Language = keyof typeof EXTENSIONS;

const LANGUAGES = Object.keys(EXTENSIONS) as Language[];
const BUILT_IN: Language[] = ["typescript", "tsx", "javascript"];
const INTERPRETERS: [RegExp, Language][] = [
	[/^#!.*\b(ba|z|k|da)?sh\b/, "bash"],
	[/^#!.*\bpython/, "python"],
	[/^#!.*\bnode\b/, "javascript"],
	[/^#!.*\blua/, "lua"],
];

/** Globs for the files whose names tell their language. */
export const SOURCE_GLOBS: string[] = Object.values(EXTENSIONS).flatMap((names) => names.map((name) => `*.${name}`));

/** A file's language, by its extension or, in a script that has none, by the `#!` line of its text. */
export function languageOf(path: string, text = ""): Language | undefined {
	const extension = extname(path).slice(1).toLowerCase();
	if (!extension) return INTERPRETERS.find(([line]) => line.test(text))?.[1];
	return LANGUAGES.find((language) => EXTENSIONS[language].includes(extension));
}

let registered = false;

/** ast-grep takes only its first list of grammars, so that list has all of them. */
function loadParser(language: Language): typeof import("@ast-grep/napi") {
	const parser: typeof import("@ast-grep/napi") = load("@ast-grep/napi");
	if (registered || BUILT_IN.includes(language)) return parser;
	registered = true;
	const grammars = LANGUAGES.filter((name) => !BUILT_IN.includes(name)).flatMap((name) => {
		try {
			// The package finds its library when asked for the path, and throws if it has none for this machine.
			return [[name, { ...load(`@ast-grep/lang-${name}`) }]];
		} catch {
			return [];
		}
	});
	parser.registerDynamicLanguage(Object.fromEntries(grammars));
	return parser;
}

const MACRO = String.raw`(?=[A-Z\d]*_)[A-Z_][A-Z\d_]+\b(?:\([^()]*\))?`;
/** Where C++ has macros that derail its grammar: after `class`, alone on a line, and before a function's body. */
const DECORATIONS = new RegExp(
	[
		String.raw`(?<=\b(?:class|struct) )${MACRO}(?= +(?!final\b)\w+\s*(?:final\b|[:{]))`,
		String.raw`^[ \t]*${MACRO}(?=[ \t]*$)(?!\s*[{}),;])`,
		String.raw`(?<=\)(?: const)? )${MACRO}(?=\s*\{)`,
	].join("|"),
	"gm",
);

/** The text with those macros blanked, so that every position stays as it was. */
const withoutDecorations = (text: string) => text.replace(DECORATIONS, (macro) => macro.replace(/\S/g, " "));

export interface Tree {
	language: Language;
	root: SgNode;
}

/** Parses on another thread. There is no tree for a text that is too large, or whose grammar we do not have. */
export async function parse(path: string, text: string): Promise<Tree | undefined> {
	const language = languageOf(path, text);
	if (!language || Buffer.byteLength(text) > MAX_PARSED_BYTES) return undefined;
	const source = language === "cpp" ? withoutDecorations(text) : text;
	try {
		return { language, root: (await loadParser(language).parseAsync(language, source)).root() };
	} catch {
		return undefined;
	}
}
