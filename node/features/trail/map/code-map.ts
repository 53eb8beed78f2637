// One project's map, which all sessions of a process share. It is brought up to date before each question: from what
// its watcher has seen or, where there can be none, from what sessions say may have changed.
import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, relative } from "node:path";
import { languageOf } from "../../../code/parse.ts";
import { IndexLost } from "../../../core/database.ts";
import { messageOf } from "../../../core/errors.ts";
import { askGit } from "../../../core/git.ts";
import { type Held, hold } from "../../../core/lifetimes.ts";
import { isInside } from "../../../core/paths.ts";
import { realPath } from "../../../workspace/disk.ts";
import { rootOf } from "../../../workspace/journal/project.ts";
import { type Changes, differences } from "./differences.ts";
import { Indexer } from "./indexer.ts";
import { IGNORE_FILES, listSources, mayBeSource } from "./sources.ts";
import { indexPath, type Store, stampOf, withStore } from "./store.ts";
import type { Job, Progress } from "./update.ts";
import { Watcher } from "./watcher.ts";

/** A change is read unasked once the source files have been left alone for this long. */
const QUIET_MS = 200;
/** Between two uses of the map. It bounds the cost of a build that rewrites a file all day. */
const MOST_UNASKED = 30;
/** More changes than this are left to the indexer to compare. */
const MOST_COMPARED = 200;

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
	readonly #watcher: Watcher;
	/** A look at every file that is due, whatever has been seen. */
	#scan: Job | undefined = {};
	/** The files that sessions have named, or nothing if they said that any may have changed. */
	#touched: Set<string> | undefined;
	#running: Promise<void> = Promise.resolve();
	#quiet?: NodeJS.Timeout;
	#unasked = 0;
	#checkout = "";
	#isClosed = false;

	constructor(root: string, gitFolder: string | undefined) {
		super();
		this.setMaxListeners(0);
		this.root = root;
		this.#gitFolder = gitFolder;
		this.#indexer = new Indexer(root);
		this.#watcher = new Watcher(root, (name) => this.#hear(name));
	}

	get watchedFolders(): number {
		return this.#watcher.size;
	}

	/** Notes that a file has changed or, with none, that any may have. So may any after a `.gitignore` has. */
	touch(path?: string): void {
		if (path === undefined || IGNORE_FILES.includes(basename(path))) this.#touched = undefined;
		else if (isInside(this.root, path) && mayBeSource(path)) this.#touched?.add(relative(this.root, path));
	}

	/** Makes the next `sync` look at every file. */
	distrust(): void {
		this.#scan ??= {};
	}

	rebuild(): void {
		this.#scan = { rebuild: true };
	}

	/** Resolves once every change made so far is in the map. */
	sync(): Promise<void> {
		this.#unasked = 0;
		return this.#enqueue();
	}

	/** Reads the map as it is. If it is damaged this throws IndexLost, and the next `sync` builds it again. */
	read<T>(use: (store: Store) => T): T {
		try {
			return withStore(this.root, use);
		} catch (error) {
			if (error instanceof IndexLost) this.distrust();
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
		clearTimeout(this.#quiet);
		this.#watcher.close();
		this.#indexer.stop();
	}

	#enqueue(): Promise<void> {
		clearTimeout(this.#quiet);
		const run = () => this.#run();
		this.#running = this.#running.then(run, run);
		return this.#running;
	}

	/** The indexer takes longer to start than a question may, so a save is read before anyone asks. */
	#hear(name: string): void {
		if (this.#unasked >= MOST_UNASKED || !languageOf(name)) return;
		clearTimeout(this.#quiet);
		this.#quiet = setTimeout(() => {
			this.#unasked++;
			// A failure is reported by the next question.
			this.#enqueue().catch(() => {});
		}, QUIET_MS).unref();
	}

	/** Git rewrites these whenever it changes the work tree, whoever runs it. */
	#noticeCheckout(): void {
		const folder = this.#gitFolder;
		const checkout = folder ? `${stampOf(folder, "HEAD")} ${stampOf(folder, "index")}` : "";
		if (checkout !== this.#checkout) this.touch();
		this.#checkout = checkout;
	}

	/** Whether a new file is ignored takes a listing to tell, so there is nothing if one of these is new. */
	#changesTo(paths: string[]): Changes | undefined {
		const areKnown = paths.length === 0 || this.peek((store) => paths.every((path) => store.stamp(path)));
		return areKnown ? new Map(paths.map((path) => [path, true])) : undefined;
	}

	/** Not while the map is unfinished, as it is when another Pi builds it anew or was killed at that. */
	#hasAll(changes: Changes): boolean {
		return changes.size <= MOST_COMPARED && this.peek((store) => differences(this.root, store, changes).length) === 0;
	}

	async #nextJob(): Promise<Job | undefined> {
		const isNew = !existsSync(indexPath(this.root));
		// A project with no code costs no process and no watch.
		if (isNew && !(await listSources(this.root)).some((path) => languageOf(path))) return undefined;
		this.#noticeCheckout();
		const [scan, touched, wasWatched] = [this.#scan, this.#touched, this.watchedFolders > 0];
		[this.#scan, this.#touched] = [undefined, new Set()];
		const seen = await this.#watcher.changes();
		if (scan || isNew) return scan ?? {};
		const changes = wasWatched ? seen : touched && this.#changesTo([...touched]);
		return changes && this.#hasAll(changes) ? undefined : { changes };
	}

	async #run(): Promise<void> {
		try {
			if (isInside(this.root, realPath(homedir())))
				throw new Error("A home folder is not mapped. Start Pi in a project's folder.");
			if (!existsSync(this.root)) throw new Error(`The project's folder, ${this.root}, is gone.`);
			const job = await this.#nextJob();
			if (job && !this.#isClosed) await this.#indexer.run(job, (progress) => this.#report(progress));
			this.failure = undefined;
		} catch (error) {
			this.failure = messageOf(error);
			this.distrust();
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
