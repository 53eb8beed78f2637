// An index of our own over the project, which lets `git status` name the few files that differ from it.
// Each process has its own git folder, so that none can move the baseline between another's two snapshots.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join, relative, resolve } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { askGit, fields, git } from "../../core/git.ts";
import { isInside, statePath } from "../../core/paths.ts";
import { statOf } from "../disk.ts";
import type { Version } from "./records.ts";
import { ISOLATED, makeGitDir, type Store } from "./store.ts";

/** A file that differs from the baseline. */
export interface Deviation {
	/** Relative to the root. */
	name: string;
	/** What the baseline holds for it, if anything. */
	base?: Version;
	isGone: boolean;
}

const CONFIG = `[core]
	repositoryFormatVersion = 0
	untrackedCache = true
	compression = 1
[status]
	showUntrackedFiles = all
[index]
	version = 4
	skipHash = true
[user]
	name = pinion
	email = pinion@localhost
`;
/** Outranks the project's attributes: the store holds the very bytes. */
const ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n";
/** What a project that has no git, and so no ignore file, would ignore. */
const USUALLY_IGNORED = "node_modules/\n.venv/\n__pycache__/\n";
/** Git looks into a nested repository only once the index has an entry below it. */
const PLACEHOLDER = ".pinion-nested-repository";
const SCAN_TIMEOUT_MS = 60_000;

const NO_OBJECT = "0".repeat(40);

export class Baseline {
	readonly #root: string;
	readonly #store: Store;
	readonly #folder: string;
	readonly #signal: AbortSignal;

	constructor(root: string, store: Store, signal: AbortSignal) {
		this.#root = root;
		this.#store = store;
		this.#folder = join(store.folder, "work", `${process.pid}-${randomUUID()}`);
		this.#signal = signal;
	}

	/** Starts from the index that the last process left, if any. */
	async create(): Promise<void> {
		const [globalIgnore, localIgnore] = await Promise.all([
			askGit(this.#root, "config", "--path", "core.excludesFile"),
			askGit(this.#root, "rev-parse", "--git-path", "info/exclude"),
		]);
		const ignoreFiles = [globalIgnore, localIgnore].flatMap((path) => (path ? resolve(this.#root, path) : []));
		const ours = [statePath(), getAgentDir()].filter((path) => isInside(this.#root, path));
		const ignored = [
			localIgnore ? "" : USUALLY_IGNORED,
			...ignoreFiles.filter((path) => fs.existsSync(path)).map((path) => fs.readFileSync(path, "utf8")),
			...ours.map((path) => `/${relative(this.#root, path).replace(/[*?[\\]/g, "\\$&")}/`),
		];
		this.#signal.throwIfAborted();
		makeGitDir(this.#store.folder);
		makeGitDir(this.#folder);
		fs.mkdirSync(join(this.#folder, "info"));
		const files = { config: CONFIG, "info/attributes": ATTRIBUTES, "info/exclude": ignored.join("\n") };
		for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(this.#folder, name), text);
		// Git replaces an index and never rewrites it, and it needs the file's time, so a hard link is the right copy.
		const shared = join(this.#store.folder, "index");
		if (!statOf(shared)) return;
		fs.linkSync(shared, join(this.#folder, "index"));
		await this.#commit();
	}

	/** Every file that differs from the baseline and is not ignored. */
	async deviations(): Promise<Deviation[]> {
		const found = (await this.#status()).flatMap(parseStatus);
		const nested = found.filter(({ name }) => name.endsWith("/"));
		if (nested.length === 0) return found.filter(({ name }) => !name.endsWith(PLACEHOLDER));
		const { oid } = this.#store.put({ bytes: Buffer.alloc(0), mode: 0 });
		await this.#setEntries(nested.map(({ name }) => `100644 ${oid}\t${name}${PLACEHOLDER}`));
		return this.deviations();
	}

	/** Makes the baseline hold these versions, which are in the store. A name with none is dropped. */
	async advance(files: { name: string; version?: Version }[]): Promise<void> {
		const entryOf = (version?: Version) => (version ? `${version.mode.toString(8)} ${version.oid}` : `0 ${NO_OBJECT}`);
		await this.#setEntries(files.map(({ name, version }) => `${entryOf(version)}\t${name}`));
		await this.#commit();
		// Only this scan may write the index, to note the times of files and folders that speed up the others.
		await this.#status({ GIT_OPTIONAL_LOCKS: "1" });
		const published = join(this.#folder, "index.shared");
		fs.rmSync(published, { force: true });
		fs.linkSync(join(this.#folder, "index"), published);
		fs.renameSync(published, join(this.#store.folder, "index"));
	}

	remove(): void {
		fs.rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
	}

	/** Without a HEAD that matches the index, `git status` would list every file. */
	async #commit(): Promise<void> {
		const tree = await this.#git(["write-tree", "--missing-ok"]);
		const commit = await this.#git(["commit-tree", "-m", "baseline", tree.toString().trim()]);
		fs.writeFileSync(join(this.#folder, "HEAD"), commit);
	}

	async #setEntries(entries: string[]): Promise<void> {
		await this.#git(["update-index", "-z", "--index-info"], { input: terminated(entries) });
	}

	async #status(env?: Record<string, string>): Promise<string[]> {
		const signal = AbortSignal.any([this.#signal, AbortSignal.timeout(SCAN_TIMEOUT_MS)]);
		return fields(await this.#git(["status", "--porcelain=v2", "-z", "--no-renames"], { env, signal }));
	}

	#git(args: string[], options: { input?: string; env?: object; signal?: AbortSignal } = {}): Promise<Buffer> {
		const objects = join(this.#store.folder, "objects");
		const places = { GIT_DIR: this.#folder, GIT_WORK_TREE: this.#root, GIT_OBJECT_DIRECTORY: objects };
		const env = { ...ISOLATED, ...places, ...options.env };
		return git(args, { cwd: this.#root, signal: this.#signal, ...options, env });
	}
}

const terminated = (items: string[]): string => items.map((item) => `${item}\0`).join("");

/** Reads one entry of `git status --porcelain=v2`, of which only the index against the work tree matters. */
function parseStatus(entry: string): Deviation[] {
	if (entry.startsWith("? ")) return [{ name: entry.slice(2), isGone: false }];
	const [, states = "", , , mode = "", , , oid = "", ...name] = entry.split(" ");
	if (states[1] === ".") return [];
	return [{ name: name.join(" "), base: { oid, mode: Number.parseInt(mode, 8) }, isGone: states[1] === "D" }];
}
