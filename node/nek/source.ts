import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { hasCode } from "../core/errors.ts";
import { NekError } from "./command.ts";
import { imageTypeOf } from "./images.ts";
import { showPath } from "./output.ts";

const MAX_FILE_MIB = 128;
const MAX_IMAGE_MIB = 32;

export class IsImage extends NekError {
	readonly mimeType: string;

	constructor(path: string, mimeType: string) {
		super(`${showPath(path)} is an image. To see it, run nek read with no options in Pi's bash tool.`);
		this.mimeType = mimeType;
	}
}

/** The text of a file on disk, without its byte order mark. Every command reads files through here. */
export async function readSource(path: string): Promise<string> {
	const refuse = (reason: string) => new NekError(`${showPath(path)} ${reason}`);
	try {
		const stat = statSync(path);
		if (stat.isDirectory()) throw refuse("is a folder. List it with nek find.");
		if (!stat.isFile()) throw refuse("is not a regular file. Use cat for pipes and devices.");
		if (stat.size > MAX_FILE_MIB * 1024 * 1024)
			throw refuse(`is over ${MAX_FILE_MIB} MiB. Use nek grep, head or sed on it.`);
		const bytes = readFileSync(path);
		const mimeType = imageTypeOf(bytes);
		if (mimeType && bytes.length > MAX_IMAGE_MIB * 2 ** 20)
			throw refuse(`is an image of over ${MAX_IMAGE_MIB} MiB. Read a smaller copy.`);
		if (mimeType) throw new IsImage(path, mimeType);
		// Other encodings are read as an edit reads them, so that what is shown can be quoted in one.
		const text = isUtf8(bytes)
			? new TextDecoder().decode(bytes)
			: (await import("../workspace/text.ts")).decode(bytes).raw;
		if (text.includes("\0")) throw refuse("is binary, not text. Inspect it with file or xxd.");
		// A lone CR ends a line only in a file that has no LF, so that line numbers agree with ripgrep's.
		return text.includes("\n") ? text : text.replaceAll("\r", "\n");
	} catch (error) {
		if (hasCode(error, "ENOENT", "ENOTDIR")) throw refuse("does not exist. Look for it with nek find.");
		if (hasCode(error, "EACCES")) throw refuse("is not readable. Check its permissions.");
		throw error;
	}
}
