import { watch } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { median, now, visible } from "../measure.ts";
import { storeTasks } from "../samples.ts";
import { warm } from "../subjects.ts";

const WORDS = ["parser", "render", "socket", "buffer", "window", "session", "journal"];
const QUERY = "sess12";

/** An extension's choice of so many rows, which the native chat shows as a list with a search. */
const extension = (rows) => `export default (pi) => {
	const words = ${JSON.stringify(WORDS)};
	const labels = Array.from({ length: ${rows} }, (_, n) => "src/" + words[n % 7] + "/" + words[n % 5] + "-" + n + ".ts");
	pi.registerCommand("rows", { handler: (_args, ctx) => ctx.ui.select("Rows", labels) });
};`;

/** From a key to the last screen that it causes. */
async function press(nvim, key) {
	let last = Number.NaN;
	nvim.screen.onFlush = () => {
		last = now();
	};
	const start = now();
	await nvim.keys(key);
	await delay(500);
	return last - start;
}

const overlay = (rows) => async (rig, subject) => {
	rig.box.write(`${rig.box.agentDir}/extensions/rows.ts`, extension(rows));
	const nvim = await warm(rig, subject);
	await nvim.keys("<Esc>:Pi rows");
	await delay(1000);
	const start = now();
	await nvim.keys("<CR>");
	const open = (await visible(nvim, `of ${rows}`)) - start;
	await delay(1000);
	const move = await press(nvim, "<Down>");
	const keys = [];
	for (const key of QUERY) keys.push(await press(nvim, key));
	return {
		"ms to open": open,
		"ms to move": move,
		"ms, last letter": keys.at(-1),
		"ms, slowest letter": Math.max(...keys),
	};
};

/** A list whose rows change: completing a task saves all of them, and draws the list and the panel again. */
const updating = (rows) => async (rig, subject) => {
	storeTasks(rig.box, rows);
	const nvim = await warm(rig, subject);
	await nvim.keys("<Esc>:Pi tasks<CR>");
	await visible(nvim, "View all tasks");
	await delay(500);
	const opening = now();
	await nvim.keys("<CR>");
	const open = (await visible(nvim, "c complete")) - opening;
	const [updates, saves] = [[], []];
	for (let done = 1; done <= 5; done++) {
		await press(nvim, "j");
		let saved = Number.NaN;
		const watcher = watch(rig.box.base, (_event, name) => {
			if (name === "tasks.json") saved = now();
		});
		const start = now();
		await nvim.keys("c");
		const shown = await visible(nvim, `${done}/${rows} done`);
		watcher.close();
		saves.push(saved - start);
		updates.push(shown - saved);
		await delay(300);
	}
	return { "ms to open": open, "ms to save a change": median(saves), "ms to then update": median(updates) };
};

export const views = [
	...[5000, 50_000].map((rows) => ({
		rows: [9],
		title: `an overlay of ${rows.toLocaleString("en")} rows`,
		subjects: ["pinion"],
		measure: overlay(rows),
	})),
	{ rows: [9], title: "a list of 5,000 tasks", subjects: ["pinion"], measure: updating(5000) },
];
