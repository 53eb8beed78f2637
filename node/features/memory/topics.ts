// The Markdown topic files, which people edit by hand. A change touches only its own lines.
import { requireAtMost } from "../../core/limits.ts";

export const TOPICS = {
	preference: "preferences",
	lesson: "lessons",
	pattern: "patterns",
	decision: "decisions",
	done: "completions",
	mistake: "mistakes",
} as const;
export type Category = keyof typeof TOPICS;
export const CATEGORIES = Object.keys(TOPICS) as Category[];

const RULE_KEYS = ["trigger", "action", "verifier"] as const;
/** A rule as it is typed, in items below its entry. */
export type TypedRule = Partial<Record<(typeof RULE_KEYS)[number], string>>;

export interface Line {
	category: Category;
	text: string;
	pinned: boolean;
	/** Only a label. The rule is in the items below it or, as other programs write it, in the entry's record. */
	enforced: boolean;
	rule?: TypedRule;
}

const ENTRY = new RegExp(
	`^(\\uFEFF?\\s*(?:[-*+]|\\d+[.)])\\s+)\\[\\s*(${CATEGORIES.join("|")})\\s*\\](?!\\()\\s*(\\S.*)`,
	"i",
);
const RULE_ITEM = new RegExp(`^\\s*(?:[-*+]|\\d+[.)])?\\s*(${RULE_KEYS.join("|")})\\s*:(.*)`, "is");
const MARKER = /[*_]*\((pinned|enforced)\)[*_]*$/i;
const MOST_CHARACTERS = 500;

/** Each line with its ending. */
const linesOf = (file: string): string[] => file.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];

const endingOf = (file: string): string => /\r\n|\r|\n/.exec(file)?.[0] ?? "\n";

function parseLine(source: string): Line | undefined {
	const [, , category, rest] = ENTRY.exec(source) ?? [];
	if (!category || !rest) return undefined;
	const line = { category: category.toLowerCase() as Category, text: rest.trim(), pinned: false, enforced: false };
	for (let marker = MARKER.exec(line.text.slice(-20)); marker; marker = MARKER.exec(line.text.slice(-20))) {
		line[marker[1]?.toLowerCase() as "pinned" | "enforced"] = true;
		line.text = line.text.slice(0, -marker[0].length).trimEnd();
	}
	return line.text ? line : undefined;
}

/** In a code span, which Markdown formatters leave alone. */
function asCode(text: string): string {
	const fence = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
	return fence.length > 1 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`;
}

/** The entry on a line with its rule, and the index of the line after them. Below any other entry, items are notes. */
function entryAt(sources: string[], at: number): { line: Line; end: number } | undefined {
	const line = parseLine(sources[at] ?? "");
	let end = at + 1;
	for (let next = end; line?.enforced && next < sources.length; next++) {
		const source = sources[next]?.trim();
		if (!source) continue;
		const [, key, value = ""] = RULE_ITEM.exec(source) ?? [];
		if (!key) break;
		line.rule = {
			...line.rule,
			[key.toLowerCase()]: value
				.trim()
				.replace(/^(`+)(.*)\1$/s, "$2")
				.trim(),
		};
		end = next + 1;
	}
	return line && { line, end };
}

export function parseTopic(file: string): Line[] {
	return linesOf(file).flatMap((_source, at, sources) => entryAt(sources, at)?.line ?? []);
}

function written({ category, text, pinned, enforced, rule }: Line, bullet: string, eol: string): string {
	const indent = bullet.replace("\uFEFF", "").replace(/\S/g, " ");
	const items = RULE_KEYS.flatMap((key) => (rule?.[key] ? `${indent}- ${key}: ${asCode(rule[key])}` : []));
	const labels = `${pinned ? " *(pinned)*" : ""}${enforced ? " *(enforced)*" : ""}`;
	return [`${bullet}[${category}] ${text}${labels}`, ...items].join(eol);
}

/** Text as an entry holds it: on one line, and with nothing that would read as a marker. */
export function entryText(typed: string): string {
	const text = parseLine(`- [done] ${typed.replace(/[\s\p{Cc}]+/gu, " ")}`)?.text;
	if (!text) throw new Error("A memory needs some text.");
	requireAtMost(MOST_CHARACTERS, "A memory", text);
	return text;
}

export function withLine(file: string, line: Line): string {
	const eol = endingOf(file);
	const name = TOPICS[line.category];
	const start = file.trim()
		? file.replace(/(?<![\r\n])$/, eol)
		: `# ${name.charAt(0).toUpperCase()}${name.slice(1)}${eol}${eol}`;
	return `${start}${written(line, "- ", eol)}${eol}`;
}

/** Replaces every line that holds `old`, keeping its bullet and ending, or removes them. */
export function withChange(file: string, old: Pick<Line, "category" | "text">, line: Line | undefined): string {
	if (!file.includes(old.text)) return file;
	const sources = linesOf(file);
	for (const [at, source] of sources.entries()) {
		const found = source.includes(old.text) ? entryAt(sources, at) : undefined;
		if (found?.line.category !== old.category || found.line.text !== old.text) continue;
		const ending = /[\r\n]*$/.exec(sources[found.end - 1] ?? "")?.[0];
		sources.fill("", at, found.end);
		if (line) sources[at] = `${written(line, ENTRY.exec(source)?.[1] ?? "", endingOf(file))}${ending}`;
		else if (source.startsWith("\uFEFF")) sources[at] = "\uFEFF";
	}
	return sources.join("");
}
