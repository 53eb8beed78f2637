// Which source files have changed, from the news of the folders that are not ignored. It is in Pi's process, since the
// indexer's ends when idle, and reads nothing until it is asked.
import { type Dirent, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { findEntries } from "../../../code/search.ts";
import { askGit } from "../../../core/git.ts";
import type { Changes } from "./differences.ts";
import { Events, type News } from "./events.ts";
import { EXCLUDED, IGNORE_FILES, MOST_FILES, mayBeSource } from "./sources.ts";

const MOST_FOLDERS = 10_000;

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

/** What is and is not ignored down to these paths, in one listing of the deepest folder that has them all. */
function listAround(root: string, paths: string[]) {
	const parts = paths.map((path) => path.split("/"));
	const [first = []] = parts;
	const shared = first.findIndex((name, at) => parts.some((each) => each[at] !== name || at === each.length - 1));
	const depth = parts.reduce((most, { length }) => Math.max(most, length), 0) - shared;
	return findEntries({ cwd: root, roots: [join(...first.slice(0, shared))], globs: EXCLUDED }, depth);
}

export class Watcher {
	readonly #root: string;
	readonly #onNews: (name: string) => void;
	readonly #mostFolders: number;
	readonly #tree = new Map<string, Contents>();
	#events?: Events;
	#rules: string[] = [];
	#surroundings = "";
	#isClosed = false;

	constructor(root: string, onNews: (name: string) => void, mostFolders = MOST_FOLDERS) {
		this.#root = root;
		this.#onNews = onNews;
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
		this.#events = new Events(this.#root, this.#onNews);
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
		// Even a name that is new here may be in the map, since another Pi may have met it.
		const named = [...news].flatMap(([folder, names]) => [...names].map((name) => join(folder, name)));
		const changes: Changes = new Map(named.map((path) => [path, false]));
		// A watch moves with its folder, so the old ones go before any new one is made.
		for (const path of named) this.#forget(path);
		const visits = [...news].map(([folder, names]): Visit => {
			if (!IGNORE_FILES.some((name) => names.has(name))) return [folder, names];
			this.#empty(folder);
			changes.set(folder, false);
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

	#empty(folder: string): void {
		const contents = this.#tree.get(folder);
		for (const path of contents?.folders ?? []) this.#forget(path);
		contents?.files.clear();
	}

	#forget(folder: string): void {
		this.#empty(folder);
		this.#events?.remove(folder);
		this.#tree.delete(folder);
		this.#tree.get(dirname(folder))?.folders.delete(folder);
	}

	/** One depth at a time: a folder is watched only once it is known not to be ignored, and read only after that. */
	async #walk(visits: Visit[], changes: Changes): Promise<void> {
		while (visits.length > 0) {
			const found = await Promise.all(visits.splice(0).map((visit) => this.#look(visit, changes)));
			const arrivals = found.flat();
			if (arrivals.length === 0) continue;
			const paths = arrivals.map(({ path }) => path);
			const { files, skipped } = await listAround(this.#root, paths);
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
			if (present.has(name)) changes.set(path, true);
			else known.delete(path);
		}
		return named
			.filter((entry) => entry.isDirectory() || (entry.isFile() && mayBeSource(entry.name)))
			.map((entry) => ({ path: join(folder, entry.name), isFolder: entry.isDirectory() }))
			.filter(({ path }) => !known.has(path));
	}
}
