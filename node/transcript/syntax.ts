import { createRequire } from "node:module";
import { getLanguageFromPath } from "@earendil-works/pi-coding-agent";
import type { HLJSApi } from "highlight.js";
import type { Section, Span } from "./sections.ts";

// Left out of the bundle, so that of some 190 grammars only those in use are ever read.
const load = createRequire(import.meta.filename);

/** Highlighting starts this far above the lines that are wanted, to know of an open string or comment. */
const LEAD_LINES = 30;
/** Some grammars take quadratic time in a line's length. */
const LONGEST_LINE = 1000;

const ALIASES: Record<string, string> = { html: "xml", toml: "ini", shell: "bash", console: "shell", jsonc: "json" };
const SCOPES: Record<string, string> = {
	PinionKeyword: "keyword doctag selector-tag name",
	PinionString: "string regexp char",
	PinionComment: "comment quote",
	PinionConstant: "number literal symbol bullet",
	PinionFunction: "title section",
	PinionType: "type selector-class selector-id",
	PinionSpecial: "built_in meta subst template-variable",
	PinionIdentifier: "attr attribute variable property",
	PinionAdded: "addition",
	PinionRemoved: "deletion",
};
const GROUPS = new Map(
	Object.entries(SCOPES).flatMap(([group, scopes]) => scopes.split(" ").map((scope) => [scope, group] as const)),
);

let hljs: HLJSApi | undefined;
const grammars = new Map<string, string | undefined>();

/** The grammar for a fence's label or a file's extension, loading it at first use. */
function grammarFor(label: string): string | undefined {
	if (grammars.has(label)) return grammars.get(label);
	const language = getLanguageFromPath(`file.${label}`) ?? label;
	let name: string | undefined = ALIASES[language] ?? language;
	try {
		hljs ??= load("highlight.js/lib/core") as HLJSApi;
		hljs.registerLanguage(name, load(`highlight.js/lib/languages/${name}`));
	} catch {
		// A label may be any word.
		name = undefined;
	}
	grammars.set(label, name);
	return name;
}

/** Reads spans back from highlight.js's HTML, its one public output. */
function spansFromHtml(html: string): Span[][] {
	let line: Span[] = [];
	const lines = [line];
	const open: (string | undefined)[] = [];
	let column = 0;
	for (const [token, scope] of html.matchAll(/<span class="(?:hljs-)?([\w-]+)[^>]*>|<\/span>|\n|[^<\n]+/g)) {
		if (scope) open.push(GROUPS.get(scope) ?? open.at(-1));
		else if (token === "</span>") open.pop();
		else if (token === "\n") {
			line = [];
			lines.push(line);
			column = 0;
		} else {
			const end = column + token.replace(/&[#\w]+;/g, "&").length;
			const group = open.at(-1);
			if (group) line.push([column, end, group]);
			column = end;
		}
	}
	return lines;
}

/** The spans of `lines` from `from` up to `to`, where the code begins at line `start`. */
export function codeSpans(lines: readonly string[], label: string, start: number, from: number, to: number): Span[][] {
	const language = /^[\w+#-]{1,30}$/.test(label) ? grammarFor(label.toLowerCase()) : undefined;
	if (!language || !hljs) return lines.slice(from, to).map(() => []);
	const first = Math.max(start, from - LEAD_LINES);
	const source = lines.slice(first, to).map((line) => (line.length > LONGEST_LINE ? "" : line));
	return spansFromHtml(hljs.highlight(source.join("\n"), { language, ignoreIllegals: true }).value).slice(from - first);
}

export function code(lines: readonly string[], label: string): Section {
	return { lines, spans: (from, to) => codeSpans(lines, label, 0, from, to) };
}
