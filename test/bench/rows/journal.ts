import { setTimeout as delay } from "node:timers/promises";
import { bash, commitAll } from "../../support/editing.ts";
import { median, now } from "../measure.ts";

const CALLS = 5;
const CHANGE = "for n in 0 1 2 3 4 5 6 7 8 9; do echo more >> d$n/f$n.txt; done";

/** A bash call that changes ten files, from the request that it answers to the next. Plain Pi has no journal. */
const command = (files) => async (rig, subject) => {
	const { box } = rig;
	for (let n = 0; n < files; n++) box.write(`d${n % 500}/f${n}.txt`, `file ${n}\n`);
	commitAll(box);
	// Git reads again every file that is as new as its index.
	await delay(2000);
	box.git("status");
	const pi = rig.pi(subject);
	async function turn() {
		const [first, last] = await rig.scriptAll(bash(CHANGE), "ok");
		await pi.say("go");
		const took = (await last).at - (await first).at;
		await delay(2000);
		return took;
	}
	const first = await turn();
	const [calls, statuses] = [[], []];
	for (let n = 0; n < CALLS; n++) {
		calls.push(await turn());
		const start = now();
		box.git("status");
		statuses.push(now() - start);
	}
	return { "ms, first call": first, "ms, later call": median(calls), "ms for git status": median(statuses) };
};

export const journal = [5000, 50_000].map((files) => ({
	rows: [10],
	title: `a bash call that changes 10 of ${files.toLocaleString("en")} files`,
	subjects: ["plain Pi with pinion", "plain Pi"],
	runs: 3,
	measure: command(files),
}));
