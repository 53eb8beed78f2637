// The Markdown topic files, which people edit by hand. A change touches only its own line.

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

export interface Line {
	category: Category;
	text: string;
	pinned: boolean;
	/** Only a label. The rule itself is with the entry's record. */
	enforced: boolean;
}

const ENTRY = new RegExp(
	`^(\\uFEFF?\\s*(?:[-*+]|\\d+[.)])\\s+)\\[\\s*(${CATEGORIES.join("|")})\\s*\\](?!\\()\\s*(\\S.*)`,
	"i",
);
const MARKER = /[*_]*\((pinned|enforced)\)[*_]*$/i;
const MOST_CHARACTERS = 500;

/** Each line with its ending. */
const linesOf = (file: string): string[] => file.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];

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

export function parseTopic(file: string): Line[] {
	return linesOf(file).flatMap((source) => parseLine(source) ?? []);
}

function written({ category, text, pinned, enforced }: Line): string {
	return `[${category}] ${text}${pinned ? " *(pinned)*" : ""}${enforced ? " *(enforced)*" : ""}`;
}

/** Text as an entry holds it: on one line, and with nothing that would read as a marker. */
export function entryText(typed: string): string {
	const text = parseLine(`- [done] ${typed.replace(/[\s\p{Cc}]+/gu, " ")}`)?.text;
	if (!text) throw new Error("A memory needs some text.");
	if (text.length > MOST_CHARACTERS) throw new Error(`A memory is one line of at most ${MOST_CHARACTERS} characters.`);
	return text;
}

export function withLine(file: string, line: Line): string {
	const eol = /\r\n|\r|\n/.exec(file)?.[0] ?? "\n";
	const name = TOPICS[line.category];
	const start = file.trim()
		? file.replace(/(?<![\r\n])$/, eol)
		: `# ${name.charAt(0).toUpperCase()}${name.slice(1)}${eol}${eol}`;
	return `${start}- ${written(line)}${eol}`;
}

/** Replaces every line that holds `old`, keeping its bullet and ending, or removes them. */
export function withChange(file: string, old: Pick<Line, "category" | "text">, line: Line | undefined): string {
	const changed = linesOf(file).map((source) => {
		const found = source.includes(old.text) ? parseLine(source) : undefined;
		if (found?.category !== old.category || found.text !== old.text) return source;
		if (!line) return source.startsWith("\uFEFF") ? "\uFEFF" : "";
		return `${ENTRY.exec(source)?.[1]}${written(line)}${/[\r\n]*$/.exec(source)?.[0]}`;
	});
	return changed.join("");
}
