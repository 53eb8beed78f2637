// The indexer's process, as Pi sees it. It starts for a job and ends when idle, which gives its memory back.
import { type ChildProcess, fork } from "node:child_process";
import { join } from "node:path";
import { packageRoot } from "../../../core/paths.ts";
import type { Report } from "./main.ts";
import type { Job, Progress } from "./update.ts";

const LINGER_MS = 30_000;

export class Indexer {
	readonly #root: string;
	#child?: ChildProcess;
	#idle?: NodeJS.Timeout;

	constructor(root: string) {
		this.#root = root;
	}

	/** One job at a time. */
	async run(job: Job, onProgress: (progress: Progress) => void): Promise<void> {
		clearTimeout(this.#idle);
		if (!this.#child?.connected) this.#child = this.#start();
		const child = this.#child;
		const { promise, resolve, reject } = Promise.withResolvers<void>();
		let hasGrown = false;
		const onEnd = () => reject(new Error("The indexer stopped before it had finished. Try again."));
		const onReport = (report: Report) => {
			if ("failure" in report) return reject(new Error(report.failure));
			if ("finished" in report) return resolve();
			hasGrown = true;
			onProgress(report.progress);
		};
		child.on("message", onReport).on("exit", onEnd).on("error", onEnd).send(job);
		child.ref();
		child.channel?.ref();
		try {
			await promise;
		} finally {
			child.off("message", onReport).off("exit", onEnd).off("error", onEnd).channel?.unref();
			child.unref();
			if (hasGrown) this.stop();
			else this.#idle = setTimeout(() => this.stop(), LINGER_MS).unref();
		}
	}

	stop(): void {
		clearTimeout(this.#idle);
		this.#child?.kill();
		this.#child = undefined;
	}

	#start(): ChildProcess {
		return fork(join(packageRoot, "dist", "trail.js"), [this.#root], {
			execArgv: ["--expose-gc", "--max-semi-space-size=4"],
			// Each thread that parses keeps memory of its own, and glibc lends one thread's free memory to no other.
			env: { ...process.env, UV_THREADPOOL_SIZE: "1", MALLOC_ARENA_MAX: "1" },
			serialization: "advanced",
			stdio: ["ignore", "ignore", "ignore", "ipc"],
		});
	}
}
