import { mkdir, realpath, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import PQueue from "p-queue";
import { forProcess } from "./lifetimes.ts";
import { type JsonObject, parseState, readText, type WriteOptions } from "./state.ts";
import { rewrite } from "./state-edits.ts";
import { withLock } from "./state-lock.ts";

const TIMEOUT_MS = 15_000;
const queues = forProcess("state-queues", () => new Map<string, PQueue>());

function queueFor(path: string): PQueue {
	const queue = queues.get(path) ?? new PQueue({ concurrency: 1 });
	queues.set(path, queue);
	return queue;
}

/** The temporary file has the name that the WebUI's protocol gives it. */
async function replace(path: string, text: string): Promise<void> {
	const temporary = join(dirname(path), `.${basename(path)}.${process.pid}.${Date.now()}.tmp`);
	try {
		await writeFile(temporary, text, { flag: "wx", mode: 0o600, flush: true });
		await rename(temporary, path);
	} finally {
		await rm(temporary, { force: true });
	}
}

/** See `updateState`, which loads this at the first write. */
export function write<R>(path: string, change: (data: JsonObject) => R, options: WriteOptions = {}): Promise<R> {
	const { timeout = TIMEOUT_MS, lockName = "lock", removeIf } = options;
	async function save(real: string): Promise<R> {
		const text = readText(path);
		const before = parseState(path, text, options.listKey);
		const data = structuredClone(before);
		const result = change(data);
		const after = JSON.parse(JSON.stringify(data));
		if (removeIf?.(after)) await rm(path, { force: true });
		else if (!isDeepStrictEqual(before, after)) await replace(real, rewrite(text, before, after));
		return result;
	}
	return queueFor(path).add(async () => {
		await mkdir(dirname(path), { recursive: true, mode: 0o700 });
		// A linked file is locked and replaced where it really is.
		const real = await realpath(path).catch(() => path);
		return withLock(`${real}.lock`, { timeout, name: lockName }, () => save(real));
	});
}
