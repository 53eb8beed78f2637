// The state of a whole project at one moment, at the cost of one `git status` and the few files that it names.
import type { Stats } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { isInside } from "../../core/paths.ts";
import { type Content, readContent, realPath, statOf } from "../disk.ts";
import { Baseline, type Deviation } from "./baseline.ts";
import { sameVersion, type Version } from "./records.ts";
import { idOf, type Store } from "./store.ts";

export const MAX_SNAPSHOT_FILE_MB = 8;
const MAX_FILES = 200_000;
const MAX_TOTAL_GB = 2;
/** The most files that one call may change and still be recorded. */
const MAX_CHANGED = 10_000;
/** With more deviations than this, moving the baseline is cheaper than carrying them. */
const ADVANCE_AT = 300;
/** How much of a project is in memory at once while it is being stored. */
const PACK_BYTES = 16 * 2 ** 20;
/** A file this fresh can change again without its times showing it. */
const RACY_MS = 2000;

interface Entry {
	base?: Version;
	/** Absent for a file that is gone or left out. */
	now?: Version;
	isLeftOut: boolean;
	/** Changes whenever the file does. */
	signature?: string;
}

/** The files that differ from the baseline, by absolute path. */
export type Snapshot = Map<string, Entry>;

export interface Difference {
	path: string;
	before?: Version;
	after?: Version;
}

const fits = (stat: Stats) => stat.isSymbolicLink() || (stat.isFile() && stat.size <= MAX_SNAPSHOT_FILE_MB * 2 ** 20);

function readIfPossible(path: string): Content | undefined {
	try {
		return readContent(path);
	} catch {
		return undefined;
	}
}

/** Visits many files without holding up the answer that is streaming. */
async function eachWithPauses<T>(items: T[], visit: (item: T) => Promise<void> | void): Promise<void> {
	let since = performance.now();
	for (const item of items) {
		// Most visits have nothing to wait for, and a promise for each would show in a large project.
		const visiting = visit(item);
		if (visiting) await visiting;
		if (performance.now() - since < 5) continue;
		await breathe();
		since = performance.now();
	}
}

/** What changed between two snapshots of one baseline, and the changed files whose content is not in them. */
export function compare(first: Snapshot, second: Snapshot): { differences: Difference[]; leftOut: string[] } {
	const differences: Difference[] = [];
	const leftOut: string[] = [];
	for (const path of new Set([...first.keys(), ...second.keys()])) {
		const [a, b] = [first.get(path), second.get(path)];
		const [before, after] = [a ? a.now : b?.base, b ? b.now : a?.base];
		if (a?.isLeftOut || b?.isLeftOut) {
			if (a?.signature !== b?.signature) leftOut.push(path);
		} else if (!sameVersion(before, after)) differences.push({ path, before, after });
	}
	return { differences, leftOut };
}

export class Snapshots {
	readonly #root: string;
	readonly #store: Store;
	readonly #stop = new AbortController();
	readonly #baseline: Baseline;
	#created?: Promise<void>;
	#latest: Snapshot = new Map();
	/** How many deviations the baseline could not take in when it last moved. */
	#floor = 0;

	constructor(root: string, store: Store) {
		this.#root = root;
		this.#store = store;
		this.#baseline = new Baseline(root, store, this.#stop.signal);
	}

	/** Takes a snapshot that can be compared only with later ones: it may move the baseline. */
	async takeFirst(): Promise<Snapshot> {
		const deviations = await this.#deviations();
		if (deviations.length - this.#floor <= ADVANCE_AT) return this.#capture(deviations);
		await this.#advance(deviations);
		const remaining = await this.#deviations();
		this.#floor = remaining.length;
		return this.#capture(remaining);
	}

	/** Takes a snapshot that can be compared with `earlier`. */
	async takeNext(earlier: Snapshot = new Map()): Promise<Snapshot> {
		const snapshot = await this.#capture(await this.#deviations());
		// A new file that is no longer listed may only have become ignored.
		for (const [path, { base }] of earlier) if (!base && !snapshot.has(path)) snapshot.set(path, this.#entry(path));
		return snapshot;
	}

	close(): void {
		this.#stop.abort();
		this.#baseline.remove();
	}

	async #deviations(): Promise<Deviation[]> {
		if (isInside(this.#root, realPath(homedir()))) throw new Error("the folder is your home folder, or holds it");
		this.#created ??= this.#baseline.create();
		await this.#created;
		return this.#baseline.deviations();
	}

	async #advance(deviations: Deviation[]): Promise<void> {
		if (deviations.length > MAX_FILES) throw new Error(`the folder has over ${MAX_FILES} files that are not ignored`);
		const groups = { add: [] as string[], drop: [] as string[], secret: [] as string[] };
		let total = 0;
		await eachWithPauses(deviations, ({ name, isGone }) => {
			const path = join(this.#root, name);
			const stat = isGone ? undefined : statOf(path);
			if (!stat || !fits(stat)) return void groups.drop.push(name);
			groups[stat.mode & 0o044 ? "add" : "secret"].push(name);
			total += stat.size;
		});
		if (total > MAX_TOTAL_GB * 2 ** 30) throw new Error(`the folder has over ${MAX_TOTAL_GB} GB that is not ignored`);
		// An index forgets that only the owner may read a file. Such files stay out of it, unless they are the rule here.
		const { add, drop, secret } = groups;
		const [stored, dropped] = secret.length > ADVANCE_AT ? [[...add, ...secret], drop] : [add, [...drop, ...secret]];
		await this.#baseline.advance([...dropped.map((name) => ({ name })), ...(await this.#pack(stored))]);
	}

	/** Stores files as they are now. One that has just gone, or can no longer be read, gets no version. */
	async #pack(names: string[]): Promise<{ name: string; version?: Version }[]> {
		const files: { name: string; version?: Version }[] = [];
		const blobs: Buffer[] = [];
		let size = 0;
		await eachWithPauses(names, (name) => {
			const content = readIfPossible(join(this.#root, name));
			files.push({ name, version: content && { oid: idOf(content.bytes), mode: content.mode } });
			if (content) blobs.push(content.bytes);
			size += content?.bytes.length ?? 0;
			if (size < PACK_BYTES && files.length < names.length) return;
			this.#stop.signal.throwIfAborted();
			size = 0;
			return this.#store.pack(blobs.splice(0));
		});
		return files;
	}

	async #capture(deviations: Deviation[]): Promise<Snapshot> {
		if (deviations.length - this.#floor > MAX_CHANGED) throw new Error(`over ${MAX_CHANGED} files changed at once`);
		const snapshot: Snapshot = new Map();
		await eachWithPauses(deviations, ({ name, base, isGone }) => {
			const path = join(this.#root, name);
			snapshot.set(path, isGone ? { base, isLeftOut: false } : { ...this.#entry(path), base });
		});
		this.#latest = snapshot;
		return snapshot;
	}

	#entry(path: string): Entry {
		const stat = statOf(path);
		// A name that is not UTF-8 cannot be spelt here.
		if (!stat) return path.includes("\uFFFD") ? { isLeftOut: true, signature: path } : { isLeftOut: false };
		const signature = `${stat.ino} ${stat.size} ${stat.ctimeMs}`;
		const known = this.#latest.get(path);
		if (known?.signature === signature) return { ...known, base: undefined };
		const content = fits(stat) ? readIfPossible(path) : undefined;
		if (!content) return { isLeftOut: true, signature };
		const now = this.#store.put(content);
		return { now, isLeftOut: false, signature: Date.now() - stat.ctimeMs > RACY_MS ? signature : undefined };
	}
}
