// Keeps the journal from growing for ever.
import { readdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fields } from "../../core/git.ts";
import { isAlive } from "../../core/processes.ts";
import { statOf } from "../disk.ts";
import { readLog } from "./records.ts";
import { Store } from "./store.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const KEEP_DAYS = 30;
const PRUNE_EVERY_DAYS = 7;

async function list(folder: string): Promise<string[]> {
	return statOf(folder)?.isDirectory() ? (await readdir(folder)).map((name) => join(folder, name)) : [];
}

const isOlder = (path: string, days: number) => Date.now() - (statOf(path)?.mtimeMs ?? Date.now()) > days * DAY_MS;
const remove = (paths: string[]) => Promise.all(paths.map((path) => rm(path, { recursive: true, force: true })));

/** Packs the objects that a record or the baseline names, and removes the rest unless they are from the last day. */
async function collect(store: Store, logs: string[]): Promise<void> {
	const recorded = logs
		.flatMap(readLog)
		.flatMap(({ changes }) => changes.flatMap((c) => [c.before?.oid, c.after?.oid]));
	const indexed = fields(await store.git(["ls-files", "--stage", "-z"])).map((entry) => entry.split(" ")[1]);
	const objects = join(store.folder, "objects");
	const old = (await Promise.all((await list(objects)).map(list))).flat();
	const wanted = [...new Set([...recorded, ...indexed])].flatMap((oid) => (oid ? `${oid}\n` : []));
	const pack = await store.git(
		["pack-objects", "--quiet", "--window=0", join(objects, "pack", "pack")],
		wanted.join(""),
	);
	// A pack's age is that of its `.pack`, which git touches when it finds an object there that it was about to write.
	const isSpent = (path: string) =>
		!path.includes(pack.toString().trim()) && isOlder(path.replace(/\.(idx|rev)$/, ".pack"), 1);
	await remove(old.filter(isSpent));
}

/** Prunes one project's journal, if that is due and no process has a baseline in it. */
async function pruneProject(folder: string): Promise<void> {
	const work = await list(join(folder, "work"));
	const abandoned = work.filter((path) => !isAlive(Number.parseInt(basename(path), 10)));
	await remove(abandoned);
	const stamp = join(folder, "pruned");
	if (!statOf(stamp)) await writeFile(stamp, "");
	if (abandoned.length < work.length || !isOlder(stamp, PRUNE_EVERY_DAYS)) return;
	await writeFile(stamp, "");
	await remove((await list(join(folder, "sessions"))).filter((log) => isOlder(log, KEEP_DAYS)));
	const logs = await list(join(folder, "sessions"));
	if (logs.length === 0 && isOlder(join(folder, "work"), KEEP_DAYS)) await remove([folder]);
	else await collect(new Store(folder), logs);
}

/** Prunes every project's journal. One that fails is tried again when it is next due. */
export async function prune(journal: string): Promise<void> {
	for (const folder of await list(journal)) await pruneProject(folder).catch(() => {});
}
