// What pidiff compares. The browser only ever names a worktree, commit or turn from a list made here.
import { relative } from "node:path";
import { parsePatch, type StructuredPatch, structuredPatch } from "diff";
import { askGit, commitOf, fields, git, gitRoot } from "../../../core/git.ts";
import { sameContent } from "../../../workspace/disk.ts";
import { baseOf, withDiff } from "../../../workspace/git-diff.ts";
import { Store } from "../../../workspace/journal/store.ts";
import { textOf, trailsOf } from "../../../workspace/journal/trail.ts";
import type { Diff, FileDiff, Places } from "../wire.ts";
import type { Session } from "./hub.ts";

const MOST = { commits: 100, files: 5000, fileBytes: 2 ** 20, patchMegabytes: 50 };
/** Of a diff with more files than `from`, the browser first asks for a few, which it can show at once. */
const OPENING = { from: 50, files: 10 };
const UNSHOWN = "It is binary, or over 1 MB.";

async function worktreesOf(cwd: string): Promise<string[]> {
	const listed = await git(["worktree", "list", "--porcelain", "-z"], { cwd }).then(fields, () => []);
	return listed.flatMap((line) => /^worktree (.*)/s.exec(line)?.[1] ?? []);
}

export async function rootOf({ cwd }: Session, wanted: unknown): Promise<string> {
	const own = (await gitRoot(cwd)) ?? cwd;
	if (!wanted || wanted === own) return own;
	const other = (await worktreesOf(cwd)).find((path) => path === wanted);
	if (!other) throw new Error("That is not a worktree of this session's repository.");
	return other;
}

export async function placesOf(root: string, _params: unknown, session: Session): Promise<Places> {
	const [worktrees, log, { turns }] = await Promise.all([
		worktreesOf(root),
		askGit(root, "log", "--no-show-signature", `-${MOST.commits}`, "--format=%H %h %s"),
		session.ask("turns", {}),
	]);
	const commits = (log ? log.split("\n") : []).map((line) => ({
		id: line.slice(0, line.indexOf(" ")),
		label: line.slice(line.indexOf(" ") + 1),
	}));
	return { root, worktrees, commits, turns: turns.map(({ id, label }) => ({ id, label })) };
}

function fileDiff(head: Pick<FileDiff, "path" | "from" | "kind" | "note">, hunks: StructuredPatch["hunks"]): FileDiff {
	const count = (sign: string) =>
		hunks.reduce((total, { lines }) => total + lines.filter((line) => line.startsWith(sign)).length, 0);
	return { ...head, added: count("+"), removed: count("-"), hunks };
}

function fromGit({
	oldFileName = "",
	newFileName = "",
	isCreate,
	isDelete,
	isRename,
	isBinary,
	oldMode,
	newMode,
	hunks,
}: StructuredPatch): FileDiff {
	const [old, path] = [oldFileName.slice(2), (isDelete ? oldFileName : newFileName).slice(2)];
	const kind = isCreate ? "added" : isDelete ? "deleted" : isRename ? "renamed" : "modified";
	const note = isBinary
		? UNSHOWN
		: oldMode && newMode && oldMode !== newMode
			? `Its mode changed from ${oldMode} to ${newMode}.`
			: undefined;
	return fileDiff({ path, from: isRename ? old : undefined, kind, note }, hunks);
}

async function ofTurn(session: Session, id: string | undefined): Promise<Diff> {
	const { store, root, turns } = await session.ask("turns", {});
	const turn = id ? turns.find((each) => each.id === id) : turns[0];
	if (!turn) throw new Error("The agent has changed no files in this session.");
	const trails = (await trailsOf(turn.records, new Store(store))).filter(
		(trail) => trail.path !== trail.origin || !sameContent(trail.without, trail.actual),
	);
	const files = trails.map(({ path, origin, without, actual, uncertain }) => {
		const [old, now] = [without, actual].map((content) =>
			(content?.bytes.length ?? 0) > MOST.fileBytes ? undefined : textOf(content),
		);
		const hunks =
			old && now && structuredPatch("", "", old.text, now.text, "", "", { context: 3, timeout: 1000 })?.hunks;
		const kind = !without ? "added" : !actual ? "deleted" : path === origin ? "modified" : "renamed";
		return fileDiff(
			{
				path: relative(root, path),
				from: path === origin ? undefined : relative(root, origin),
				kind,
				note: hunks ? uncertain : UNSHOWN,
			},
			hunks ?? [],
		);
	});
	return { against: "the files before that turn", files };
}

