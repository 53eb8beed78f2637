// What the commands patch, edit and write share.
import { readSync } from "node:fs";
import { hasCode } from "../core/errors.ts";
import { type Arguments, NekError } from "./command.ts";
import { type ChangeCommand, type Changed, MAX_INPUT_MIB } from "./protocol.ts";
import { ask } from "./session.ts";

/** Setting up `process.stdin` is slow, so it serves only a pipe that does not wait for its writer. */
async function* standardInput(): AsyncGenerator<Buffer> {
	try {
		for (;;) {
			const chunk = Buffer.allocUnsafe(64 * 1024);
			const size = readSync(0, chunk);
			if (size === 0) return;
			yield chunk.subarray(0, size);
		}
	} catch (error) {
		if (!hasCode(error, "EAGAIN")) throw error;
		yield* process.stdin;
	}
}

async function readInput(): Promise<Buffer> {
	const chunks: Buffer[] = [];
	let size = 0;
	for await (const chunk of standardInput()) {
		size += chunk.length;
		if (size > MAX_INPUT_MIB * 2 ** 20) throw new NekError(`the input is over ${MAX_INPUT_MIB} MiB. Split it.`);
		chunks.push(chunk);
	}
	return Buffer.concat(chunks);
}

export function onePath({ positionals: [path, ...others] }: Arguments): string {
	if (path !== undefined && others.length === 0) return path;
	throw new NekError("give one file, and the rest on standard input. See --help.");
}

/** Makes a change in the session if there is one, and else on the disk. */
export async function runChange(command: ChangeCommand): Promise<Changed> {
	const request = { ...command, cwd: process.cwd(), input: (await readInput()).toString("base64") };
	return (await ask("change", request)) ?? (await import("./change/index.ts")).change(request);
}
