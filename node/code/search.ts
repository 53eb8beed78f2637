import { spawn } from "node:child_process";
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { narrowingArguments, pathFilter } from "./globs.ts";

/** How much of ripgrep's output is kept before it is stopped. */
export const MAX_STREAM_BYTES = 8 * 1024 * 1024;

export interface Scope {
	cwd: string;
	/** Files and folders to look in. None means `cwd`. */
	roots: string[];
	/** Ordered rules: `!` excludes, and a later rule wins. They never bring back an ignored file. */
	globs: string[];
}

export interface Pattern {
	text: string;
	fixed?: boolean;
	ignoreCase?: boolean;
	wholeWord?: boolean;
}

export interface Scan<T> {
	/** In the order of their paths. */
	found: T[];
	/** Whether ripgrep was stopped at MAX_STREAM_BYTES. */
	overflowed: boolean;
	/** What could not be searched, and why. */
	problems: string[];
}

export interface Row {
	/** One-based. */
	line: number;
	text: string;
	/** Where the first match starts. A row of context has none. */
	column?: number;
}

export interface FileHits {
	path: string;
	/** Decodes the file's rows. A caller that shows only the first files never pays for the rest. */
	read(): { rows: Row[]; binary: boolean };
}

/** A pattern or glob that ripgrep refuses. */
export class PatternError extends Error {}

