import * as fs from "node:fs";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { findFiles } from "../../../node/code/search.ts";
import { CodeMap } from "../../../node/features/trail/map/code-map.ts";
import { Indexer } from "../../../node/features/trail/map/indexer.ts";
import { listSources } from "../../../node/features/trail/map/sources.ts";
import { indexPath } from "../../../node/features/trail/map/store.ts";
import { Watcher } from "../../../node/features/trail/map/watcher.ts";
import { indexed, SHOP } from "./project.ts";

vi.mock("node:fs", async (original) => {
	const real = await original();
	return { ...real, watch: vi.fn(real.watch), readFileSync: vi.fn(real.readFileSync) };
});

async function watched(files, mostFolders) {
	const project = await indexed(files);
	project.git("init");
	const watcher = new Watcher(project.root, () => {}, mostFolders);
	onTestFinished(() => watcher.close());
	expect(await watcher.changes()).toBeUndefined();
	const at = (path) => `${project.root}/${path}`;
	/** What the indexer would be told to look at, with a minus before the paths that it is to clear. */
	const changed = async () =>
		(await watcher.changes())
			?.entries()
			.map(([path, isSource]) => (isSource ? path : `-${path}`))
			.toArray()
			.sort();
	return { ...project, watcher, at, changed };
}

test("names only the files that changed, right after the change, and watches no ignored folder", async () => {
	const ignored = { ".gitignore": "out\n/src/billing/made\n*.gen.ts\n", "out/a/b.js": "", "node_modules/c/d.js": "" };
	const { watcher, changed, write, at, git } = await watched({ ...SHOP, ...ignored });
	expect([watcher.size, await changed()]).toEqual([3, []]);

	for (const path of ["src/mail.ts", "README.md", "out/e.js", "src/f.gen.ts", "src/billing/made/g.ts"])
		write(path, "1");
	fs.mkdirSync(at("empty/inner"), { recursive: true });
	fs.symlinkSync(".", at("src/loop"));
	expect([await changed(), watcher.size]).toEqual([
		["-README.md", "-empty", "-src/billing/made", "-src/f.gen.ts", "-src/loop", "src/mail.ts"],
		5,
	]);
	write("empty/inner/new.py", "");
	fs.renameSync(at("src/billing"), at("bills"));
	const sources = async () => (await changed()).filter((path) => !path.startsWith("-"));
	expect(await sources()).toEqual(["bills/invoice.ts", "bills/made/g.ts", "empty/inner/new.py"]);
	write("bills/.ignore", "made");
	fs.rmSync(at("empty"), { recursive: true });
	expect(await sources()).toEqual(["bills/.ignore", "bills/invoice.ts"]);

	git("add", ".");
	git("commit", "-m", "First");
	git("switch", "-c", "other");
	write("src/money.ts", "");
	git("commit", "-am", "Second");
	await changed();
	git("switch", "-");
	expect(await changed()).toEqual(["src/money.ts"]);
	write(".git/info/exclude", "bills");
	expect([await changed(), watcher.size]).toEqual([undefined, 2]);
});

test.runIf(process.platform === "linux")(
	"asks for a scan after a flood, and past its or the system's limit",
	async () => {
		const { watcher, changed, write, at } = await watched(SHOP, 4);
		// More than the kernel's queue holds, so that the last write is dropped.
		for (let n = 0; n < 17_000; n++) fs.utimesSync(at(n % 2 ? "README.md" : "src/money.ts"), n, n);
		write("lost/a.ts", "");
		expect(await changed()).toBeUndefined();
		write("lost/a.ts", "1");
		expect(await changed()).toEqual(["lost/a.ts"]);
		write("fifth/a.ts", "");
		expect([await changed(), await changed(), watcher.size]).toEqual([undefined, undefined, 0]);

		const other = await watched(SHOP);
		fs.watch.mockImplementationOnce(() => {
			throw Object.assign(new Error("No watch is left"), { code: "ENOSPC" });
		});
		other.write("new/a.ts", "");
		expect([await other.changed(), other.watcher.size]).toEqual([undefined, 0]);

		// Most of the user's watches are left to other programs.
		const { readFileSync } = await vi.importActual("node:fs");
		fs.readFileSync.mockImplementation((path, ...rest) =>
			String(path).endsWith("max_user_watches") ? "16\n" : readFileSync(path, ...rest),
		);
		onTestFinished(() => fs.readFileSync.mockReset());
		expect((await watched(SHOP)).watcher.size).toBe(0);
	},
);

