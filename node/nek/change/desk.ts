// Where patch, edit and write do their work: on the disk alone, or in a session with its buffers and checks.
import { accessSync, constants } from "node:fs";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { checkoutOf, isInside } from "../../core/paths.ts";
import { isEditable, MAX_FILE_MB, realPath, statOf } from "../../workspace/disk.ts";
import type { Edit, OpenFile, Plan } from "../../workspace/plan.ts";
import { NekError } from "../command.ts";
import { showPath } from "../output.ts";

export interface Place {
	/** The shell's folder, at which paths start. */
	cwd: string;
	/** The workspace, which no path may leave. */
	root: string;
}

/** An edit, and the call of Pi's own tool that would make it. */
export type Change = Edit &
	({ tool: "write" } | { tool: "edit"; replacements: { oldText: string; newText: string }[] });

export interface Desk extends Place {
	open(paths: string[]): Promise<OpenFile[]>;
	commit(changes: Change[]): Promise<Plan[]>;
}

/** The workspace is the session's folder while the shell is in it, else the shell's repository, else its folder. */
export function placeOf(cwd: string, sessionFolder?: string): Place {
	const own = sessionFolder && realPath(sessionFolder);
	return { cwd, root: own && isInside(own, cwd) ? own : (checkoutOf(cwd) ?? cwd) };
}

export const refusal = (name: string, reason: string): NekError => new NekError(`${showPath(name)} ${reason}`);

/** The real path of a regular file in the workspace, which need not exist. */
export function pathInside(
	{ cwd, root }: Place,
	name: string,
	{ followLink = true, allowAbsolute = false } = {},
): string {
	if (name === "" || name.endsWith("/")) throw new NekError(`"${name}" names no file. Give a file's path.`);
	if ((isAbsolute(name) && !allowAbsolute) || /^(~(\/|$)|file:\/\/)/.test(name))
		throw refusal(name, "is not a relative path. Give it from the current folder.");
	const spelt = resolve(cwd, name);
	let parent = dirname(spelt);
	while (!statOf(parent)) parent = dirname(parent);
	if (statOf(realPath(parent))?.isFile()) throw refusal(name, "lies below a file, not a folder. Check the path.");
	const path = realPath(spelt);
	if (!isInside(root, path)) throw refusal(name, `leaves the workspace. Give a path inside ${showPath(root)}.`);
	if (/(^|\/)\.git(\/|$)/i.test(relative(root, path))) throw refusal(name, "is git's own. Change it with git.");
	if (!followLink && statOf(spelt)?.isSymbolicLink())
		throw refusal(name, "is a symbolic link. Name its target, or use rm or mv on the link.");
	if (!isEditable(path)) throw refusal(name, `is not a regular file of at most ${MAX_FILE_MB} MB. Check the path.`);
	return path;
}

/** The text of a file that is about to change. */
export function textOf(file: OpenFile, name: string): string {
	if (file.text === undefined) throw refusal(name, "does not exist. Look for it with nek find.");
	if (file.text.includes("\0")) throw refusal(name, "is binary. Change it with another program.");
	try {
		if (file.disk) accessSync(file.path, constants.W_OK);
	} catch {
		throw refusal(name, "is read-only. Check its permissions.");
	}
	return file.text;
}

/** Commits, and gives a line for each file whose edit met the user's unsaved text. */
export async function commit(desk: Desk, changes: Change[]): Promise<string> {
	const notes = (await desk.commit(changes)).map(({ file, landing }) => {
		const name = showPath(relative(desk.cwd, file.path));
		if (landing === "buffer and disk")
			return `[${name} has unsaved text in Neovim. The buffer has both; the disk has this change alone.]\n`;
		if (landing !== "buffer only") return "";
		return `[${name}: this change is only in the user's unsaved buffer. Commands see it once they save.]\n`;
	});
	return notes.join("");
}
