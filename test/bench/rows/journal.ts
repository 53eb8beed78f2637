import { setTimeout as delay } from "node:timers/promises";
import { bash, commitAll } from "../../support/editing.ts";
import { median, now } from "../measure.ts";

const CALLS = 3;
const [LATER, SECOND, STATUS] = ["ms, later call", "ms, right after another", "ms for git status"];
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
	/** The time to a turn's first request, and that of its last command. */
	async function turn(commands = 1) {
		const requests = await rig.scriptAll(...Array(commands).fill(bash(CHANGE)), "ok");
		const start = now();
		await pi.say("go");
		const times = (await Promise.all(requests)).map(({ at }) => at);
		await delay(2000);
		return { asked: times[0] - start, took: times.at(-1) - times.at(-2) };
	}
	await delay(1500);
	const first = await turn();
	const [calls, seconds, statuses] = [[], [], []];
	for (let n = 0; n < CALLS; n++) {
		calls.push((await turn()).took);
		seconds.push((await turn(2)).took);
		const start = now();
		box.git("status");
		statuses.push(now() - start);
	}
	return {
		"ms to first request": first.asked,
		"ms, first call": first.took,
		[LATER]: median(calls),
		[SECOND]: median(seconds),
		[STATUS]: median(statuses),
	};
};

const [OURS, PLAIN] = ["plain Pi with pinion", "plain Pi"];
const added = (figure, label) => (figure(label, OURS) - figure(label, PLAIN)) / figure(STATUS, OURS);

export const journal = [5000, 50_000].map((files) => ({
	rows: [10],
	title: `a bash call that changes 10 of ${files.toLocaleString("en")} files`,
	subjects: [OURS, PLAIN],
	runs: 3,
	measure: command(files),
	ratios: (figure) => ({
		"added to a later call, in git statuses": added(figure, LATER),
		"added to one right after another": added(figure, SECOND),
	}),
}));