/** The program inside @vscode/ripgrep's package for this machine. Its own module takes longer to load than a search. */
const ripgrep = () =>
	createRequire(import.meta.filename).resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`);

/** Is given each record, and says whether it counts towards the limit. */
type Keep = (record: string) => boolean;

function isFolder(path: string): boolean {
	try {
		return statSync(path).isDirectory();
	} catch {
		// ripgrep says why.
		return false;
	}
}

/** Each folder has a run of its own: ripgrep matches the ignore rules above several as if all were the first. */
async function scan(scope: Scope, args: string[], separator: string, keep: Keep) {
	const others = new Set(scope.roots.filter((root) => isFolder(resolve(scope.cwd, root))));
	others.delete([...others][0] ?? "");
	const runs = [scope.roots.filter((root) => !others.has(root)), ...[...others].map((folder) => [folder])];
	const problems: string[] = [];
	let room = MAX_STREAM_BYTES;
	for (const roots of runs) {
		const outcome = await run({ ...scope, roots }, args, separator, keep, room);
		for (const problem of outcome.problems) problems.push(problem);
		if (outcome.overflowed) return { overflowed: true, problems };
		room -= outcome.kept;
	}
	return { overflowed: false, problems };
}

async function run(scope: Scope, args: string[], separator: string, keep: Keep, room: number) {
	const traversal = [
		"--no-config",
		"--hidden",
		"--no-require-git",
		"--no-ignore-messages",
		...narrowingArguments(scope.globs),
		"--glob=!.git",
	];
	// To ripgrep, `-` is its standard input.
	const roots = scope.roots.length > 0 ? scope.roots.map((root) => (root === "-" ? "./-" : root)) : ["."];
	const child = spawn(ripgrep(), [...traversal, ...args, "--", ...roots], {
		cwd: scope.cwd,
		stdio: ["ignore", "pipe", "pipe"],
	});
	let [unfinished, errors, kept, overflowed] = ["", "", 0, false];
	child.stderr.setEncoding("utf8").on("data", (text) => {
		if (errors.length < MAX_STREAM_BYTES) errors += text;
	});
	child.stdout.setEncoding("utf8").on("data", (text: string) => {
		if (overflowed) return;
		const records = text.split(separator);
		records[0] = unfinished + records[0];
		unfinished = records.pop() ?? "";
		for (const record of records) if (keep(record)) kept += Buffer.byteLength(record);
		overflowed = kept + unfinished.length > room;
		if (overflowed) child.kill();
	});
	const signal = await new Promise((resolve, reject) =>
		child.on("error", reject).on("close", (_status, signal) => resolve(signal)),
	);

	const problems = errors
		.split(/^rg: /m)
		.map((problem) => problem.trim())
		.filter(Boolean);
	const refusal = problems.find((problem) =>
		/^(regex parse error|error parsing glob|the literal|pattern contains|compiled regex|invalid definition)/i.test(
			problem,
		),
	);
	if (refusal) throw new PatternError(/^error: (.*)/m.exec(refusal)?.[1] ?? refusal.split("\n")[0]);
	if (signal && !overflowed) problems.push(`ripgrep was ended by ${signal}`);
	return {
		kept,
		overflowed,
		problems: problems.map((problem) => problem.replace(/IO error for operation on .*?: | \(os error \d+\)/g, "")),
	};
}

function patternArguments({ text, fixed, ignoreCase, wholeWord }: Pattern): string[] {
	const flags = [fixed && "--fixed-strings", ignoreCase && "--ignore-case", wholeWord && "--word-regexp"];
	return [...flags.filter((flag) => typeof flag === "string"), "--crlf", `--regexp=${text}`];
}

const withoutDot = (path: string) => (path.startsWith("./") ? path.slice(2) : path);

/** The files in scope, or those of them that match a pattern. */
export async function findFiles(scope: Scope, pattern?: Pattern): Promise<Scan<string>> {
	const isWanted = pathFilter(scope.globs, scope.roots, scope.cwd);
	const args = pattern ? ["--files-with-matches", ...patternArguments(pattern)] : ["--files"];
	const found: string[] = [];
	const outcome = await scan(
		scope,
		["--null", ...args],
		"\0",
		(path) => isWanted(path) && found.push(withoutDot(path)) > 0,
	);
	return { ...outcome, found: found.sort() };
}

/** The files in scope to a depth, and what is ignored there. ripgrep lists no folders, but its log names those too. */
export async function findEntries(scope: Scope, depth: number): Promise<{ files: Set<string>; skipped: Set<string> }> {
	const files = new Set<string>();
	const args = ["--null", "--files", `--max-depth=${depth}`, "--debug", "--threads=1"];
	const { problems, overflowed } = await scan(scope, args, "\0", (path) => Boolean(files.add(withoutDot(path))));
	if (overflowed || problems.join("").length > MAX_STREAM_BYTES / 2)
		throw new Error("The folders are too full to list.");
	const skipped = problems.flatMap((line) => /: ignoring (.*?): Ignore\(/s.exec(line)?.[1] ?? []);
	return { files, skipped: new Set(skipped.map(withoutDot)) };
}

/** ripgrep's JSON has base64 for what is not UTF-8. */
type Data = { text: string } | { bytes: string };
const bytesOf = (data: Data) => ("text" in data ? Buffer.from(data.text) : Buffer.from(data.bytes, "base64"));

function decodeRows(records: string[]): ReturnType<FileHits["read"]> {
	const rows: Row[] = [];
	let binary = false;
	for (const { type, data } of records.map((record) => JSON.parse(record))) {
		if (type === "end") binary = data.binary_offset !== null;
		if (type !== "match" && type !== "context") continue;
		const bytes = bytesOf(data.lines);
		const column = type === "match" ? bytes.toString("utf8", 0, data.submatches[0]?.start ?? 0).length : undefined;
		rows.push({ line: data.line_number, text: bytes.toString().replace(/\r?\n$/, ""), column });
	}
	return { rows, binary };
}

/** The lines that match, at most `perFile` of each file, with `context` lines around them. */
export async function findLines(
	scope: Scope,
	pattern: Pattern,
	{ context, perFile }: { context: number; perFile: number },
): Promise<Scan<FileHits>> {
	const isWanted = pathFilter(scope.globs, scope.roots, scope.cwd);
	const args = ["--json", `--context=${context}`, `--max-count=${perFile}`, ...patternArguments(pattern)];
	const found: FileHits[] = [];
	let current: string[] | undefined;
	const outcome = await scan(scope, args, "\n", (record) => {
		if (record.startsWith('{"type":"begin"')) {
			const path = bytesOf(JSON.parse(record).data.path).toString();
			const records: string[] = [];
			current = isWanted(path) ? records : undefined;
			if (current) found.push({ path: withoutDot(path), read: () => decodeRows(records) });
		} else current?.push(record);
		return current !== undefined;
	});
	return { ...outcome, found: found.sort((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path))) };
}
