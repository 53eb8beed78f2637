// The files that `@` completes.
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { fuzzyFilter } from "@earendil-works/pi-tui";
import { fields, git } from "../core/git.ts";
import { resolvePath } from "../core/paths.ts";

/** A listing serves one mention as it is typed, and then goes. */
const LISTING_MS = 5000;
/** Outside git nothing is ignored, and the folder may be a whole home. */
const MOST_WALKED = 20_000;
/** Ranking is slow, so of more matches than this only the shortest are ranked. */
const MOST_RANKED = 2000;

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

function holdsInOrder(text: string, letters: string): boolean {
	let at = 0;
	for (const letter of letters) {
		at = text.indexOf(letter, at) + 1;
		if (at === 0) return false;
	}
	return true;
}

/** The best matches among the project's files, or in the folder that a query beginning like a path names. */
export async function matchFiles(cwd: string, query: string, limit: number): Promise<string[]> {
	const folder = /^(?:~|\.\.?)?\/(?:.*\/)?/.exec(query)?.[0];
	if (folder) {
		const entries = await entriesOf(resolvePath(folder, cwd), folder);
		return fuzzyFilter(entries, query.slice(folder.length), basename).slice(0, limit);
	}
	if (!listings.has(cwd)) {
		const listing = list(cwd).finally(() => setTimeout(() => listings.delete(cwd), LISTING_MS).unref());
		listings.set(cwd, listing);
	}
	const letters = query.toLowerCase();
	const paths = ((await listings.get(cwd)) ?? []).filter((path) => holdsInOrder(path.toLowerCase(), letters));
	const exact = paths.filter((path) => path.toLowerCase().includes(letters));
	const candidates = new Set([...exact.slice(0, MOST_RANKED), ...paths.slice(0, MOST_RANKED)]);
	return fuzzyFilter([...candidates], query, String).slice(0, limit);
}
