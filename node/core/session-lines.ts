// A session file, line by line. Pi checks nothing that it reads from one.
import type { FileEntry } from "@earendil-works/pi-coding-agent";
import { isObject } from "./state.ts";

const NEWLINE = 0x0a;

/** The lines of a file, as they are, without their line feeds. */
export function* linesOf(bytes: Buffer): Generator<Buffer> {
	for (let start = 0; start < bytes.length; ) {
		const found = bytes.indexOf(NEWLINE, start);
		const end = found < 0 ? bytes.length : found;
		yield bytes.subarray(start, end);
		start = end + 1;
	}
}

function isMessage(message: unknown): boolean {
	if (!isObject(message) || typeof message.role !== "string") return false;
	const content = message.content ?? [];
	return Array.isArray(content) ? content.every(isObject) : typeof content === "string" && message.role !== "assistant";
}

export function isEntry(value: unknown): boolean {
	return isObject(value) && typeof value.type === "string" && (value.type !== "message" || isMessage(value.message));
}

/** A line's entry. Pi skips a line that is `"not JSON"`, but takes in one that is `"no entry"`, and may fail on it. */
export function parseLine(line: Buffer): FileEntry | "not JSON" | "no entry" {
	try {
		const value = JSON.parse(line.toString());
		return isEntry(value) ? value : "no entry";
	} catch {
		return "not JSON";
	}
}
