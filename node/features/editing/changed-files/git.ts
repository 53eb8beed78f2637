// The files that differ from the branch's starting point, found without touching the repository.
import { copyFile, mkdtemp, rm, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { askGit, commitOf, fields, git } from "../../../core/git.ts";
import { statOf } from "../../../workspace/disk.ts";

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

const TRUNKS = ["main", "master"];
const KINDS: Record<string, string> = { A: "added", D: "deleted", R: "renamed", T: "type changed" };
/** Overrides every setting that would change what a diff lists or how it reads. */
const DIFF = [
	"-c",
	"diff.autoRefreshIndex=true",
	"diff",
	"-z",
	"--find-renames",
	"--no-relative",
	"--no-color",
	"--no-ext-diff",
	"--no-textconv",
	"--submodule=short",
];

/** The commit to compare with, and its name for people. */
async function baseOf(root: string): Promise<{ base?: string; against: string }> {
	const [head, branch] = await Promise.all([commitOf(root, "HEAD"), askGit(root, "branch", "--show-current")]);
	if (!head)
		return { base: await askGit(root, "hash-object", "-t", "tree", "/dev/null"), against: "an empty repository" };
	const origins = [...TRUNKS, "HEAD"].map((name) => `origin/${name}`);
	for (const trunk of branch && TRUNKS.includes(branch) ? [] : [...origins, ...TRUNKS]) {
		const base = await askGit(root, "merge-base", trunk, "HEAD");
		if (base) return { base, against: trunk };
	}
	return { base: head, against: "HEAD" };
}

/** An environment in which git sees untracked files as added, through a copy of the index in `scratch`. */
async function withUntracked(root: string, scratch: string): Promise<Record<string, string>> {
	const pathOf = async (name: string) => resolve(root, (await askGit(root, "rev-parse", "--git-path", name)) ?? name);
	const [index, objects] = await Promise.all([pathOf("index"), pathOf("objects")]);
	const env = {
		GIT_INDEX_FILE: join(scratch, "index"),
		GIT_OBJECT_DIRECTORY: scratch,
		GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${objects.replace(/["\\]/g, "\\$&")}"`,
	};
	const stat = statOf(index);
	if (stat) {
		await copyFile(index, env.GIT_INDEX_FILE);
		// Git goes by an index's time to tell which files may have changed unnoticed.
		await utimes(env.GIT_INDEX_FILE, stat.atime, stat.mtime);
	}
	const untracked = fields(await git(["ls-files", "-z", "--others", "--exclude-standard"], { cwd: root, env }));
	// A folder here is a nested repository.
	const input = untracked.flatMap((name) => (name.endsWith("/") ? [] : `${name}\0`)).join("");
	const add = ["-c", "core.splitIndex=false", "--literal-pathspecs", "add", "--intent-to-add", "--sparse"];
	if (input) await git([...add, "--pathspec-from-file=-", "--pathspec-file-nul"], { cwd: root, env, input });
	return env;
}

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
	const scratch = await mkdtemp(join(tmpdir(), "pinion-index-"));
	try {
		const [{ base = "HEAD", against }, env] = await Promise.all([baseOf(root), withUntracked(root, scratch)]);
		const diff = (...args: string[]) =>
			git(["-c", "core.splitIndex=false", ...DIFF, ...args, base, "--"], { cwd: root, env });
		const [names, patch] = await Promise.all([diff("--name-status"), diff("--unified=0", "--diff-filter=MR")]);
		const files = parseNames(root, fields(names));
		// The patch has a section for each modified or renamed file, in the same order.
		const sections = patch.toString("latin1").split("\ndiff --git ");
		for (const [index, file] of files.filter(({ kind }) => kind === "modified" || kind === "renamed").entries()) {
			const [, line = "1", length] = sections[index]?.match(/\n@@ -\S+ \+(\d+)(?:,(\d+))?/) ?? [];
			// Removed lines are given as the line before them.
			file.lnum = Number(line) + (length === "0" ? 1 : 0);
		}
		return { against, files };
	} finally {
		await rm(scratch, { recursive: true, force: true });
	}
}
