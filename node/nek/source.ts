import { readFileSync, statSync } from "node:fs";
import { hasCode } from "../core/errors.ts";
import { NekError } from "./command.ts";
import { showPath } from "./output.ts";

const MAX_FILE_MIB = 128;

/** A file's text, without its byte order mark. Every command reads files through here. */
export async function readSource(path: string): Promise<string> {
	const refuse = (reason: string) => new NekError(`${showPath(path)} ${reason}`);
	try {
		const stat = statSync(path);
		if (stat.isDirectory()) throw refuse("is a folder. List it with nek find.");
		if (!stat.isFile()) throw refuse("is not a regular file. Use cat for pipes and devices.");
		if (stat.size > MAX_FILE_MIB * 1024 * 1024)
			throw refuse(`is over ${MAX_FILE_MIB} MiB. Use nek grep, head or sed on it.`);
		const bytes = readFileSync(path);
		if (bytes.includes(0)) throw refuse("is binary or UTF-16, not UTF-8 text. Inspect it with file, xxd or iconv.");
		const text = new TextDecoder().decode(bytes);
		// A lone CR ends a line only in a file that has no LF, so that line numbers agree with ripgrep's.
		return text.includes("\n") ? text : text.replaceAll("\r", "\n");
	} catch (error) {
		if (hasCode(error, "ENOENT", "ENOTDIR")) throw refuse("does not exist. Look for it with nek find.");
		if (hasCode(error, "EACCES")) throw refuse("is not readable. Check its permissions.");
		throw error;
	}
}
