// Turns text into vectors, in a process of its own: `embedder.js <folder of the library> <file of cached vectors>`.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { deserialize, serialize } from "node:v8";
import writeFileAtomic from "write-file-atomic";
import { messageOf } from "../../core/errors.ts";

export interface Request {
	id: number;
	query: string;
	/** The texts to rank, when they are not those of the last request. */
	texts?: string[];
}
export type Report =
	| { progress: string | undefined }
	| { id: number; nearest: [index: number, similarity: number][] }
	| { failure: string };

const LIBRARY = "@huggingface/transformers";
const VERSION = "4.3.2";
const MODEL = "Xenova/all-MiniLM-L6-v2";
const [BATCH, NEAREST] = [32, 20];

const [base = "", cacheFile = ""] = process.argv.slice(2);
const report = (message: Report) => process.send?.(message);

/** Installs into a draft folder, so that a half-done or concurrent installation is never used. */
async function install(folder: string): Promise<void> {
	report({ progress: "installing the embedding library" });
	mkdirSync(dirname(folder), { recursive: true });
	const draft = mkdtempSync(`${folder}-`);
	try {
		await promisify(execFile)("npm", [
			"install",
			"--prefix",
			draft,
			"--ignore-scripts",
			"--no-audit",
			"--no-fund",
			`${LIBRARY}@${VERSION}`,
		]);
		if (!existsSync(folder)) renameSync(draft, folder);
	} finally {
		rmSync(draft, { recursive: true, force: true });
	}
}

async function load(): Promise<(texts: string[]) => Promise<Float32Array[]>> {
	const folder = join(base, `transformers-${VERSION}`);
	if (!existsSync(folder)) await install(folder);
	const { pipeline } = createRequire(join(folder, "index.js"))(LIBRARY);
	let shown = -1;
	const progress_callback = ({ status, progress = 0 }: { status: string; progress?: number }) => {
		const tenths = Math.floor(progress / 10);
		if (status === "progress" && tenths !== shown) report({ progress: `loading the embedding model, ${tenths * 10}%` });
		shown = status === "progress" ? tenths : shown;
	};
	const extract = await pipeline("feature-extraction", MODEL, {
		dtype: "q8",
		cache_dir: join(base, "models"),
		progress_callback,
	});
	return async (texts) =>
		((await extract(texts, { pooling: "mean", normalize: true })).tolist() as number[][]).map((vector) =>
			Float32Array.from(vector),
		);
}

function readCache(): Map<string, Float32Array> {
	try {
		return deserialize(readFileSync(cacheFile));
	} catch {
		// It is only a cache.
		return new Map();
	}
}

const loading = load();
let [cache, current] = [readCache(), [] as string[]];

async function answer({ id, query, texts }: Request): Promise<void> {
	const embed = await loading;
	current = texts ?? current;
	const fresh = texts?.filter((text) => !cache.has(text)) ?? [];
	for (let at = 0; at < fresh.length; at += BATCH) {
		report({ progress: `embedding memories, ${at} of ${fresh.length}` });
		for (const [offset, vector] of (await embed(fresh.slice(at, at + BATCH))).entries())
			cache.set(fresh[at + offset] ?? "", vector);
	}
	const [wanted = new Float32Array()] = await embed([query]);
	const similarity = (text: string) =>
		cache.get(text)?.reduce((sum, value, index) => sum + value * (wanted[index] ?? 0), 0) ?? 0;
	const nearest = current.map((text, index): [number, number] => [index, similarity(text)]).sort((a, b) => b[1] - a[1]);
	report({ progress: undefined });
	report({ id, nearest: nearest.slice(0, NEAREST) });
	if (fresh.length === 0) return;
	const used = new Set(current);
	cache = new Map([...cache].filter(([text]) => used.has(text)));
	mkdirSync(dirname(cacheFile), { recursive: true, mode: 0o700 });
	await writeFileAtomic(cacheFile, serialize(cache));
}

let lane: Promise<unknown> = loading;
const fail = (error: unknown) => report({ failure: messageOf(error) });
loading.catch(fail);
process.on("message", (request: Request) => (lane = lane.then(() => answer(request)).catch(fail)));
process.on("disconnect", () => process.exit());
