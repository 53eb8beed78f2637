// node test/bench/memory/recall.ts <queries.json>
// How often memory_search has the entry that a paraphrase means among its first five.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { call, startModel } from "../../support/model.ts";
import { createSandbox, embeddingEnv, PI_CLI, ROOT } from "../../support/sandbox.ts";
import { filler } from "./entries.ts";

const { cases } = JSON.parse(readFileSync(process.argv[2], "utf8"));

for (const [name, more] of Object.entries({ BM25: {}, hybrid: embeddingEnv })) {
	const model = await startModel();
	const box = createSandbox(model.url);
	box.write(".pi/memory/topics/completions.md", filler(1000 - cases.length));
	box.write(".pi/memory/topics/lessons.md", cases.map(({ entry }) => `- [lesson] ${entry}\n`).join(""));
	model.script(
		call("tool_search", { query: "memory_search" }),
		...cases.map(({ query }) => call("memory_search", { query })),
	);
	const run = promisify(execFile)(process.execPath, [PI_CLI, "-e", ROOT, "-p", "go"], {
		cwd: box.project,
		env: { ...box.env, ...more },
	});
	run.child.stdin.end();
	await run;
	const results = model.sent("tool").slice(1);
	const hits = cases.filter(({ entry }, index) => results[index].split("\n", 5).join().includes(entry));
	process.stdout.write(`${name}: ${hits.length} of ${cases.length}, among 1,000 entries\n`);
	model.close();
	await box.remove();
}
