// Pi does not lock a session file, and two writers would each ignore what the other adds.

import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { hashOf } from "./hash.ts";
import { statePath } from "./paths.ts";
import { isAlive } from "./processes.ts";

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
		mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
		const ours = join(this.#folder, this.#prefix + process.pid);
		if (existsSync(ours)) return undefined;
		writeFileSync(ours, "");
		for (const name of readdirSync(this.#folder)) {
			const pid = Number(name.split(".")[1]);
			if (!isAlive(pid)) rmSync(join(this.#folder, name), { force: true });
			else if (pid !== process.pid && name.startsWith(this.#prefix)) {
				this.release();
				return pid;
			}
		}
		return undefined;
	}

	release(): void {
		rmSync(join(this.#folder, this.#prefix + process.pid), { force: true });
	}
}
