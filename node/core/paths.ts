import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** The installed package. All built code lies directly in its dist/ folder. */
export const packageRoot: string = dirname(import.meta.dirname);

/** A path in our own folder outside any project: caches, leases, consents and the journal. */
export function statePath(...parts: string[]): string {
	return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "pinion", ...parts);
}

/** Whether `path` is `folder` or lies below it. Both are absolute, and links are not followed. */
export function isInside(folder: string, path: string): boolean {
	const rest = relative(folder, path);
	return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** An absolute path as people read it: relative below `cwd`, else with `~` for the home folder. */
export function displayPath(path: string, cwd?: string): string {
	if (cwd !== undefined && isInside(cwd, path)) return relative(cwd, path) || ".";
	return isInside(homedir(), path) ? join("~", relative(homedir(), path)) : path;
}

/** A path as people type it, perhaps with `~`, made absolute. */
export function resolvePath(path: string, cwd: string): string {
	return resolve(cwd, path.replace(/^~(?=\/|$)/, homedir));
}

/** Whether two paths lead to one existing file, through links too. */
export function isSameFile(one: string, other: string): boolean {
	const [a, b] = [one, other].map((path) => statSync(path, { throwIfNoEntry: false }));
	return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}

/** The top of the work tree that holds a folder, without the cost of asking git. */
export function checkoutOf(folder: string): string | undefined {
	if (existsSync(join(folder, ".git"))) return folder;
	return dirname(folder) === folder ? undefined : checkoutOf(dirname(folder));
}
