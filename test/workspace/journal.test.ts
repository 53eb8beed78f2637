import { execSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { noteSave, noteUserCommand } from "../../node/workspace/journal/activity.ts";
import { claimsOf } from "../../node/workspace/journal/claims.ts";
import { Journal } from "../../node/workspace/journal/journal.ts";
import { Project } from "../../node/workspace/journal/project.ts";
import { prune } from "../../node/workspace/journal/prune.ts";
import { trailsOf } from "../../node/workspace/journal/trail.ts";
import { pending, revert } from "../../node/workspace/pending.ts";
import { Stale, Workspace } from "../../node/workspace/workspace.ts";
import { numbered } from "../support/editing.ts";
import { createSandbox } from "../support/sandbox.ts";

const AGENT = { kind: "agent", turn: "1" };
const workspace = new Workspace();

function setUp() {
	const box = createSandbox();
	vi.stubEnv("HOME", box.home);
	vi.stubEnv("XDG_STATE_HOME", "");
	onTestFinished(() => {
		vi.unstubAllEnvs();
		return box.remove();
	});
	/** A session as another process would have it, with a project of its own. */
	function session(id, root = box.project) {
		const warnings = [];
		const journal = new Journal(new Project(root), id, { changed() {}, warn: (text) => warnings.push(text) });
		const changes = async () => pending(await trailsOf(journal.records(), journal.project.store), workspace);
		return {
			journal,
			warnings,
			async shell(command, meanwhile = () => {}) {
				await journal.begin("call", { name: "it", command, cwd: root });
				execSync(command, { cwd: root, shell: "bash" });
				await meanwhile();
				await journal.finish("call", AGENT, async () => {});
			},
			async write(name, text) {
				const file = await workspace.openOne(join(root, name));
				await workspace.commit([{ file, text }], journal.recorder(AGENT));
			},
			list: async () =>
				(await changes()).map((c) => `${relative(root, c.path)} ${c.kind}${c.uncertain ? "?" : ""}`).sort(),
			async revertAll() {
				for (const change of await changes()) await revert({ workspace, journal }, change);
			},
		};
	}
	return { box, session };
}

test("a commit of several files is all or nothing", async () => {
	const { box } = setUp();
	const [a, b, blocked] = await workspace.open([
		box.write("a", "a\n"),
		box.write("b", "b\n"),
		join(box.project, "a/x"),
	]);
	const edits = [
		{ file: a, text: "A\n" },
		{ file: b, content: undefined },
	];
	await expect(workspace.commit([...edits, { file: blocked, text: "x" }])).rejects.toThrow();
	expect([box.read("a"), box.read("b")]).toEqual(["a\n", "b\n"]);
	box.write("b", "changed\n");
	await expect(workspace.commit(edits)).rejects.toThrow(Stale);
	expect(box.read("a")).toBe("a\n");
});

test("another session's writes are not ours, and overlapping commands are uncertain", async () => {
	const { box, session } = setUp();
	box.write("shared", numbered(5));
	const [ours, theirs] = [session("ours"), session("theirs")];
	await ours.shell("echo 1 > mine", async () => {
		await theirs.write("exact", "x\n");
		await ours.write("mine", "2\n");
	});
	await ours.write("shared", numbered(6));
	await theirs.write("shared", numbered(6).replace("line 1", "theirs"));
	expect(await ours.list()).toEqual(["mine added", "shared modified"]);
	await ours.revertAll();
	expect(box.read("shared")).toBe(numbered(5).replace("line 1", "theirs"));

	await ours.shell("true", () => theirs.shell("echo 1 > either"));
	expect(await ours.list()).toContain("either added?");
	expect(await theirs.list()).toContain("either added?");

	await ours.shell("true", () => {
		const ended = noteUserCommand(box.project);
		box.write("typed", "1\n");
		ended();
	});
	expect(await ours.list()).toContain("typed added?");
});

test("a command's changes are its own only where its words say so", async () => {
	const { box, session } = setUp();
	const names = ["read", "edited", "gone", "dir/moved", "old/a", "src/[id].ts", "src/b.md", "run.sh", "real", "left"];
	for (const name of names) box.write(name, `${name}\n`);
	symlinkSync("real", join(box.project, "link"));
	const { shell, list } = session("ours");
	const command = `grep -i r read; sed -i.bak s/e/E/ edited; rm edited.bak; rm -r old; mv dir moved; chmod +x *.sh
		(cd src && perl -pi -e s/s/S/ *.ts && cat > "a b" <<'EOF'\necho > ../left\nEOF\n); cp read src; echo x >> link
		for n in 1 2; do echo $n > made$n; done > loop`;
	await shell(command, () => {
		for (const name of ["read", "src/b.md", "src/new", "run.sh", "left"]) box.write(name, "another program\n");
		rmSync(join(box.project, "gone"));
	});
	const [doubted, own] = [true, false].map((flag) => list().then((all) => all.filter((l) => l.endsWith("?") === flag)));
	expect(await own).toEqual([
		"edited modified",
		"loop added",
		"moved/moved renamed",
		"old/a deleted",
		"real modified",
		"src/[id].ts modified",
		"src/a b added",
		"src/read added",
	]);
	expect((await doubted).map((line) => line.split(" ")[0]).join(" ")).toBe(
		"gone left made1 made2 read run.sh src/b.md src/new",
	);

	// What a command would have done after a test that failed, and somebody else did meanwhile.
	const failed = session("failed");
	await failed.shell("sh -c false && rm -r src edited && echo 1 > notes && chmod +x read; true", () =>
		execSync("rm edited; mv src/b.md b.md; echo mine > notes; chmod +x read", { cwd: box.project }),
	);
	expect(await failed.list()).toEqual(["b.md renamed?", "edited deleted?", "notes added?", "read modified?"]);

	// A utility that took long.
	const later = session("later");
	await later.shell("echo 1 > again", () => delay(2100));
	expect(await later.list()).toEqual(["again added?"]);

	// However soon another program writes a file that the command names too.
	for (const wait of ["; sleep 0", " $(sleep 0)"]) {
		const { shell, list } = session(wait);
		await shell(`sed -i.bak s/x/y/ left${wait}; rm left.bak`, () => box.write("left", `${wait}\n`));
		expect(await list()).toEqual(["left modified?"]);
	}
});

test("any line of shell is read without an error, and claims no file that it does not spell", async () => {
	const word = fc.constantFrom(
		..."rm cp mv sed -i git cd tee constructor a b/ '' > >> << | & ; ( ) { } [ \\ $x ` \" \n".split(" "),
	);
	await fc.assert(
		fc.property(fc.array(word, { maxLength: 12 }), (words) => {
			const claims = claimsOf({ name: "it", command: words.join(" "), cwd: "/no/where" });
			for (const effect of ["write", "create", "remove", "mode"]) expect(claims.has(effect, "/no/where/z")).toBe(false);
		}),
		{ seed: 4, numRuns: 1000 },
	);
});

test("what is written just after a command, while its snapshot is being taken, is not the command's", async () => {
	const { box, session } = setUp();
	const { journal, list, revertAll } = session("ours");
	await journal.begin("call", { name: "it", command: "echo agent | tee touched formatted outside", cwd: box.project });
	const [touched, formatted] = ["touched", "formatted"].map((name) => box.write(name, "agent\n"));
	const finished = journal.finish("call", AGENT, async () => {});
	await Promise.resolve();
	// Nothing of the snapshot can happen meanwhile, and the file system's coarse clock passes the end.
	execSync("sleep 0.03; echo other > outside", { cwd: box.project });
	for (const [path, text] of [
		[touched, "agent\n"],
		[formatted, "agent\nuser\n"],
	]) {
		box.write(path, text);
		noteSave(path, Buffer.from("agent\n"), Buffer.from(text), Date.now());
	}
	await finished;
	expect((await list()).filter((line) => line.includes("?"))).toEqual(["outside added?"]);
	await revertAll();
	expect([existsSync(touched), box.read(formatted)]).toEqual([false, "user\n"]);
});

test("a baseline of many files serves the next process, and outlives pruning with recent records", async () => {
	const { box, session } = setUp();
	for (let n = 0; n < 400; n++) box.write(`src/${n}`, numbered(8).replace("line 1", `file ${n}`));
	chmodSync(box.write("secret", "key\n"), 0o600);
	box.write("nested/n", "n\n");
	box.git("init", "-q", "nested");
	const [old, recent] = [session("old"), session("recent")];
	await old.shell("echo only in the old session > note; rm src/9");
	await old.shell("rm note");
	await recent.shell("echo more >> src/1; mv src/2 moved; echo more >> moved; rm secret nested/n; ln -s src link");
	const listed = ["link added", "moved renamed", "nested/n deleted", "secret deleted", "src/1 modified"];
	expect(await recent.list()).toEqual(listed);
	const { store } = old.journal.project;
	const note = old.journal.records().at(-1).changes[0].before;
	for (const { journal } of [old, recent]) journal.project.close();

	await prune(dirname(store.folder));
	const longAgo = new Date(Date.now() - 40 * 24 * 60 * 60 * 1000);
	for (const name of readdirSync(store.folder, { recursive: true })) {
		if (!name.includes("recent")) utimesSync(join(store.folder, name), longAgo, longAgo);
	}
	await prune(dirname(store.folder));
	expect(old.journal.records()).toEqual([]);
	await expect(store.load([note])).rejects.toThrow("has lost");
	await recent.revertAll();
	expect([box.read("src/2"), box.read("nested/n")]).toEqual([numbered(8).replace("line 1", "file 2"), "n\n"]);
	expect(statSync(join(box.project, "secret")).mode & 0o777).toBe(0o600);
	expect(existsSync(join(box.project, "link"))).toBe(false);

	const next = session("next");
	await next.shell("rm src/3");
	await next.revertAll();
	expect(box.read("src/3")).toContain("file 3");
	expect([old, recent, next].flatMap(({ warnings }) => warnings)).toEqual([]);
});

test("a home folder gets no snapshots and says so, while edits are still recorded", async () => {
	const { box, session } = setUp();
	const home = session("home", box.home);
	await home.shell("echo 1 > by-command");
	await home.write("by-edit", "1\n");
	expect(home.warnings).toEqual([expect.stringMatching(/cannot be reviewed or reverted: .*home folder/)]);
	expect(await home.list()).toEqual(["by-edit added"]);
});
