// The files that `@` completes.
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { fields, git } from "../core/git.ts";
import { resolvePath } from "../core/paths.ts";
import { fuzzy } from "../views/fuzzy.ts";

/** A listing serves one mention as it is typed, and then goes. */
const LISTING_MS = 5000;
/** Outside git nothing is ignored, and the folder may be a whole home. */
const MOST_WALKED = 20_000;

const listings = new Map<string, Promise<string[]>>();

async function entriesOf(folder: string, prefix: string): Promise<string[]> {
	const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
	return entries.map((entry) => `${prefix}${entry.name}${entry.isDirectory() ? "/" : ""}`);
}

async function walk(cwd: string): Promise<string[]> {
	const paths = await entriesOf(cwd, "");
	for (const path of paths) {
		if (paths.length >= MOST_WALKED) break;
		if (!path.endsWith("/") || /^(\.|node_modules$)/.test(basename(path))) continue;
		for (const entry of await entriesOf(join(cwd, path), path)) paths.push(entry);
	}
	return paths;
}

async function list(cwd: string): Promise<string[]> {
	const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
	const listed = await git(["-c", "core.fsmonitor=false", ...args], { cwd }).then(fields, () => []);
	const paths = listed.length > 0 ? listed : await walk(cwd);
	return paths.sort((a, b) => a.length - b.length);
}

/** The best matches among the project's files, or in the folder that a query beginning like a path names. */
export async function matchFiles(cwd: string, query: string, limit: number): Promise<string[]> {
	const folder = /^(?:~|\.\.?)?\/(?:.*\/)?/.exec(query)?.[0];
	if (folder) {
		const entries = await entriesOf(resolvePath(folder, cwd), folder);
		return fuzzy(basename)(entries, query.slice(folder.length)).slice(0, limit);
	}
	if (!listings.has(cwd)) {
		const listing = list(cwd).finally(() => setTimeout(() => listings.delete(cwd), LISTING_MS).unref());
		listings.set(cwd, listing);
	}
	return fuzzy<string>(String)((await listings.get(cwd)) ?? [], query).slice(0, limit);
}
