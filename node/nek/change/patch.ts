// Turns a whole patch into edits before any is made, so that it applies entirely or not at all.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { checkoutOf, isInside } from "../../core/paths.ts";
import { countOf } from "../../core/words.ts";
import { NEW_FILE_MODE } from "../../workspace/disk.ts";
import { type OpenFile, planEdit } from "../../workspace/plan.ts";
import { decode, encode, type TextFile } from "../../workspace/text.ts";
import { NekError } from "../command.ts";
import { listLines } from "../matching.ts";
import { showPath } from "../output.ts";
import { applyChunks } from "../patch/apply.ts";
import { isEnvelope, parseEnvelope } from "../patch/envelope.ts";
import type { Chunk, Operation, Patch } from "../patch/types.ts";
import { parseUnified } from "../patch/unified.ts";
import type { Changed, Comparison } from "../protocol.ts";
import { type Change, commit, type Desk, pathInside, refusal, textOf } from "./desk.ts";

const MAX_COMPARED = 8;
const MAX_FILES = 5000;
const MAX_HUNKS = 20_000;

/** A file part-way through a patch. */
interface Draft {
	file: OpenFile;
	/** Absent when there is no such file. */
	text?: string;
	/** Set when more changes than the text of a file that stays where it is. */
	whole?: { format: TextFile; mode: number };
	chunks: Chunk[];
}

const pathsOf = ({ from, to }: Operation) => [...new Set([from, to])].filter((path) => path !== undefined);

/**
 * The operations with their paths from the shell's folder. Git writes them from the top of the repository, and models
 * from the shell's folder or the workspace's top: the first of those that has every old file is meant.
 */
function rebased({ format, operations }: Patch, { cwd, root }: Desk): Operation[] {
	const top = checkoutOf(cwd) ?? root;
	const names = operations.flatMap(pathsOf);
	if (format === "envelope" || top === cwd || names.some(isAbsolute)) return operations;
	const olds = operations.flatMap(({ from }) => from ?? []);
	const has = (base: string) => olds.every((name) => existsSync(join(base, name)));
	const isFromTop = names.every((name) => isInside(cwd, join(top, name)));
	const isUnsure = !isFromTop && format === "git" && olds.length > 0 && isInside(root, top) && has(top) && has(cwd);
	if (isUnsure)
		throw refusal(olds[0] as string, `is both here and in ${top}. Run nek patch there, with paths from it.`);
	const base = (isFromTop ? [top, cwd] : [cwd, root, top]).find(has) ?? (isFromTop ? top : cwd);
	const move = (name?: string) => name && relative(cwd, join(base, name));
	return operations.map((operation) => ({ ...operation, from: move(operation.from), to: move(operation.to) }));
}

/** Applies chunks to the text that git made them from, and merges that with the file as it is now. */
async function threeWay(cwd: string, text: string, { blob, chunks }: Operation): Promise<string | undefined> {
	if (!blob) return undefined;
	const [{ git }, { merge }] = await Promise.all([import("../../core/git.ts"), import("../../workspace/merge.ts")]);
	try {
		const base = decode(await git(["cat-file", "blob", blob], { cwd })).text;
		const merged = merge(base, applyChunks(blob, base, chunks, false).text, text);
		return merged.conflicts.length === 0 && merged.text !== text ? merged.text : undefined;
	} catch {
		return undefined;
	}
}

async function patched(cwd: string, text: string, operation: Operation, patch: Patch) {
	const { from = "", chunks } = operation;
	try {
		const applied = applyChunks(showPath(from), text, chunks, patch.format === "envelope");
		const caveat = applied.isIndentedOtherwise ? " (the file is indented unlike the patch: check the new lines)" : "";
		return { text: applied.text, how: chunks.length > 0 ? ` at ${listLines(applied.lines)}${caveat}` : "" };
	} catch (error) {
		const merged = await threeWay(cwd, text, operation);
		if (merged === undefined) throw error;
		return { text: merged, how: " by a three-way merge" };
	}
}

function newFileText(name: string, chunks: Chunk[]): string {
	const lines = chunks.flatMap((chunk) => chunk.lines);
	if (lines.some(({ sign }) => sign !== "+")) throw refusal(name, "is new, so start each of its lines with +.");
	const text = lines.map((line) => `${line.text}\n`).join("");
	return chunks.at(-1)?.unterminated ? text.slice(0, -1) : text;
}

function modeOf({ isExecutable }: Operation, mode: number): number {
	return isExecutable === undefined ? mode : (mode & ~0o111) | (isExecutable ? 0o111 : 0);
}

