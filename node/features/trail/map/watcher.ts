// Which source files have changed, from the news of the folders that are not ignored. It is in Pi's process, since the
// indexer's ends when idle, and does nothing but note names until it is asked.
import { type Dirent, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { findEntries } from "../../../code/search.ts";
import { askGit } from "../../../core/git.ts";
import { Events, type News } from "./events.ts";
import { EXCLUDED, IGNORE_FILES, MOST_FILES, mayBeSource } from "./sources.ts";
import type { Changes } from "./update.ts";

const MOST_FOLDERS = 10_000;
/** Keeps ripgrep's command line short. */
const LISTED_AT_ONCE = 400;

/** The paths of the source files and folders that are directly in a folder, and not ignored. */
type Contents = { files: Set<string>; folders: Set<string> };
/** A folder to look at: at these names in it or, with none, at all. */
type Visit = [folder: string, names?: Set<string>];

/** The files outside the work tree that say what is ignored in it. */
async function outerRules(root: string): Promise<string[]> {
	const [own, global] = await Promise.all([
		askGit(root, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude"),
		askGit(root, "config", "--global", "--path", "core.excludesFile"),
	]);
	const rules = [global ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/ignore")];
	for (let folder = root; folder !== dirname(folder); folder = dirname(folder))
		rules.push(...IGNORE_FILES.map((name) => join(dirname(folder), name)));
	return own ? [own, ...rules] : rules;
}

export class Watcher {
	readonly #root: string;
	readonly #mostFolders: number;
	readonly #tree = new Map<string, Contents>();
	#events?: Events;
	#rules: string[] = [];
	#surroundings = "";
	#isClosed = false;

	constructor(root: string, mostFolders = MOST_FOLDERS) {
		this.#root = root;
		this.#mostFolders = mostFolders;
	}

	/** How many folders are watched. */
	get size(): number {
		return this.#tree.size;
	}

	/** What has changed since the last call. Nothing at first, after news was missed, and if nothing is watched. */
	async changes(): Promise<Changes | undefined> {
		if (this.#isClosed) return undefined;
		try {
			const news = await this.#events?.take();
			if (news && this.#surroundings === this.#stampSurroundings()) return await this.#follow(news);
			await this.#start();
		} catch {
			// The tree is too large, or the system has no watches for it.
			this.close();
		}
		return undefined;
	}

	close(): void {
		this.#isClosed = true;
		this.#stop();
	}

	#stop(): void {
		this.#events?.close();
		this.#events = undefined;
		this.#tree.clear();
	}

	async #start(): Promise<void> {
		this.#stop();
		this.#rules = await outerRules(this.#root);
		if (this.#isClosed) return;
		this.#surroundings = this.#stampSurroundings();
		this.#events = new Events(this.#root);
		this.#events.open();
		if (!(await this.#events.take())) throw new Error("No news arrives.");
		await this.#walk([this.#enter(".")], new Map());
	}

	/** What no watch tells of: those rules, and the root being replaced. */
	#stampSurroundings(): string {
		const { ino, birthtimeMs } = statSync(this.#root);
		return [ino, birthtimeMs, ...this.#rules.map((path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs)].join();
	}

	async #follow(news: News): Promise<Changes> {
		const changes: Changes = new Map();
		// A watch moves with its folder, so the old ones go before any new one is made.
		for (const [folder, names] of news) for (const name of names) this.#forget(join(folder, name), changes);
		const visits = [...news].map(([folder, names]): Visit => {
			if (!IGNORE_FILES.some((name) => names.has(name))) return [folder, names];
			this.#empty(folder, changes);
			return [folder];
		});
		const remaining = visits.filter(([folder]) => this.#tree.has(folder));
		await this.#walk(remaining, changes);
		return changes;
	}

	#enter(folder: string): Visit {
		if (!this.#events || this.#tree.size >= this.#mostFolders) throw new Error("No more folders can be watched.");
		this.#events.add(folder);
		this.#tree.get(dirname(folder))?.folders.add(folder);
		this.#tree.set(folder, { files: new Set(), folders: new Set() });
		return [folder];
	}

	#empty(folder: string, changes: Changes): void {
		const contents = this.#tree.get(folder);
		for (const path of contents?.files ?? []) changes.set(path, false);
		for (const path of contents?.folders ?? []) this.#forget(path, changes);
		contents?.files.clear();
	}

	#forget(folder: string, changes: Changes): void {
		this.#empty(folder, changes);
		this.#events?.remove(folder);
		this.#tree.delete(folder);
		this.#tree.get(dirname(folder))?.folders.delete(folder);
	}

	/** One depth at a time: a folder is watched only once it is known not to be ignored, and read only after that. */
	async #walk(visits: Visit[], changes: Changes): Promise<void> {
		while (visits.length > 0) {
			const found = await Promise.all(visits.splice(0, LISTED_AT_ONCE).map((visit) => this.#look(visit, changes)));
			const arrivals = found.flat();
			if (arrivals.length === 0) continue;
			const roots = [...new Set(arrivals.map(({ path }) => dirname(path)))];
			const { files, skipped } = await findEntries({ cwd: this.#root, roots, globs: EXCLUDED });
			for (const { path, isFolder } of arrivals) {
				if (isFolder && !skipped.has(path)) visits.push(this.#enter(path));
				if (isFolder || !files.has(path)) continue;
				this.#tree.get(dirname(path))?.files.add(path);
				changes.set(path, true);
			}
			const total = [...this.#tree.values()].reduce((sum, { files }) => sum + files.size, 0);
			if (total > MOST_FILES) throw new Error("There are too many files.");
		}
	}

	/** Notes what became of a folder's known files, and gives what is new in it. */
	async #look([folder, names]: Visit, changes: Changes): Promise<{ path: string; isFolder: boolean }[]> {
		const entries = await readdir(join(this.#root, folder), { withFileTypes: true }).catch((): Dirent[] => []);
		const known = this.#tree.get(folder)?.files ?? new Set();
		const named = entries.filter(({ name }) => names?.has(name) ?? true);
		const present = new Set(named.filter((entry) => entry.isFile()).map(({ name }) => name));
		for (const name of names ?? []) {
			const path = join(folder, name);
			if (!known.has(path)) continue;
			changes.set(path, present.has(name));
			if (!present.has(name)) known.delete(path);
		}
		return named
			.filter((entry) => entry.isDirectory() || (entry.isFile() && mayBeSource(entry.name)))
			.map((entry) => ({ path: join(folder, entry.name), isFolder: entry.isDirectory() }))
			.filter(({ path }) => !known.has(path));
	}
}
