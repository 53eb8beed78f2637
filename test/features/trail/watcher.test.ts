import * as fs from "node:fs";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { listSources } from "../../../node/features/trail/map/sources.ts";
import { Watcher } from "../../../node/features/trail/map/watcher.ts";
import { indexed, SHOP } from "./project.ts";

vi.mock("node:fs", async (original) => {
	const real = await original();
	return { ...real, watch: vi.fn(real.watch) };
});

async function watched(files, mostFolders) {
	const project = await indexed(files);
	project.git("init");
	const watcher = new Watcher(project.root, mostFolders);
	onTestFinished(() => watcher.close());
	expect(await watcher.changes()).toBeUndefined();
	const at = (path) => `${project.root}/${path}`;
	/** The files that the indexer would be told to look at, with a minus before those that have left. */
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
	expect([await changed(), watcher.size]).toEqual([["src/mail.ts"], 5]);
	write("empty/inner/new.py", "");
	fs.renameSync(at("src/billing"), at("bills"));
	expect(await changed()).toEqual([
		"-src/billing/invoice.ts",
		"bills/invoice.ts",
		"bills/made/g.ts",
		"empty/inner/new.py",
	]);
	write("bills/.ignore", "made");
	fs.rmSync(at("empty"), { recursive: true });
	expect(await changed()).toEqual(["-bills/made/g.ts", "-empty/inner/new.py", "bills/.ignore", "bills/invoice.ts"]);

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
	},
);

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
