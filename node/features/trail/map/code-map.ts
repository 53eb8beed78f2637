// One project's map, which all sessions of a process share. Nothing is watched: sessions say what may have changed,
// and it is read before the next question.
import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { relative } from "node:path";
import { languageOf } from "../../../code/parse.ts";
import { IndexLost } from "../../../core/database.ts";
import { messageOf } from "../../../core/errors.ts";
import { askGit } from "../../../core/git.ts";
import { type Held, hold } from "../../../core/lifetimes.ts";
import { isInside } from "../../../core/paths.ts";
import { realPath } from "../../../workspace/disk.ts";
import { rootOf } from "../../../workspace/journal/project.ts";
import { Indexer } from "./indexer.ts";
import { listSources, mayBeSource } from "./sources.ts";
import { indexPath, type Store, stampOf, withStore } from "./store.ts";
import type { Job, Progress } from "./update.ts";

export async function holdMap(cwd: string): Promise<Held<CodeMap>> {
	const [root, gitFolder] = await Promise.all([rootOf(cwd), askGit(cwd, "rev-parse", "--absolute-git-dir")]);
	return hold(
		`trail:${root}`,
		() => new CodeMap(root, gitFolder),
		(map) => map.close(),
	);
}

export class CodeMap extends EventEmitter<{ progress: [Progress | undefined] }> {
	readonly root: string;
	/** Of a long job, while it runs. */
	progress?: Progress;
	/** Why the last update failed. */
	failure?: string;
	readonly #gitFolder: string | undefined;
	readonly #indexer: Indexer;
	/** What is still to be done. */
	#pending: Job | undefined = {};
	#running: Promise<void> = Promise.resolve();
	#checkout = "";
	#isClosed = false;

	constructor(root: string, gitFolder: string | undefined) {
		super();
		this.setMaxListeners(0);
		this.root = root;
		this.#gitFolder = gitFolder;
		this.#indexer = new Indexer(root);
	}

	/** Notes that a file has changed or, with none, that any may have. So may any after a `.gitignore` has. */
	touch(path?: string): void {
		if (path === undefined || path.endsWith("ignore")) this.#pending = { rebuild: this.#pending?.rebuild };
		else if (isInside(this.root, path) && mayBeSource(path)) {
			this.#pending ??= { paths: [] };
			this.#pending.paths?.push(relative(this.root, path));
		}
	}

	rebuild(): void {
		this.#pending = { rebuild: true };
	}

	/** Resolves once every change noted so far is in the map. */
	sync(): Promise<void> {
		const run = () => this.#run();
		this.#running = this.#running.then(run, run);
		return this.#running;
	}

	/** Reads the map as it is. If it is damaged this throws IndexLost, and the next `sync` builds it again. */
	read<T>(use: (store: Store) => T): T {
		try {
			return withStore(this.root, use);
		} catch (error) {
			if (error instanceof IndexLost) this.touch();
			throw error;
		}
	}

	/** Reads the map if there is a whole and sound one. */
	peek<T>(use: (store: Store) => T): T | undefined {
		if (this.failure || !existsSync(indexPath(this.root))) return undefined;
		try {
			return this.read((store) => (store.isBuilt ? use(store) : undefined));
		} catch {
			return undefined;
		}
	}

	close(): void {
		this.#isClosed = true;
		this.#indexer.stop();
	}

	/** Git rewrites these whenever it changes the work tree, whoever runs it. */
	#noticeCheckout(): void {
		const folder = this.#gitFolder;
		const checkout = folder ? `${stampOf(folder, "HEAD")} ${stampOf(folder, "index")}` : "";
		if (checkout !== this.#checkout) this.touch();
		this.#checkout = checkout;
	}

	async #run(): Promise<void> {
		this.#noticeCheckout();
		const isNew = !existsSync(indexPath(this.root));
		const job = isNew ? {} : this.#pending;
		this.#pending = undefined;
		if (!job) return;
		try {
			if (isInside(this.root, realPath(homedir())))
				throw new Error("A home folder is not mapped. Start Pi in a project's folder.");
			// A project with no code costs no process.
			const isEmpty = isNew && !(await listSources(this.root)).some((path) => languageOf(path));
			if (!isEmpty && !this.#isClosed) await this.#indexer.run(job, (progress) => this.#report(progress));
			this.failure = undefined;
		} catch (error) {
			this.failure = messageOf(error);
			this.touch();
			throw error;
		} finally {
			if (this.progress) this.#report(undefined);
		}
	}

	#report(progress: Progress | undefined): void {
		this.progress = progress;
		this.emit("progress", progress);
	}
}