async function rangeOf(
	root: string,
	{ mode, from = "", to = "" }: Comparison,
): Promise<{ against: string; range: string[] }> {
	if (mode === "staged") return { against: "HEAD", range: ["--cached"] };
	// During a merge, git would give conflicts in a format of their own.
	if (mode === "unstaged") return { against: "the index", range: ["--ours"] };
	if (mode === "commits") {
		const range = await Promise.all(
			[from, to].map(async (id) => (/^[\da-f]{40,64}$/.test(id) && (await commitOf(root, id))) || ""),
		);
		if (range.includes("")) throw new Error("Choose two commits of this repository.");
		return { against: from.slice(0, 7), range };
	}
	const { base = "HEAD", against } = await baseOf(root);
	return { against, range: mode === "branch" ? [base, (await commitOf(root, "HEAD")) ?? base] : [base] };
}

interface Comparison {
	mode?: "all" | "branch" | "staged" | "unstaged" | "commits" | "turn";
	from?: string;
	to?: string;
	turn?: string;
	/** Whether the first few of many files will do. */
	opening?: boolean;
}

/** Each change's path, or both of them for a rename, from `--name-status`. */
function pathsOf(listed: Buffer): string[][] {
	return [...listed.toString().matchAll(/[RC]\d*\0([^\0]+)\0([^\0]+)\0|[^\0]+\0([^\0]+)\0/g)].map(([, ...paths]) =>
		paths.filter(Boolean),
	);
}

export async function diffOf(root: string, comparison: Comparison, session: Session): Promise<Diff> {
	const { mode = "all" } = comparison;
	if (mode === "turn") return ofTurn(session, comparison.turn);
	// Starting git is most of what a small question costs, so this runs beside `withDiff`'s own.
	const ranging = rangeOf(root, comparison);
	ranging.catch(() => "It is awaited below.");
	const untracked = mode === "all" || mode === "unstaged";
	const options = {
		untracked,
		mostUntracked: MOST.files,
		bigFileBytes: MOST.fileBytes,
		mostMegabytes: MOST.patchMegabytes,
	};
	const [patch, conflicts, total] = await withDiff(root, options, async (diff) => {
		const { range } = await ranging;
		// Names are cheap, so too many are refused before any lines are compared.
		const changes = pathsOf(await diff("--name-status", ...range));
		if (changes.length > MOST.files) throw new Error(`That is over the limit of ${MOST.files} files. Compare less.`);
		const patchOf = (...paths: string[]) =>
			diff("--unified=3", "--src-prefix=a/", "--dst-prefix=b/", ...range, ...paths);
		if (comparison.opening && changes.length > OPENING.from) {
			const first = changes.slice(0, OPENING.files).flat();
			return [await patchOf("--", ...first.map((path) => `:(literal)${path}`)), [], changes.length] as const;
		}
		return Promise.all([
			patchOf(),
			mode === "branch" || mode === "commits" ? [] : diff("--cached", "--name-only", "--diff-filter=U").then(fields),
			undefined,
		]);
	}).catch(async (error) => {
		throw (await gitRoot(root))
			? error
			: new Error("This folder is not in a git repository. An agent turn can still be shown.");
	});
	const files = parsePatch(patch.toString())
		.filter(({ isGit }) => isGit)
		.map(fromGit);
	// A conflict may have no lines to show: one side deleted the file, say.
	for (const path of conflicts) {
		const shown = files.find((file) => file.path === path);
		if (shown) shown.kind = "in conflict";
		else files.push(fileDiff({ path, kind: "in conflict" }, []));
	}
	return { against: (await ranging).against, files, total };
}
