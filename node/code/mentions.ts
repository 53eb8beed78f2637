// Names that a tree does not mark as uses: those handed on as values, and those called inside Rust's macros. They are
// read from the text, since a node for every name would cost more than all else that is read of a file.
import type { Language } from "./parse.ts";

/** Names joined by dots, such as `this.store.save`, and their line. */
export type Mention = [path: string, line: number];

/** A declaration's name and lines. */
export interface Extent {
	name: string;
	line: number;
	end: number;
}

// What is not closed runs to the end of its line or of the text, so that nothing is read twice.
const QUOTED = String.raw`"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?`;
const SLASHED = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
const TRIPLE = '"""[^]*?(?:"""|$)';
const TEMPLATE = String.raw`\x60(?:[^\x60\\]|\\[^])*\x60?`;
const REGEX = String.raw`/(?<=(?:[(,=:!&|?[]|\breturn) ?/)(?:[^/\\\n]|\\.)*/?`;
/** A quote between two letters is an apostrophe in JSX's text. */
const SCRIPT_LITERALS = new RegExp(String.raw`${SLASHED}|${REGEX}|${TEMPLATE}|(?!\b'\w)(?:${QUOTED})`, "g");
const LITERALS: Partial<Record<Language, RegExp>> = {
	javascript: SCRIPT_LITERALS,
	typescript: SCRIPT_LITERALS,
	tsx: SCRIPT_LITERALS,
	python: new RegExp(`#.*|${TRIPLE}|'''[^]*?(?:'''|$)|${QUOTED}`, "g"),
	lua: new RegExp(String.raw`(?:--)?\[(=*)\[[^]*?(?:\]\1\]|$)|--.*|${QUOTED}`, "g"),
	go: new RegExp(`${SLASHED}|\`[^\`]*\`?|${QUOTED}`, "g"),
	rust: new RegExp(String.raw`${SLASHED}|\bb?r(#*)"[^]*?(?:"\1|$)|"(?:[^"\\]|\\[^])*"?|'(?:[^'\\]|\\.[^']{0,9})'`, "g"),
};
const OTHER_LITERALS = new RegExp(`${SLASHED}|${TRIPLE}|${QUOTED}`, "g");

const PATH = String.raw`[\p{L}_$][\p{L}\p{N}_$]*(?:(?:\.#?|::)[\p{L}_$][\p{L}\p{N}_$]*){0,8}`;
/** A path that is a whole argument, element or right-hand side. */
const VALUE = new RegExp(String.raw`(?<=(?:^\s{0,80}|[(,[{=]|[^:]:|\breturn) ?&?)${PATH}(?= ?(?:[,)\]};]|$))`, "gu");
const CALLEE = new RegExp(String.raw`(?<![\p{L}\p{N}_$]|\bfn )(\.)?(${PATH})(?=!?\(|![[{]|::<)`, "gu");
/** Where names are given to variables. A loop, a pattern or a short function has many ways, of which these are usual. */
const BINDER = new RegExp(
	[
		String.raw`\b(?:const|let|var|local|for|lambda)\b[^=;]{0,200}?(?:=|;|:$|\b(?:in|of)\b|$)`,
		String.raw`(?<![\w.])[\w, ]{1,200}:=`,
		String.raw`^\s*\w+(?:, \w+)+ =`,
		String.raw`(?:\b\w{1,80}|\([^()]{0,200}\))(?= =>)`,
		String.raw`\b(?:as |catch ?\()\w+`,
	].join("|"),
	"g",
);
const MAY_BIND = /=|\b(?:let|var|local|for|lambda|as|catch)\b/;
/** These let a field have a method's name, and then it is the field that is meant. */
const FIELD: Partial<Record<Language, RegExp>> = { java: /^[^:]*$/, rust: /\./ };
const NOT_NAMES = /^(nil|null|None|undefined|[tT]rue|[fF]alse|this|self|_|break|continue|return|pass|end|else)$/;

/** A text's lines, with each string and comment as one mark. */
function codeLines(text: string, language: Language): string[] {
	const mark = (literal: string) => (/^(\/|#|--)/.test(literal) ? "" : "'") + literal.replace(/[^\n]+/g, "");
	return text
		.replace(LITERALS[language] ?? OTHER_LITERALS, mark)
		.split("\n")
		.map((line) => line.trimEnd());
}

/** The calls in the text of a Rust macro's use, which starts on `firstLine`. `unknown` stands for other receivers. */
export function callsInMacro(text: string, firstLine: number, unknown: string): Mention[] {
	const calls = codeLines(text, "rust").flatMap((code, row) =>
		Array.from(code.matchAll(CALLEE), ([, dot, path = ""]): Mention => {
			return [(dot ? `${unknown}.` : "") + path.replaceAll("::", "."), firstLine + row];
		}),
	);
	// The first is the macro itself.
	return calls.slice(1);
}

/** The names that may be functions handed on. `skipped` has lines, such as those of imports, that hand nothing on. */
export function valuesIn(text: string, language: Language, declared: Extent[], skipped: Set<number>): Mention[] {
	if (language === "bash") return [];
	const starts = Map.groupBy(declared, ({ line }) => line);
	const values: Mention[] = [];
	/** The last line of the declaration around each variable. */
	const variables = new Map<string, number>();
	let around: Extent[] = [];
	for (const [row, code] of codeLines(text, language).entries()) {
		const line = row + 1;
		if (!code || skipped.has(line)) continue;
		const own = starts.get(line) ?? [];
		around = [...around.filter(({ end }) => end >= line), ...own];
		const until = around.at(-1)?.end ?? line;
		for (const binder of (MAY_BIND.test(code) && code.match(BINDER)) || [])
			for (const name of binder.match(/[\w$]+/g) ?? []) variables.set(name, Math.max(until, variables.get(name) ?? 0));
		const declaredHere = new Set(own.map(({ name }) => name));
		for (const name of declaredHere) variables.delete(name);
		for (const path of new Set(code.match(VALUE))) {
			const isVariable = (variables.get(path) ?? 0) >= line || declaredHere.has(path);
			if (!isVariable && !NOT_NAMES.test(path) && !FIELD[language]?.test(path))
				values.push([path.replaceAll("::", "."), line]);
		}
	}
	return values;
}
