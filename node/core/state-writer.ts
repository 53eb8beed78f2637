import { mkdir, realpath, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import PQueue from "p-queue";
import writeFileAtomic from "write-file-atomic";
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

/** See `updateState`, which loads this at the first write. */
export function write<R>(path: string, change: (data: JsonObject) => R, options: WriteOptions = {}): Promise<R> {
	const { timeout = TIMEOUT_MS, lockName = "lock", removeIf } = options;
	async function save(): Promise<R> {
		const text = readText(path);
		const before = parseState(path, text);
		const data = structuredClone(before);
		const result = change(data);
		const after = JSON.parse(JSON.stringify(data));
		if (removeIf?.(after)) await rm(path, { force: true });
		else if (!isDeepStrictEqual(before, after))
			await writeFileAtomic(path, rewrite(text, before, after), { mode: 0o600 });
		return result;
	}
	return queueFor(path).add(async () => {
		await mkdir(dirname(path), { recursive: true, mode: 0o700 });
		// A linked file is locked where it really is.
		const real = await realpath(path).catch(() => path);
		return withLock(`${real}.lock`, { timeout, name: lockName }, save);
	});
}