test("a rule for one folder holds for that one alone, however many change at once", async () => {
	const { root, watcher, changed, write } = await watched({
		".gitignore": "/a/out\n/b/made.ts\n",
		...Object.fromEntries(["a/out/f.ts", "b/out/f.ts", "b/out/in/f.ts"].map((path) => [path, ""])),
	});
	expect(watcher.size).toBe(5);
	for (const path of ["a/made.ts", "b/made.ts", "a/out/g.ts", "b/out/g.ts"]) write(path, "");
	expect(await changed()).toEqual(["-b/made.ts", "a/made.ts", "b/out/g.ts"]);
	const { found } = await findFiles({ cwd: root, roots: ["a", "b", "a/out/f.ts"], globs: [] });
	expect(found).toEqual(["a/made.ts", "a/out/f.ts", "b/out/f.ts", "b/out/g.ts", "b/out/in/f.ts"]);
});

test("a map reads a save unasked, and makes good what another Pi left", async () => {
	const { root, write, sync, read } = await indexed(SHOP);
	const run = vi.spyOn(Indexer.prototype, "run").mockImplementation(sync);
	const map = new CodeMap(root, undefined);
	onTestFinished(() => map.close());
	const paths = () => read((store) => store.paths().length);
	await map.sync();
	write("src/new.ts", "");
	await expect.poll(paths).toBe(4);

	// The other Pi meets a file that is gone again before this one looks.
	write("brief/f.ts", "");
	read((store) => store.save([{ path: "brief/f.ts", stamp: "0 0" }]));
	fs.rmSync(`${root}/brief`, { recursive: true });
	await map.sync();
	expect(read((store) => store.stamps().size)).toBe(4);
	// It is killed as it builds the map anew.
	fs.rmSync(indexPath(root));
	expect(paths()).toBe(0);
	await map.sync();
	expect(paths()).toBe(4);

	run.mockClear();
	write("README.md", "No code");
	await map.sync();
	expect(run).not.toHaveBeenCalled();

	fs.rmSync(root, { recursive: true });
	await expect(map.sync()).rejects.toThrow("is gone");
	write("back.ts", "");
	await map.sync();
	expect([paths(), map.watchedFolders]).toEqual([1, 1]);
});

test("after any changes, the map has what a scan would find", async () => {
	const { watcher, root, at, write, sync, read } = await watched(SHOP);
	const folder = fc.constantFrom("a", "a/b", "a/b/a", "c d", "-e", "f.ts");
	const path = fc.oneof(
		folder,
		folder.map((name) => `${name}/f.ts`),
	);
	const rules = fc.constantFrom("", "a", "/a/b", "b/", "*.ts", "*\n!f.ts");
	const step = fc.oneof(
		fc.tuple(fc.constant(write), path, fc.stringMatching(/^\w{1,9}$/)),
		fc.tuple(fc.constant(write), fc.constantFrom(".gitignore", "a/.gitignore"), rules),
		fc.tuple(fc.constantFrom(fs.mkdirSync, fs.rmSync), path.map(at), fc.constant({ recursive: true })),
		fc.tuple(fc.constant(fs.renameSync), path.map(at), path.map(at)),
	);
	for (const steps of await fc.sample(fc.array(step, { minLength: 2, maxLength: 6 }), { seed: 1, numRuns: 25 })) {
		// Some steps cannot be taken, such as to move what is not there.
		await Promise.allSettled(steps.map(async ([act, ...args]) => act(...args)));
		await sync({ changes: (await watcher.changes()) ?? expect.unreachable() });
		expect(read((store) => [...store.stamps().keys()].sort())).toEqual(await listSources(root));
		expect(await sync()).toBe(0);
	}
});
