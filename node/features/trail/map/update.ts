// Brings the map up to date with the disk. Only the indexer's process runs this.
import { readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import PQueue from "p-queue";
import { MAX_PARSED_BYTES } from "../../../code/parse.ts";
import { IndexLost } from "../../../core/database.ts";
import { Lease } from "../../../core/lease.ts";
import { decode } from "../../../workspace/text.ts";
import { type Changes, differences } from "./differences.ts";
import { digest } from "./digest.ts";
import { listSources } from "./sources.ts";
import { indexPath, type Reading, stampOf, withStore } from "./store.ts";

export interface Job {
	/** Without them, all files are looked at. */
	changes?: Changes;
	/** Whether to read unchanged files again too. */
	rebuild?: boolean;
	/** Files to read with no further look, for another indexer that holds the lease. */
	share?: Reading[];
}

type Read = (files: Reading[]) => Promise<void>;

export interface Progress {
	done: number;
	total: number;
}

/** How much source is held in memory, with its trees, before it is saved. */
const BATCH_BYTES = 650_000;
/** Parsing runs on other threads, beside the reading of the last tree on this one. */
const PARSED_AT_ONCE = 2;
const KEEP_MS = 30 * 24 * 3600_000;

export const sizeOf = ({ stamp }: Reading) => Number.parseInt(stamp ?? "0", 10);

async function changedFiles(root: string, { changes, rebuild }: Job): Promise<Reading[]> {
	const read = (path: string): Reading => ({ path, stamp: stampOf(root, path) });
	const differing = changes && withStore(root, (store) => store.isBuilt && differences(root, store, changes));
	if (differing) return differing;
	const present = new Set(await listSources(root));
	const stamps = withStore(root, (store) => store.stamps());
	return [
		...[...stamps.keys()].filter((path) => !present.has(path)).map((path) => ({ path })),
		...[...present].map(read).filter(({ path, stamp }) => rebuild || stamp !== stamps.get(path)),
	];
}

async function withDigest(root: string, file: Reading): Promise<Reading> {
	if (!file.stamp || sizeOf(file) > MAX_PARSED_BYTES) return file;
	try {
		return { ...file, digest: await digest(file.path, decode(readFileSync(join(root, file.path))).text) };
	} catch {
		// A file that cannot be read or understood stays out of the map until it changes.
		return file;
	}
}

/** Reads files into the map, and tells how many after each batch but the last. */
export async function index(root: string, files: Reading[], onBatch: (done: number) => void): Promise<void> {
	const parsing = new PQueue({ concurrency: PARSED_AT_ONCE });
	let [batch, bytes]: [Reading[], number] = [[], 0];
	for (const [place, file] of files.entries()) {
		batch.push(file);
		bytes += sizeOf(file);
		const isLast = place === files.length - 1;
		if (bytes < BATCH_BYTES && !isLast) continue;
		const readings = await parsing.addAll(batch.map((each) => () => withDigest(root, each)));
		withStore(root, (store) => store.save(readings));
		[batch, bytes] = [[], 0];
		if (isLast) break;
		onBatch(place + 1);
		// Trees lie outside the heap, so the collector does not know how much they weigh.
		globalThis.gc?.();
	}
}

async function apply(root: string, job: Job, read: Read): Promise<number> {
	const files = await changedFiles(root, job);
	await read(files);
	withStore(root, (store) => {
		store.isBuilt = true;
	});
	return files.length;
}

/** Gives the number of files that changed. Another process that is at it goes first, and leaves less to do. */
export async function update(
	root: string,
	job: Job,
	read: Read = (files) => index(root, files, () => {}),
): Promise<number> {
	const lease = new Lease(indexPath(root));
	while (lease.take()) await delay(20 + Math.random() * 80);
	try {
		return await apply(root, job, read);
	} catch (error) {
		if (error instanceof IndexLost) return await apply(root, {}, read);
		throw error;
	} finally {
		lease.release();
	}
}

/** Removes the maps that nobody has used for a month, such as those of worktrees that are gone. */
export function prune(root: string): void {
	const own = indexPath(root);
	utimesSync(own, new Date(), new Date());
	for (const path of readdirSync(dirname(own)).map((name) => join(dirname(own), name))) {
		const used = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
		if (Date.now() - used > KEEP_MS) rmSync(path, { force: true });
	}
}
