import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
import { expect, onTestFinished, test, vi } from "vitest";
import { annotate } from "../../../node/features/bash-feedback/annotate.ts";
import { bash, turn } from "../../support/editing.ts";
import { call } from "../../support/model.ts";
import { createSandbox, ROOT } from "../../support/sandbox.ts";
import { world } from "../../support/world.ts";

/** Runs commands with Pi's bash tool in a project, and gives each result as the model gets it. */
function project(files) {
	const box = createSandbox();
	onTestFinished(box.remove);
	for (const [path, content] of Object.entries(files)) box.write(path, content);
	vi.stubEnv("TMPDIR", box.env.TMPDIR);
	onTestFinished(vi.unstubAllEnvs);
	symlinkSync(join(ROOT, "node_modules"), join(box.project, "node_modules"));
	const env = {
		PATH: `${ROOT}/node_modules/.bin:${box.env.PATH}`,
		HOME: process.env.HOME,
		PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1",
	};
	const tool = createBashToolDefinition(box.project, { spawnHook: (spawn) => ({ ...spawn, env }) });
	async function run(command) {
		const result = await tool.execute("id", { command });
		const { content, details } = annotate({ ...result, input: { command } }, box.project) ?? result;
		return { text: content.map(({ text }) => text).join("\n"), notes: content[1]?.text, details };
	}
	return { box, run };
}

test("Vitest's real output", async () => {
	const failing = Array.from({ length: 40 }, (_, n) => `test("case ${n}", () => { throw new Error("No database"); });`);
	const { box, run } = project({
		"package.json": { scripts: { check: "true", lint: "true" } },
		"vitest.config.mjs": "export default { cacheDir: '.cache', test: { globals: true } }",
		"good.test.js": 'test("adds", () => {});',
		"bad.test.js": [...failing, 'test("other", () => { expect(1).toBe(2); });'].join("\n"),
	});
	const [good, none, bad, script, config] = await Promise.all(
		[
			"vitest run good",
			"vitest run good -t absent; vitest run absent",
			"vitest run bad || true",
			"npm run test:unit --no-update-notifier",
			"vitest run --config vite.config.ts",
		].map(run),
	);
	expect(good).toMatchObject({ notes: undefined, details: { tests: [{ runner: "vitest", passed: 1, failed: 0 }] } });
	expect(none.notes).toContain("executed no tests");
	expect(bad.notes).toBe("[The shell exited with 0, but vitest reported failures.]");
	expect(bad.text.match(/^Error: No database/gm)).toHaveLength(1);
	expect(bad.text).toMatch(/39 more failed with the same error.*expected 1 to be 2/s);
	const log = stripVTControlCharacters(box.read(/Full output: (.*)\]/.exec(bad.text)[1]));
	expect(log.match(/^Error: No database/gm)).toHaveLength(40);
	expect(script.notes).toBe("[Scripts in package.json: check, lint.]");
	expect(config.notes).toContain("Config files in this folder: vitest.config.mjs");
});

test("pytest's real output", async () => {
	const { box, run } = project({
		"test_a.py": "def test_good(): pass\ndef test_bad(): assert False\n",
		"sub/test_broken.py": "import absent_module\n",
		".venv/bin/python": "",
	});
	const [good, none, masked, broken] = await Promise.all(
		[
			"pytest test_a.py -k good",
			"pytest -q test_a.py -k absent",
			"pytest test_a.py 2>&1 | tee log",
			"cd sub && pytest",
		].map(run),
	);
	expect(good).toMatchObject({ notes: undefined, details: { tests: [{ runner: "pytest", passed: 1 }] } });
	expect(none.notes).toContain("executed no tests");
	expect(masked.notes).toContain("exited with 0, but pytest reported failures");
	expect(broken.notes).toMatch(new RegExp(`interrupted while collecting.*\\n.*${box.project}/.venv/bin/python`));
	expect((await run("cat log")).notes).toBeUndefined();
});

test.for([false, true])("the hooks are on Pi's bash alone; replaced: %s", async (isReplaced) => {
	const { model, box, start } = await world();
	box.write("package.json", { scripts: { check: "true" } });
	const replace = isReplaced ? "pi.registerTool(createBashToolDefinition(process.cwd()));" : "";
	box.write(
		join(box.agentDir, "extensions/own.ts"),
		`import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
		export default (pi) => { ${replace} pi.on("tool_result", ({ input }) => input.timeout && { content: [{ type: "text", text: String(input.timeout) }] }); };`,
	);
	const waiting = (timeout) => call("bash", { command: "true", timeout });
	const replies = [waiting(999), waiting(1000), bash("npm run absent --no-update-notifier")];
	const [short, long, missing] = await turn(await start("chat"), model, ...replies);
	expect([short, long, missing.includes("Scripts in")]).toEqual(["999", isReplaced ? "1000" : "300", !isReplaced]);
	expect(model.requests[0].messages[0].content).toContain("name the blocker");
});