/** Does one operation to the drafts, and describes it. */
async function draw(cwd: string, operation: Operation, patch: Patch, draftOf: (name: string) => Draft) {
	const { to, chunks } = operation;
	// `diff -N` names both sides of a new file.
	const onlyAdds = chunks.length === 1 && chunks[0]?.pin === 1 && chunks[0].lines.every(({ sign }) => sign === "+");
	const isNew = patch.format !== "envelope" && to && onlyAdds && draftOf(operation.from ?? to).text === undefined;
	const from = isNew ? undefined : operation.from;
	if (to && to !== from && draftOf(to).text !== undefined)
		throw refusal(to, "already exists. Update it, or replace it with nek write.");
	if (from === undefined) {
		const whole = { format: decode(Buffer.alloc(0)), mode: modeOf(operation, NEW_FILE_MODE) };
		Object.assign(draftOf(to as string), { text: newFileText(to as string, chunks), whole });
		return `A ${showPath(to as string)}`;
	}

	const source = draftOf(from);
	const old = chunks.length > 0 || source.text === undefined ? textOf({ ...source.file, text: source.text }, from) : "";
	const { text, how } = await patched(cwd, chunks.length > 0 ? old : (source.text as string), operation, patch);
	if (to === undefined) {
		if (text !== "" && chunks.length > 0) throw refusal(from, "has lines that the diff does not delete. Correct it.");
		source.text = undefined;
		return `D ${showPath(from)}`;
	}
	const { format, mode } = source.whole ?? { format: source.file.saved, mode: source.file.disk?.mode ?? NEW_FILE_MODE };
	const target = draftOf(to);
	if (to !== from || modeOf(operation, mode) !== mode) target.whole = { format, mode: modeOf(operation, mode) };
	if (to !== from && !operation.isCopy) source.text = undefined;
	Object.assign(target, { text, chunks: [...target.chunks, ...chunks] });
	if (to === from) return `M ${showPath(to)}${how}`;
	return `${operation.isCopy ? "C" : "R"} ${showPath(from)} -> ${showPath(to)}${how}`;
}

function refuseFileAsFolder(drafts: Map<string, Draft>, cwd: string): void {
	for (const [path, { text }] of drafts)
		for (let folder = dirname(path); text !== undefined && folder !== dirname(folder); folder = dirname(folder))
			if (drafts.get(folder)?.text !== undefined)
				throw refusal(relative(cwd, folder), "is both a file and a folder in the patch. Rename one of them.");
}

function changeOf({ file, text, whole, chunks }: Draft, cwd: string): Change[] {
	if (text === file.text && !whole) return [];
	if (text !== undefined && !whole) {
		const side = ({ lines }: Chunk, other: string) =>
			lines.flatMap(({ sign, text }) => (sign === other ? [] : text)).join("\n");
		const replacements = chunks.map((chunk) => ({ oldText: side(chunk, "+"), newText: side(chunk, "-") }));
		return [{ tool: "edit", file, text, replacements }];
	}
	if (file.buffer?.modified)
		throw refusal(relative(cwd, file.path), "has unsaved text in Neovim. Ask the user to save it first.");
	const content = text !== undefined && whole ? { bytes: encode(whole.format, text), mode: whole.mode } : undefined;
	return [{ tool: "write", file, content }];
}

export async function patch(desk: Desk, input: string, onlyCheck: boolean): Promise<Changed> {
	const parsed = isEnvelope(input) ? parseEnvelope(input) : parseUnified(input);
	if (parsed.operations.length > MAX_FILES || parsed.operations.flatMap(({ chunks }) => chunks).length > MAX_HUNKS)
		throw new NekError(`the patch has over ${countOf(MAX_FILES, "file")} or ${countOf(MAX_HUNKS, "hunk")}. Split it.`);
	const operations = rebased(parsed, desk);
	const paths = new Map<string, string>();
	const named = new Set<string>();
	for (const operation of operations) {
		for (const name of pathsOf(operation)) {
			const path = pathInside(desk, name, { followLink: operation.from === operation.to });
			if (parsed.format === "envelope" && named.has(path))
				throw refusal(name, "is in the patch twice. Put its hunks under one header.");
			paths.set(name, path);
			named.add(path);
		}
	}
	const files = await desk.open([...named]);
	const drafts = new Map(files.map((file): [string, Draft] => [file.path, { file, text: file.text, chunks: [] }]));
	const draftOf = (name: string) => drafts.get(paths.get(name) as string) as Draft;
	const rows: string[] = [];
	for (const operation of operations) rows.push(`  ${await draw(desk.cwd, operation, parsed, draftOf)}\n`);

	refuseFileAsFolder(drafts, desk.cwd);
	const changes = [...drafts.values()].flatMap((draft) => changeOf(draft, desk.cwd));
	if (changes.length === 0) throw new NekError("the patch changes no text. Check its - and + lines.");
	// Planning finds text that a file's encoding cannot hold.
	if (onlyCheck) changes.forEach(planEdit);
	if (onlyCheck) return { output: `Would apply:\n${rows.join("")}` };
	const output = `Patched ${countOf(rows.length, "file")}:\n${rows.join("")}${await commit(desk, changes)}`;
	if (parsed.format !== "envelope") return { output };

	const { languageOf, MAX_PARSED_BYTES } = await import("../../code/parse.ts");
	const comparable = operations.flatMap(({ from, to }): Comparison[] => {
		const after = to && draftOf(to).text;
		if (!after || !languageOf(to, after) || after.length > MAX_PARSED_BYTES) return [];
		return [{ path: to, before: (from && draftOf(from).file.text) || "", after }];
	});
	const note = comparable.length > MAX_COMPARED ? `[Syntax was compared in the first ${MAX_COMPARED} files.]\n` : "";
	return { output: output + note, comparisons: comparable.slice(0, MAX_COMPARED) };
}
