import { setTimeout as delay } from "node:timers/promises";
import { now, visible } from "../measure.ts";
import { warm } from "../subjects.ts";

const WORDS = ["parser", "render", "socket", "buffer", "window", "session", "journal"];
const QUERY = "sess12";

/** An extension's choice of so many rows, which the native chat shows as a list with a search. */
const extension = (rows) => `export default (pi) => {
	const words = ${JSON.stringify(WORDS)};
	const labels = Array.from({ length: ${rows} }, (_, n) => "src/" + words[n % 7] + "/" + words[n % 5] + "-" + n + ".ts");
	pi.registerCommand("rows", { handler: (_args, ctx) => ctx.ui.select("Rows", labels) });
};`;

const overlay = (rows) => async (rig, subject) => {
	rig.box.write(`${rig.box.agentDir}/extensions/rows.ts`, extension(rows));
	const nvim = await warm(rig, subject);
	/** From a key to the last screen that it causes. */
	async function press(key) {
		let last = Number.NaN;
		nvim.screen.onFlush = () => {
			last = now();
		};
		const start = now();
		await nvim.keys(key);
		await delay(500);
		return last - start;
	}
	await nvim.keys("<Esc>:Pi rows");
	await delay(1000);
	const start = now();
	await nvim.keys("<CR>");
	const open = (await visible(nvim, `of ${rows}`)) - start;
	await delay(1000);
	const move = await press("<Down>");
	const keys = [];
	for (const key of QUERY) keys.push(await press(key));
	return {
		"ms to open": open,
		"ms to move": move,
		"ms, last letter": keys.at(-1),
		"ms, slowest letter": Math.max(...keys),
	};
};

export const views = [5000, 50_000].map((rows) => ({
	rows: [9],
	title: `an overlay of ${rows.toLocaleString("en")} rows`,
	subjects: ["pinion"],
	measure: overlay(rows),
}));
