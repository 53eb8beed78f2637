// npm run bench -- [--rows 2,4] [--runs 5] [--only <subjects>] [--pi-nvim <path>] [--pi-config <path>]
//   [--codecompanion <path> --plenary <path>]
import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { median } from "./measure.ts";
import { openRig } from "./rig.ts";
import { agents } from "./rows/agents.ts";
import { browser } from "./rows/browser.ts";
import { coms } from "./rows/coms.ts";
import { journal } from "./rows/journal.ts";
import { memory } from "./rows/memory.ts";
import { nek } from "./rows/nek.ts";
import { resuming } from "./rows/resuming.ts";
import { soak } from "./rows/soak.ts";
import { starting } from "./rows/starting.ts";
import { streaming } from "./rows/streaming.ts";
import { trail } from "./rows/trail.ts";
import { trees } from "./rows/tree.ts";
import { views } from "./rows/views.ts";
import { subjectsFrom } from "./subjects.ts";

/**
 * A case has the `rows` that it serves, a `title`, the names of its `subjects` with ours first, and
 * `measure(rig, subject)`, which gives each figure by its label.
 */
const CASES = [
	...starting,
	...streaming,
	...resuming,
	...trees,
	...agents,
	...coms,
	...nek,
	...trail,
	...memory,
	...views,
	...journal,
	...browser,
	...soak,
];

const text = { type: "string" };
const { values: options } = parseArgs({
	options: {
		rows: text,
		runs: { ...text, default: "5" },
		only: text,
		"pi-nvim": text,
		"pi-config": text,
		codecompanion: text,
		plenary: text,
	},
});
const subjects = subjectsFrom(options);
const wanted = (list, name) => !list || list.split(",").includes(String(name));

// The Neovim client silences `console`.
const print = (line) => process.stdout.write(`${line}\n`);
const round = (value) => Number(value.toPrecision(3)).toLocaleString("en");

print(`${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
print(`Medians of ${options.runs} runs, with the range. Subjects take turns.`);
// Fills Node's compile cache, as a user's earlier runs have.
for (const name of ["pinion", "plain Pi with pinion"]) {
	const rig = await openRig();
	await starting.at(-1).measure(rig, subjects[name]).finally(rig.close);
}
for (const { rows, title, subjects: names, measure } of CASES) {
	if (!rows.some((row) => wanted(options.rows, row))) continue;
	const present = names.filter((name) => subjects[name] && wanted(options.only, name));
	const results = new Map(present.map((name) => [name, []]));
	for (let run = 0; run < Number(options.runs); run++) {
		for (const name of present) {
			const rig = await openRig(subjects[name].settings);
			results.get(name).push(await measure(rig, subjects[name]).finally(rig.close));
		}
	}
	print(`\nRow ${rows.join(", ")}: ${title}`);
	const [ours] = results.values();
	for (const label of Object.keys(ours?.[0] ?? {})) {
		for (const [name, runs] of results) {
			const values = runs.map((figures) => figures[label]);
			const ratio =
				runs === ours ? "" : `ours is ${(median(ours.map((figures) => figures[label])) / median(values)).toFixed(2)}x`;
			const range = `(${round(Math.min(...values))} to ${round(Math.max(...values))})`;
			print(
				`  ${label.padEnd(20)} ${name.padEnd(20)} ${round(median(values)).padStart(8)} ${range.padEnd(20)} ${ratio}`,
			);
		}
	}
}
