import { createHash } from "node:crypto";
import { createReadStream, lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { commitOf, fields, git, gitRoot } from "../../core/git.ts";
import { hashOf } from "../../core/hash.ts";
import { statePath } from "../../core/paths.ts";
import { readState, updateState } from "../../core/state.ts";
import type { Stored } from "./verdict.ts";

export interface Worktree {
	root: string;
	head: string | undefined;
	/** A fingerprint of all that is uncommitted, which staging does not alter. Absent when there is nothing. */
	change: string | undefined;
	/** Whether the index holds a version of some file that is neither the last commit's nor the working tree's. */
	partlyStaged: boolean;
	stored: Stored;
	update(change: (stored: Stored) => void): Promise<void>;
}

async function fingerprint(root: string, head: string | undefined, paths: string[]): Promise<string> {
	const hash = createHash("sha256").update(head ?? "");
	for (const path of paths) {
		const file = join(root, path);
		const stat = lstatSync(file, { throwIfNoEntry: false });
		hash.update(`\0${path}\0${stat?.mode}\0${stat?.isFile() && stat.size}\0`);
		if (stat?.isSymbolicLink()) hash.update(readlinkSync(file));
		else if (stat?.isFile()) for await (const chunk of createReadStream(file)) hash.update(chunk);
		else if (stat) hash.update((await commitOf(file, "HEAD")) ?? "");
	}
	return hash.digest("hex");
}

/** The work tree that holds a folder, as it is now. Nothing, outside git. */
export async function readWorktree(folder: string): Promise<Worktree | undefined> {
	const root = await gitRoot(folder);
	if (!root) return undefined;
	const [status, head] = await Promise.all([
		git(["status", "--porcelain", "-z", "-uall", "--no-renames"], { cwd: root }),
		commitOf(root, "HEAD"),
	]);
	const entries = fields(status);
	const paths = [...new Set(entries.map((entry) => entry.slice(3)))].sort();
	// Outside the project, where no edit or checkout can touch it.
	const file = statePath("reviews", `${hashOf(root)}.json`);
	return {
		root,
		head,
		change: paths.length > 0 ? await fingerprint(root, head, paths) : undefined,
		partlyStaged: entries.some((entry) => /^[^ ?][^ ]/.test(entry)),
		stored: readState(file),
		update: (change) => updateState(file, change),
	};
}
