import { execFileSync } from "node:child_process";
import { copyFileSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createSandbox, ROOT } from "../support/sandbox.ts";

test("a bundle runs as its source is now, whatever has happened to its cache", () => {
	const box = createSandbox();
	onTestFinished(() => box.remove());
	copyFileSync(join(ROOT, "dist/warm-load.cjs"), join(box.project, "warm-load.cjs"));
	const cache = join(box.base, "cache");
	const script = 'process.stdout.write(require("./warm-load.cjs").warmLoad("a.cjs").word())';
	const run = (env = { NODE_COMPILE_CACHE: cache }) =>
		execFileSync(process.execPath, ["-e", script], { cwd: box.project, env, encoding: "utf8" });
	box.write("a.cjs", 'exports.word = () => "one";');
	expect([run(), run(), run({})]).toEqual(["one", "one", "one"]);
	// V8 itself compares only the length.
	box.write("a.cjs", 'exports.word = () => "two";');
	expect(run()).toBe("two");
	const [stored] = globSync(`${cache}/*/pinion-*`);
	writeFileSync(stored, readFileSync(stored, "latin1").replace("two", "bad"), "latin1");
	expect(run()).toBe("two");
	expect(readFileSync(stored, "latin1")).toContain("two");
});

test("the host and Pi's own UI, which run different parts of one bundle, each have a cache", () => {
	const box = createSandbox();
	onTestFinished(() => box.remove());
	for (const file of ["dist/warm-load.cjs", "rplugin/node/pinion.cjs"]) box.write(file, readFileSync(join(ROOT, file)));
	box.write("dist/host.cjs", "");
	const cache = join(box.base, "cache");
	for (const mode of ["terminal", "serve", "serve"])
		execFileSync(process.execPath, ["rplugin/node/pinion.cjs", mode], {
			cwd: box.project,
			env: { NODE_COMPILE_CACHE: cache },
		});
	expect(globSync(`${cache}/*/pinion-*`)).toHaveLength(2);
});
