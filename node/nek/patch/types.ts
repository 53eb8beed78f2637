export interface PatchLine {
	sign: " " | "-" | "+";
	text: string;
}

export interface Chunk {
	lines: PatchLine[];
	/** The one-based line at which the patch says that the chunk starts. */
	pin?: number;
	/** A line that comes before the chunk, such as its function's first. */
	heading?: string;
	/** Whether the chunk reaches the end of the file. */
	atEnd?: boolean;
	/** Whether the file ends with no newline afterwards. */
	unterminated?: boolean;
}

/** What a patch does to one file. With no `from` it adds a file, with no `to` it deletes one. */
export interface Operation {
	from?: string;
	to?: string;
	chunks: Chunk[];
	/** Whether `from` stays when `to` is another file. */
	isCopy?: boolean;
	isExecutable?: boolean;
	/** Git's name for the text that the diff was made from. */
	blob?: string;
}

export interface Patch {
	/** `git` is a unified diff with `diff --git` lines. */
	format: "envelope" | "unified" | "git";
	operations: Operation[];
}

/** Reads a line of a chunk. An empty line is empty context whose space was trimmed away. */
export function patchLine(line: string): PatchLine | undefined {
	if (line === "" || line === "\r") return { sign: " ", text: line };
	const sign = line[0];
	return sign === " " || sign === "-" || sign === "+" ? { sign, text: line.slice(1) } : undefined;
}

/** Reads `@@`, `@@ 246`, `@@ -246,3 +246,4 @@` or `@@ TEXT`, and gives the chunk that it starts. */
export function startChunk(header: string): Chunk {
	const text = header.trim().slice(2).trim();
	const [, start, count] = /^(\d+)(?: *@@)?$/.exec(text) ?? /^-(\d+)(?:,(\d+))?(?= |$)/.exec(text) ?? [];
	// A range of no lines names the line before it.
	if (start !== undefined) return { lines: [], pin: Number(start) + Number(count === "0") };
	return { lines: [], heading: text === "" || text === "@@" ? undefined : text };
}
