// What patch and edit share in finding a model's text in a file.

const MAX_LISTED = 6;

/** Typographic dashes, quotes and spaces as the ASCII that a model types for them. The length stays the same. */
export function foldPunctuation(text: string): string {
	return text
		.replace(/[\u2010-\u2015\u2212]/g, "-")
		.replace(/[\u2018-\u201B]/g, "'")
		.replace(/[\u201C-\u201F]/g, '"')
		.replace(/[\u00A0\u2002-\u200A\u202F\u205F\u3000]/g, " ");
}

/** Such as "line 3" or "lines 3, 9, 14". */
export function listLines(lines: number[]): string {
	const more = lines.length > MAX_LISTED ? ` and ${lines.length - MAX_LISTED} more` : "";
	return `${lines.length === 1 ? "line" : "lines"} ${lines.slice(0, MAX_LISTED).join(", ")}${more}`;
}
