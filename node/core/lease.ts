// Pi does not lock a session file, and two writers would each ignore what the other adds.

import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { hasCode } from "./errors.ts";
import { hashOf } from "./hash.ts";
import { statePath } from "./paths.ts";
import { isAlive } from "./processes.ts";

/** A full or read-only state folder must not stop a session. What another writer adds is still noticed at each prompt. */
function ifWritable(change: () => void): void {
	try {
		change();
	} catch (error) {
		if (!hasCode(error, "EROFS", "EACCES", "EPERM", "ENOSPC", "EDQUOT", "ENOENT", "ENOTDIR")) throw error;
	}
}

/** The right to write one session file. It is a file named after the session and the process, and dies with that. */
export class Lease {
	readonly #folder = statePath("leases");
	readonly #prefix: string;

	constructor(sessionFile: string) {
		const folder = dirname(sessionFile);
		// Pi creates a session's file only at its first prompt.
		const unwritten = () => (existsSync(folder) ? join(realpathSync(folder), basename(sessionFile)) : sessionFile);
		const real = existsSync(sessionFile) ? realpathSync(sessionFile) : unwritten();
		this.#prefix = `${hashOf(real)}.`;
	}

	/** Takes the lease, or returns the id of the process that has it. Of two that try at once, neither may get it. */
	take(): number | undefined {
		const ours = join(this.#folder, this.#prefix + process.pid);
		if (existsSync(ours)) return undefined;
		ifWritable(() => {
			mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
			writeFileSync(ours, "");
		});
		for (const name of existsSync(this.#folder) ? readdirSync(this.#folder) : []) {
			const pid = Number(name.split(".")[1]);
			if (!isAlive(pid)) ifWritable(() => rmSync(join(this.#folder, name), { force: true }));
			else if (pid !== process.pid && name.startsWith(this.#prefix)) {
				this.release();
				return pid;
			}
		}
		return undefined;
	}

	release(): void {
		ifWritable(() => rmSync(join(this.#folder, this.#prefix + process.pid), { force: true }));
	}
}
