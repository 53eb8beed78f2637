// Git's plumbing needs bytes on both pipes and a whole environment of our choosing, so it is spawned directly.
import { spawn } from "node:child_process";

export interface GitOptions {
	cwd: string;
	input?: string | Buffer;
	/** Added to the process's environment. */
	env?: Record<string, string>;
	signal?: AbortSignal;
	/** Git is stopped once it has printed more. */
	mostMegabytes?: number;
}

/** What a hook or a `git commit` that opened this editor leaves behind, pointing at some other repository. */
const INHERITED = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

/** Runs git, with no hooks, and gives its output. A failure rejects with git's words. */
export function git(
	args: string[],
	{ cwd, input, env, signal, mostMegabytes = Number.POSITIVE_INFINITY }: GitOptions,
): Promise<Buffer> {
	const cleared = Object.fromEntries(INHERITED.map((name) => [name, undefined]));
	const child = spawn("git", ["-c", "core.hooksPath=/dev/null", ...args], {
		cwd,
		signal,
		env: { ...process.env, ...cleared, GIT_OPTIONAL_LOCKS: "0", ...env },
	});
	const output: Buffer[] = [];
	let complaint = "";
	let room = mostMegabytes * 2 ** 20;
	child.stderr.on("data", (chunk) => (complaint += chunk));
	// Git may end before it has read its input; its exit code says why.
	child.stdin.on("error", () => {}).end(input);
	return new Promise((resolve, reject) => {
		child.stdout.on("data", (chunk: Buffer) => {
			output.push(chunk);
			room -= chunk.length;
			if (room >= 0) return;
			child.kill();
			reject(new Error(`Git's answer is over the limit of ${mostMegabytes} MB.`));
		});
		child.on("error", reject);
		child.on("close", (code) => {
			if (code === 0) resolve(Buffer.concat(output));
			else reject(new Error(complaint.trim() || `git ${args[0]} failed`));
		});
	});
}

/** Git's one-line answer to a question, or nothing when it has none: outside a repository, say. */
export function askGit(cwd: string, ...args: string[]): Promise<string | undefined> {
	return git(args, { cwd }).then(
		(output) => output.toString().replace(/\n$/, ""),
		() => undefined,
	);
}

/** The fields of output made with `-z`. */
export function fields(output: Buffer): string[] {
	return output.toString().split("\0").slice(0, -1);
}

/** The top folder of the work tree that holds `cwd`. */
export function gitRoot(cwd: string): Promise<string | undefined> {
	return askGit(cwd, "rev-parse", "--show-toplevel");
}

/** The commit that a name stands for. */
export function commitOf(cwd: string, name: string): Promise<string | undefined> {
	return askGit(cwd, "rev-parse", "--quiet", "--verify", `${name}^{commit}`);
}

/** The objects that `cat-file --batch` has printed, in order. A missing one is undefined. */
export function objectsIn(output: Buffer): (Buffer | undefined)[] {
	const objects: (Buffer | undefined)[] = [];
	for (let at = 0; at < output.length; ) {
		const start = output.indexOf("\n", at) + 1;
		const size = /^[\da-f]+ \w+ (\d+)\n$/.exec(output.toString("latin1", at, start))?.[1];
		objects.push(size ? output.subarray(start, start + Number(size)) : undefined);
		at = size ? start + Number(size) + 1 : start;
	}
	return objects;
}
