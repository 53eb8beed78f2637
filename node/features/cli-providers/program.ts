import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { hasCode } from "../../core/errors.ts";

/** With these set, a program takes itself to be inside another of its kind. */
const NESTING = ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CURSOR_AGENT", "CURSOR_TRACE_ID"];
/** How long a program gets to end after an abort, before it is killed. */
const GRACE_MS = 2000;
const MOST_LINE_MB = 64;

interface Run {
	cwd: string;
	input: string;
	signal?: AbortSignal;
	onLine(line: string): void;
}

/** Runs a program to its end. Gives nothing if it succeeded, and else its last words. An abort ends all it started. */
export async function runProgram(
	program: string,
	args: string[],
	{ cwd, input, signal, onLine }: Run,
): Promise<string | undefined> {
	signal?.throwIfAborted();
	const env = { ...process.env, ...Object.fromEntries(NESTING.map((name) => [name, undefined])) };
	const child = spawn(program, args, { cwd, env, detached: true });
	const closed = once(child, "close");
	function tell(name: NodeJS.Signals): void {
		try {
			if (child.pid) process.kill(-child.pid, name);
		} catch {
			// It has ended.
		}
	}
	function abort(): void {
		tell("SIGTERM");
		setTimeout(tell, GRACE_MS, "SIGKILL").unref();
	}
	let complaint = "";
	child.stderr.setEncoding("utf8").on("data", (text) => (complaint = (complaint + text).slice(-2000)));
	child.stdin.on("error", () => {}).end(input);
	const lines = createInterface({ input: child.stdout }).on("line", onLine);
	let unended = 0;
	const isOverlong = () => unended > MOST_LINE_MB * 2 ** 20;
	child.stdout.on("data", (chunk: Buffer) => {
		unended = chunk.includes("\n") ? 0 : unended + chunk.length;
		if (!isOverlong()) return;
		lines.close();
		child.stdout.destroy();
		abort();
	});
	signal?.addEventListener("abort", abort);
	try {
		const [code, killer] = await closed;
		signal?.throwIfAborted();
		if (isOverlong()) return `${program} was stopped: it printed a line of over ${MOST_LINE_MB} MB.`;
		return code === 0
			? undefined
			: stripVTControlCharacters(complaint).trim() || `${program} ended with ${killer ?? `status ${code}`}.`;
	} catch (error) {
		throw hasCode(error, "ENOENT") ? new Error(`The program ${program} is not on PATH.`) : error;
	} finally {
		signal?.removeEventListener("abort", abort);
	}
}
