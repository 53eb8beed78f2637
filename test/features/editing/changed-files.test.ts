import { renameSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { changedInGit } from "../../../node/features/editing/changed-files/git.ts";
import { commitAll, numbered } from "../../support/editing.ts";
import { createSandbox } from "../../support/sandbox.ts";

test("each changed file has its kind and first changed line, against the branch's start", async () => {
	const box = createSandbox();
	onTestFinished(box.remove);
	const odd = 'ü "*\n.txt';
	for (const name of ["committed", odd, "touched"]) box.write(name, numbered(5));
	box.write("old", numbered(20));
	box.write("gone", "gone\n");
	box.write("binary", "\0a");
	commitAll(box);
	box.git("checkout", "-qb", "topic");
	box.write("committed", numbered(5).replace("line 2\n", ""));
	box.git("commit", "-qam", "work");
	box.write(odd, numbered(5).replace("line 4", "diff --git four"));
	box.write("touched", numbered(5));
	box.write("binary", "\0b");
	box.write("dir/:(new)", "new\n");
	box.git("init", "-q", "nested");
	rmSync(join(box.project, "gone"));
	renameSync(join(box.project, "old"), join(box.project, "new"));
	box.write("new", numbered(21));
	const repository = () => [box.read(".git/index", "hex"), box.git("count-objects")];
	const before = repository();

	const list = async () => {
		const { against, files } = await changedInGit(box.project);
		return [against, ...files.map(({ path, lnum, kind }) => `${relative(box.project, path)}:${lnum} ${kind}`)];
	};
	const uncommitted = ["dir/:(new):1 added", "gone:1 deleted", "new:21 renamed", `${odd}:4 modified`];
	expect(await list()).toEqual(["main", "binary:1 modified", "committed:2 modified", ...uncommitted]);
	expect(repository()).toEqual(before);
	box.git("update-ref", "refs/remotes/origin/main", "HEAD");
	expect(await list()).toEqual(["origin/main", "binary:1 modified", ...uncommitted]);
	box.git("branch", "-M", "main");
	expect((await list())[0]).toBe("HEAD");
});
