// `git diff` as people mean it, without touching the repository.
import { copyFile, mkdtemp, rm, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { askGit, commitOf, git } from "../core/git.ts";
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

/** What a repository with no commits is compared with. */
export const emptyTree = (root: string): Promise<string | undefined> =>
	askGit(root, "hash-object", "-t", "tree", "/dev/null");

/** The commit to compare with, and its name for people. */
export async function baseOf(root: string): Promise<{ base?: string; against: string }> {
	const [head, branch] = await Promise.all([commitOf(root, "HEAD"), askGit(root, "branch", "--show-current")]);
	if (!head) return { base: await emptyTree(root), against: "an empty repository" };
	const origins = [...TRUNKS, "HEAD"].map((name) => `origin/${name}`);
	for (const trunk of branch && TRUNKS.includes(branch) ? [] : [...origins, ...TRUNKS]) {
		const base = await askGit(root, "merge-base", trunk, "HEAD");
		if (base) return { base, against: trunk };
	}
	return { base: head, against: "HEAD" };
}

/** An environment with a copy of the index in `scratch`, which git may change. */
async function ownIndex(root: string, scratch: string): Promise<Record<string, string>> {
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
	return env;
}

async function addUntracked(cwd: string, env: Record<string, string>, most = Infinity): Promise<void> {
	// Git reads its own quoting back, which keeps a name that is not UTF-8 whole.
	const listed = await git(["-c", "core.quotePath=true", "ls-files", "--others", "--exclude-standard"], { cwd, env });
	// A folder here is a nested repository.
	const names = listed
		.toString()
		.split("\n")
		.filter((name) => name && !/\/"?$/.test(name));
	if (names.length > most) throw new Error(`There are over ${most} untracked files. Have git ignore some.`);
	const add = ["-c", "core.splitIndex=false", "--literal-pathspecs", "add", "--intent-to-add", "--sparse"];
	if (names.length > 0) await git([...add, "--pathspec-from-file=-"], { cwd, env, input: names.join("\n") });
}

interface DiffOptions {
	/** Whether such files count as added. */
	untracked: boolean;
	mostUntracked?: number;
	/** A larger file counts as binary. */
	bigFileBytes?: number;
	mostMegabytes?: number;
}

/** Lends `use` a way to run diffs. */
export async function withDiff<R>(
	root: string,
	{ untracked, mostUntracked, bigFileBytes, mostMegabytes }: DiffOptions,
	use: (diff: (...args: string[]) => Promise<Buffer>) => Promise<R>,
): Promise<R> {
	const scratch = await mkdtemp(join(tmpdir(), "pinion-index-"));
	try {
		const env = await ownIndex(root, scratch);
		if (untracked) await addUntracked(root, env, mostUntracked);
		const limit = bigFileBytes ? ["-c", `core.bigFileThreshold=${bigFileBytes}`] : [];
		return await use((...args) => git([...limit, ...DIFF, ...args, "--"], { cwd: root, env, mostMegabytes }));
	} finally {
		await rm(scratch, { recursive: true, force: true });
	}
}
