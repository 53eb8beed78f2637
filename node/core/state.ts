// State files: JSON, with comments allowed. Reading takes no lock, since every write is atomic.
import { readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { hasCode, messageOf } from "./errors.ts";
import { displayPath } from "./paths.ts";

export type JsonObject = Record<string, unknown>;

/** A state file that cannot be used. It is never overwritten. */
export class StateError extends Error {
	constructor(path: string, reason: string) {
		super(`${displayPath(path)} cannot be read: ${reason}. It was left as it is.`);
	}
}

export interface WriteOptions {
	/** How long to wait for other writers. */
	timeout?: number;
	/** What the error calls the lock, if that time runs out. */
	lockName?: string;
	/** As for `readState`. */
	listKey?: string;
	/** Says, of the changed data, whether the file should go. */
	removeIf?(data: JsonObject): boolean;
}

export function isObject(value: unknown): value is JsonObject {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A state file's text, with any byte order mark. A missing file has none. */
export function readText(path: string): string {
	try {
		return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
	} catch (error) {
		if (hasCode(error, "ENOENT", "ENOTDIR")) return "";
		throw new StateError(path, hasCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA") ? "not UTF-8" : messageOf(error));
	}
}

export function parseState(path: string, text: string, listKey?: string): JsonObject {
	const errors: ParseError[] = [];
	const data = parse(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true, allowEmptyContent: true });
	const [first] = errors;
	if (first) {
		const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
		throw new StateError(path, `${words.toLowerCase()} on line ${text.slice(0, first.offset).split("\n").length}`);
	}
	if (listKey && Array.isArray(data)) return { [listKey]: data };
	if (data !== undefined && !isObject(data)) throw new StateError(path, "it does not hold a JSON object");
	return data ?? {};
}

/** A missing or empty file reads as `{}`. With a `listKey`, a bare array reads as that key's value. */
export function readState(path: string, listKey?: string): JsonObject {
	return parseState(path, readText(path), listKey);
}

/**
 * The one writer. Under a lock it reads the file, lets `change` alter the data in place, and atomically saves what
 * differs, so comments and unknown keys stay. If `change` throws, nothing is written.
 */
export async function updateState<R>(
	path: string,
	change: (data: JsonObject) => R,
	options?: WriteOptions,
): Promise<R> {
	const { write } = await import("./state-writer.ts");
	return write(path, change, options);
}

/** Creates a folder for working files, which git ignores whole. */
export async function makeIgnoredFolder(path: string): Promise<void> {
	await mkdir(path, { recursive: true });
	try {
		await writeFile(join(path, ".gitignore"), "*\n", { flag: "wx" });
	} catch (error) {
		if (!hasCode(error, "EEXIST")) throw error;
	}
}
