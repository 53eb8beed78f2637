// npm run bench -- [--rows 2,4] [--runs 5] [--only <subjects>] [--pi-nvim <path>] [--pi-config <path>]
//   [--codecompanion <path> --plenary <path>] [--aider <virtualenv>]
import { cpus, totalmem } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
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
import { wide } from "./rows/wide.ts";
import { subjectsFrom } from "./subjects.ts";

/**
 * A case has the `rows` that it serves, a `title`, the names of its `subjects` with ours first, and
 * `measure(rig, subject)`, which gives each figure by its label. A long one may cap its `runs`, and ask for `minutes`.
 * `ratios(figure)` gives further ratios by their labels, where `figure(label, subject)` is a median.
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
	...wide,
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
		aider: text,
	},
});
const subjects = subjectsFrom(options);
const wanted = (list, name) => !list || list.split(",").includes(String(name));

// The Neovim client silences `console`.
const print = (line) => process.stdout.write(`${line}\n`);
const round = (value) => Number(value.toPrecision(3)).toLocaleString("en");

/** One measurement. A subject that fails or hangs costs only its own figure. */
async function measureOnce({ measure, minutes = 5 }, name) {
	const rig = await openRig(subjects[name].settings);
	const late = delay(minutes * 60_000, undefined, { ref: false }).then(() => Promise.reject(new Error("Timed out")));
	try {
		return await Promise.race([measure(rig, subjects[name]), late]);
	} catch (error) {
		print(`${name} failed: ${error.message.split("\n")[0]}`);
		process.exitCode = 1;
		return {};
	} finally {
		await rig.close();
	}
}

/** A line for each figure of each subject. `results` has each subject's runs, ours first. */
function report(results, ratios) {
	const [ours = []] = results.values();
	const valuesOf = (runs, label) => runs.flatMap((figures) => figures[label] ?? []);
	const labels = [...new Set(ours.flatMap(Object.keys))];
	const width = Math.max(20, ...labels.map((label) => label.length));
	for (const label of labels) {
		for (const [name, runs] of results) {
			const values = valuesOf(runs, label);
			if (values.length === 0) continue;
			const share = median(valuesOf(ours, label)) / median(values);
			const ratio = runs === ours || !Number.isFinite(share) ? "" : `ours is ${share.toFixed(2)}x`;
			const range = `(${round(Math.min(...values))} to ${round(Math.max(...values))})`;
			const count = values.length < runs.length ? `, from ${values.length} runs` : "";
			const figure = round(median(values)).padStart(8);
			print(`  ${label.padEnd(width)} ${name.padEnd(22)} ${figure} ${range.padEnd(20)} ${ratio}${count}`);
		}
	}
	const further = ratios?.((label, name) => median(valuesOf(results.get(name) ?? [], label))) ?? {};
	for (const [label, ratio] of Object.entries(further)) print(`  ${label}: ${ratio.toFixed(2)}x`);
}

const isPresent = (name) => subjects[name] && wanted(options.only, name);

print(`${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
print(`Medians of ${options.runs} runs, with the range. Subjects take turns.`);
// Fills the caches of compiled code, as a user's earlier runs have.
const firstRequest = starting.at(-1);
for (const name of firstRequest.subjects.filter(isPresent)) await measureOnce(firstRequest, name);
for (const each of CASES.filter(({ rows }) => rows.some((row) => wanted(options.rows, row)))) {
	const runs = Math.min(Number(options.runs), each.runs ?? Infinity);
	print(`\nRow ${each.rows.join(", ")}: ${each.title}${runs < options.runs ? ` (runs: ${runs})` : ""}`);
	const results = new Map(each.subjects.filter(isPresent).map((name) => [name, []]));
	for (let run = 0; run < runs; run++) {
		for (const [name, figures] of results) figures.push(await measureOnce(each, name));
	}
	report(results, each.ratios);
}
process.exit();
