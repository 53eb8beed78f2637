import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createSandbox, ROOT } from "./sandbox.ts";

/** A scratch project with these files, and `nek(...args)` to run the built program in it with no session. */
export function nekProject(files = {}) {
	const box = createSandbox();
	onTestFinished(box.remove);
	for (const [path, content] of Object.entries(files)) box.write(path, content);
	const nek = (...args) => {
		const options = { cwd: box.project, env: box.env, encoding: "utf8" };
		const { status, stdout, stderr } = spawnSync(join(ROOT, "dist/nek.cjs"), args, options);
		return { status, stdout, stderr, lines: stdout.split("\n").slice(0, -1) };
	};
	return { box, nek };
}
