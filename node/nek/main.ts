// The `nek` program. An agent runs it hundreds of times a day, so each command's code is evaluated only when it runs.
import { writeSync } from "node:fs";
import { hasCode, messageOf } from "../core/errors.ts";
import { Arguments, type Command, NekError, type Result } from "./command.ts";
import { hangUp } from "./session.ts";

const COMMANDS = new Map<string, { summary: string; load(): Promise<Command> }>([
	[
		"grep",
		{ summary: "Search files, and name the declaration around each hit", load: () => import("./commands/grep.ts") },
	],
	["find", { summary: "List the files that match a glob", load: () => import("./commands/find.ts") }],
	["read", { summary: "Show a file, some of its lines, or one declaration", load: () => import("./commands/read.ts") }],
	["patch", { summary: "Apply a diff to several files, all or nothing", load: () => import("./commands/patch.ts") }],
	["edit", { summary: "Replace exact text in one file", load: () => import("./commands/edit.ts") }],
	["write", { summary: "Create or overwrite one file", load: () => import("./commands/write.ts") }],
	["web", { summary: "Answer a question by searching the web", load: () => import("./commands/web.ts") }],
	["image", { summary: "Generate an image in the background", load: () => import("./commands/image.ts") }],
]);

function overview(): string {
	const rows = [...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(7)}${summary}\n`);
	return `Usage: nek COMMAND [ARGUMENTS]\n\n${rows.join("")}\n\`nek COMMAND --help\` lists a command's options. \`nekocli\` is the same program.\n`;
}

async function run(name: string, args: string[]): Promise<Result> {
	if (["--help", "-h", "help"].includes(name)) return { output: overview() };
	const command = await COMMANDS.get(name)?.load();
	if (!command) throw new NekError(`unknown command "${name}". Use one of: ${[...COMMANDS.keys()].join(", ")}.`);
	const parsed = new Arguments(args, command.options);
	return parsed.has("help") ? { output: command.help } : command.run(parsed);
}

/** Setting up `process.stdout` takes longer than a whole read, so it gets only what a full pipe would not take. */
function print(output: string): void {
	const bytes = Buffer.from(output);
	let written = 0;
	try {
		written = writeSync(1, bytes);
	} catch (error) {
		if (hasCode(error, "EPIPE")) return;
		if (!hasCode(error, "EAGAIN")) throw error;
	}
	if (written < bytes.length) process.stdout.on("error", () => {}).write(bytes.subarray(written));
}

async function main([name = "--help", ...args]: string[]): Promise<void> {
	const failed = (failure: unknown): Result => ({ output: "", error: messageOf(failure) });
	const { output, error, status = 2 } = await run(name, args).catch(failed);
	print(output);
	await hangUp();
	if (error === undefined) return;
	process.stderr.write(`${COMMANDS.has(name) ? `nek ${name}` : "nek"}: ${error}\n`);
	process.exitCode = status;
}

void main(process.argv.slice(2));
