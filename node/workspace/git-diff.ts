// `git diff` as people mean it, without touching the repository.
import { copyFile, mkdtemp, rm, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { askGit, commitOf, fields, git } from "../core/git.ts";
import { statOf } from "./disk.ts";

const TRUNKS = ["main", "master"];
/** Overrides every setting that would change what a diff lists or how it reads. */
const DIFF = [
	...["core.splitIndex=false", "diff.autoRefreshIndex=true", "diff.suppressBlankEmpty=false"].flatMap((setting) => [
		"-c",
		setting,
	]),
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
export async function baseOf(root: string): Promise<{ base?: string; against: string }> {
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

/** An environment with a copy of the index in `scratch`, to which untracked files may be added. */
async function ownIndex(root: string, scratch: string, withUntracked: boolean): Promise<Record<string, string>> {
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
	if (!withUntracked) return env;
	const untracked = fields(await git(["ls-files", "-z", "--others", "--exclude-standard"], { cwd: root, env }));
	// A folder here is a nested repository.
	const input = untracked.flatMap((name) => (name.endsWith("/") ? [] : `${name}\0`)).join("");
	const add = ["-c", "core.splitIndex=false", "--literal-pathspecs", "add", "--intent-to-add", "--sparse"];
	if (input) await git([...add, "--pathspec-from-file=-", "--pathspec-file-nul"], { cwd: root, env, input });
	return env;
}

/** Lends `use` a way to run diffs. With `untracked`, such files count as added; one over `bigFileBytes` counts as binary. */
export async function withDiff<R>(
	root: string,
	{ untracked, bigFileBytes }: { untracked: boolean; bigFileBytes?: number },
	use: (diff: (...args: string[]) => Promise<Buffer>) => Promise<R>,
): Promise<R> {
	const scratch = await mkdtemp(join(tmpdir(), "pinion-index-"));
	try {
		const env = await ownIndex(root, scratch, untracked);
		const limit = bigFileBytes ? ["-c", `core.bigFileThreshold=${bigFileBytes}`] : [];
		return await use((...args) => git([...limit, ...DIFF, ...args, "--"], { cwd: root, env }));
	} finally {
		await rm(scratch, { recursive: true, force: true });
	}
}
