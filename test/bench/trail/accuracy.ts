// node test/bench/trail/accuracy.ts <questions.json> <a checkout of its repository>
// How often a right file is among the first five of trail_find_code, and of a keyword search with ripgrep.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";

const [file, checkout] = process.argv.slice(2);
const { questions, labels, repository } = JSON.parse(readFileSync(file, "utf8"));
const root = realpathSync(checkout);
const state = mkdtempSync(join(tmpdir(), "pinion-bench-"));
process.env.XDG_STATE_HOME = state;
const { update } = await import("../../../node/features/trail/map/update.ts");
const { withStore } = await import("../../../node/features/trail/map/store.ts");
const { rank, isAside } = await import("../../../node/features/trail/rank.ts");
const { SOURCE_GLOBS } = await import("../../../node/code/parse.ts");
const { termsOf } = await import("../../../node/code/terms.ts");

/** Source files other than tests, by how many of the question's words they have, and then by matching lines. */
function keywordSearch(question) {
	const files = new Map();
	for (const word of new Set(question.match(/\w+/g).filter((each) => termsOf(each).length > 0))) {
		const args = ["--count", "--ignore-case", ...SOURCE_GLOBS.map((glob) => `--glob=${glob}`), "--", word, "."];
		for (const [, path, count] of spawnSync(rgPath, args, { cwd: root, encoding: "utf8" }).stdout.matchAll(
			/^\.\/(.*):(\d+)$/gm,
		))
			if (!isAside(path)) files.set(path, (files.get(path) ?? 0) + 1e6 + Number(count));
	}
	return [...files].sort((a, b) => b[1] - a[1]).map(([path]) => path);
}

await update(root, {});
const subjects = {
	trail_find_code: (question) => withStore(root, (store) => rank(store, question, 8)).map(({ path }) => path),
	ripgrep: keywordSearch,
};
console.log(`${repository}: ${Object.keys(questions).length} ${labels} questions`);
for (const [name, search] of Object.entries(subjects)) {
	const places = Object.entries(questions).map(([question, right]) => {
		const found = search(question).slice(0, 5);
		const place = found.findIndex((path) => right.includes(path));
		if (place < 0 && name !== "ripgrep") console.log(`  missed: ${question}\n    ${found.join(" ")}`);
		return place;
	});
	const count = (most) => places.filter((place) => place >= 0 && place < most).length;
	console.log(`${name}: first ${count(1)}, in the first five ${count(5)}`);
}
rmSync(state, { recursive: true });
