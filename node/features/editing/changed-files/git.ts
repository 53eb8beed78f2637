// The files that differ from the branch's starting point, found without touching the repository.
import { join } from "node:path";
import { fields } from "../../../core/git.ts";
import { baseOf, withDiff } from "../../../workspace/git-diff.ts";

export interface ChangedFile {
	path: string;
	kind: string;
	/** Where a renamed file was. */
	from?: string;
	/** Its first changed line, from 1. */
	lnum: number;
}

export interface Comparison {
	against: string;
	files: ChangedFile[];
}

const KINDS: Record<string, string> = { A: "added", D: "deleted", R: "renamed", T: "type changed" };

function parseNames(root: string, names: string[]): ChangedFile[] {
	const files: ChangedFile[] = [];
	for (let at = 0; at < names.length; ) {
		const status = names[at++]?.[0] ?? "";
		const from = status === "R" ? join(root, names[at++] ?? "") : undefined;
		files.push({ path: join(root, names[at++] ?? ""), kind: KINDS[status] ?? "modified", from, lnum: 1 });
	}
	return files;
}

export async function changedInGit(root: string): Promise<Comparison> {
	const { base = "HEAD", against } = await baseOf(root);
	const [names, patch] = await withDiff(root, { untracked: true }, (diff) =>
		Promise.all([diff("--name-status", base), diff("--unified=0", "--diff-filter=MR", base)]),
	);
	const files = parseNames(root, fields(names));
	// The patch has a section for each modified or renamed file, in the same order.
	const sections = patch.toString("latin1").split("\ndiff --git ");
	for (const [index, file] of files.filter(({ kind }) => kind === "modified" || kind === "renamed").entries()) {
		const [, line = "1", length] = sections[index]?.match(/\n@@ -\S+ \+(\d+)(?:,(\d+))?/) ?? [];
		// Removed lines are given as the line before them.
		file.lnum = Number(line) + (length === "0" ? 1 : 0);
	}
	return { against, files };
}
