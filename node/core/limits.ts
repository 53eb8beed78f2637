import { existsSync, statSync } from "node:fs";
import { StateError } from "./state.ts";

/** Refuses a text of over `most` characters. Anything else is measured as JSON. */
export function requireAtMost(most: number, what: string, value: unknown): void {
	const { length } = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
	if (length > most) throw new Error(`${what} has at most ${most.toLocaleString("en")} characters.`);
}

/** Gives the path back, unless a file there is too large to read. A missing one will do. */
export function upTo(megabytes: number, path: string): string {
	const stat = existsSync(path) ? statSync(path) : undefined;
	if (stat && !stat.isFile()) throw new StateError(path, "it is not a plain file");
	if (stat && stat.size > megabytes * 2 ** 20) throw new StateError(path, `it is over ${megabytes} MB`);
	return path;
}
