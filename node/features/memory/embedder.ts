// The local embedding model's process, as this one sees it.
import { type ChildProcess, fork } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { hashOf } from "../../core/hash.ts";
import { statePath } from "../../core/paths.ts";
import type { Report, Request } from "./embedder-process.ts";
import type { Memory } from "./store.ts";

export type Nearest = Extract<Report, { id: number }>["nearest"];

export class Embedder {
	readonly #child: ChildProcess;
	readonly #waiting = new Map<number, (nearest: Nearest) => void>();
	#known: Memory | undefined;
	#lastId = 0;
	#ended = false;

	constructor(folder: string, tell: { progress(text: string | undefined): void; failure(text: string): void }) {
		const base = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pinion");
		const vectors = statePath("embeddings", hashOf(folder));
		this.#child = fork(join(import.meta.dirname, "embedder.js"), [base, vectors], {
			stdio: ["ignore", "ignore", "ignore", "ipc"],
			execArgv: [],
		});
		const fail = (reason: string) => {
			if (this.#ended) return;
			this.end();
			tell.progress(undefined);
			tell.failure(`Memory is searched by words alone, since the embedding model failed: ${reason}`);
		};
		this.#child.on("error", (error) => fail(error.message)).on("exit", () => fail("its process ended"));
		this.#child.on("message", (report: Report) => {
			if (this.#ended) return;
			if ("failure" in report) fail(report.failure);
			else if ("progress" in report) tell.progress(report.progress);
			else this.#waiting.get(report.id)?.(report.nearest);
		});
	}

	/** The entries closest in meaning. None, if the model has failed. */
	async nearest(memory: Memory, query: string): Promise<Nearest> {
		if (this.#ended) return [];
		const request: Request = {
			id: ++this.#lastId,
			query,
			texts: this.#known === memory ? undefined : memory.entries.map(({ text }) => text),
		};
		this.#known = memory;
		this.#child.send(request);
		return new Promise<Nearest>((resolve) => this.#waiting.set(request.id, resolve)).finally(() =>
			this.#waiting.delete(request.id),
		);
	}

	end(): void {
		this.#ended = true;
		this.#child.kill();
		for (const resolve of this.#waiting.values()) resolve([]);
	}
}
