// Unified diffs, with git's extended headers. A hunk's line counts are only a hint, since models miscount.
import { NekError } from "../command.ts";
import { quote } from "../output.ts";
import { type Chunk, type Operation, type Patch, patchLine, startChunk } from "./types.ts";

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** A name as git or diff writes it: perhaps quoted, with its bytes in octal, and perhaps followed by a time. */
function unquote(field: string): string {
	const quoted = /^"((?:[^"\\]|\\.)*)"/.exec(field)?.[1];
	if (quoted === undefined) return (field.split("\t")[0] as string).trimEnd();
	return quoted.replace(/(?:\\[0-7]{3})+|\\(.)/g, (run, letter?: string) => {
		if (letter) return ESCAPES[letter] ?? letter;
		const bytes = run.split("\\").slice(1);
		return Buffer.from(bytes.map((octal) => Number.parseInt(octal, 8))).toString();
	});
}

const withoutPrefix = (name: string) => name.slice(name.indexOf("/") + 1);

/** The two sides' paths, less prefixes such as `a/` and `b/`. */
function pathsOf(old: string, fresh: string): Pick<Operation, "from" | "to"> {
	const [from, to] = [old, fresh].map((field) => (unquote(field) === "/dev/null" ? undefined : unquote(field)));
	const hasPrefixes =
		from && to
			? from !== to && (withoutPrefix(from) === withoutPrefix(to) || (/^a\//.test(from) && /^b\//.test(to)))
			: /^[ab]\//.test(from ?? to ?? "");
	const paths = hasPrefixes ? { from: from && withoutPrefix(from), to: to && withoutPrefix(to) } : { from, to };
	// Only git's `rename` lines move a file: `diff -u a.orig a` changes `a`.
	return paths.from && paths.to ? { from: paths.to, to: paths.to } : paths;
}

/** The two names of a `diff --git` line are equally long, unless `rename` or `copy` lines follow. */
function gitPaths(names: string): Pick<Operation, "from" | "to"> {
	const middle = names.length >> 1;
	return pathsOf(names.slice(0, middle), names.slice(middle + 1));
}

function readExtendedHeader(operation: Operation, line: string): void {
	if (/^(GIT binary patch|Binary files )|^(index \S+|(new|new file|deleted file) mode) 1[26]0000$/.test(line))
		throw new NekError("the diff changes a binary file, a link or a submodule. Apply it with git apply.");
	const [, verb, side, name = ""] = /^(rename|copy) (from|to) (.+)/.exec(line) ?? [];
	if (side === "from" || side === "to") Object.assign(operation, { [side]: unquote(name), isCopy: verb === "copy" });
	if (line.startsWith("new file mode ")) operation.from = undefined;
	if (line.startsWith("deleted file mode ")) operation.to = undefined;
	if (/^new (file )?mode /.test(line)) operation.isExecutable = line.endsWith("755");
	operation.blob ??= /^index ([\da-f]+)\.\./.exec(line)?.[1];
}

const startsFile = (lines: string[], at: number) =>
	Boolean(lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ "));

/** Where the hunk at `at` ends if its counts are right, which lets it hold lines that look like a file's header. */
function countedEnd(lines: string[], at: number): number {
	const counts = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(lines[at] as string);
	if (!counts) return at;
	let [old, fresh, end] = [Number(counts[1] ?? 1), Number(counts[2] ?? 1), at + 1];
	for (; old > 0 || fresh > 0; end++) {
		if (lines[end]?.startsWith("\\")) continue;
		const sign = end < lines.length ? patchLine(lines[end] as string)?.sign : undefined;
		if (!sign) return at;
		if (sign !== "+") old--;
		if (sign !== "-") fresh--;
	}
	return old === 0 && fresh === 0 ? end : at;
}

/** Reads the hunk whose header is at `at`, and gives the index of the line after it. */
function readHunk(lines: string[], at: number): { chunk: Chunk; next: number } {
	const chunk = startChunk(lines[at] as string);
	const counted = countedEnd(lines, at);
	let next = at + 1;
	for (let line = lines[next]; line !== undefined; line = lines[++next]) {
		const isSignature = line === "-- " && /^\d/.test(lines[next + 1] ?? "");
		if (next >= counted && (startsFile(lines, next) || isSignature)) break;
		const parsed = patchLine(line);
		if (parsed) chunk.lines.push(parsed);
		else if (!line.startsWith("\\")) break;
		else Object.assign(chunk, { atEnd: true, unterminated: chunk.lines.at(-1)?.sign !== "-" });
	}
	for (let last = next - 1; last >= counted && lines[last] === ""; last--) chunk.lines.pop();
	if (chunk.lines.length === 0) throw new NekError(`the hunk ${quote(lines[at] as string)} is empty. Give its lines.`);
	return { chunk, next };
}

/** Text around a diff is passed over, but not a line that would cut a hunk short and so drop its other changes. */
function refuseBrokenHunk(lines: string[], next: number): void {
	for (let at = next; at < lines.length; at++) {
		const line = lines[at] as string;
		if (/^(diff |Index: |```|-- $)/.test(line) || startsFile(lines, at) || (at === next && line.startsWith("@@")))
			return;
		if (/^([-+ ]|@@)/.test(line))
			throw new NekError(
				`unexpected line ${quote(lines[next] as string)} in a hunk. Start each line with a space, - or +.`,
			);
	}
}

export function parseUnified(input: string): Patch {
	// Where only the hunks' lines end in CR, it is the file's.
	const lines = input.replace(/\r?\n$/, "").split(/^@@.*\r\n/m.test(input) ? /\r?\n/ : "\n");
	const patch: Patch = { format: "unified", operations: [] };
	/** The file whose `diff --git` headers are being read. */
	let heading: Operation | undefined;
	for (let at = 0; at < lines.length; ) {
		const line = lines[at] as string;
		if (line.startsWith("diff --git ")) {
			heading = { ...gitPaths(line.slice("diff --git ".length)), chunks: [] };
			patch.operations.push(heading);
			patch.format = "git";
		} else if (startsFile(lines, at)) {
			const paths = pathsOf(line.slice(4), (lines[++at] as string).slice(4));
			if (!heading) patch.operations.push({ ...paths, chunks: [] });
			else if (!paths.from || !paths.to) heading[paths.from ? "to" : "from"] = undefined;
			else if (heading.isCopy === undefined) Object.assign(heading, paths);
			heading = undefined;
		} else if (line.startsWith("@@")) {
			const operation = patch.operations.at(-1);
			if (!operation) throw new NekError("a hunk has no file. Put --- a/PATH and +++ b/PATH before it.");
			const { chunk, next } = readHunk(lines, at);
			refuseBrokenHunk(lines, next);
			operation.chunks.push(chunk);
			[heading, at] = [undefined, next - 1];
		} else if (heading || line.startsWith("Binary files ")) readExtendedHeader(heading ?? { chunks: [] }, line);
		at++;
	}
	if (patch.operations.length === 0 || patch.operations.some(({ from, to }) => !from && !to))
		throw new NekError("the input is not a patch. Give a unified diff, or one that starts with *** Begin Patch.");
	return patch;
}
