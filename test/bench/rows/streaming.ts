import { setTimeout as delay } from "node:timers/promises";
import { cpuSeconds, now, visible, watchStalls } from "../measure.ts";
import { deltas } from "../samples.ts";
import { warm } from "../subjects.ts";

const MARKER = "LASTTOKEN";

/** How long the answer takes just to be read. */
async function undrawn(rig, subject, text) {
	const pi = rig.pi(subject);
	await pi.say("hello");
	const { asked } = await rig.script({ text });
	await pi.say("more");
	return { "ms to last token": now() - (await asked).at };
}

/** Our figures count only with the code in colour. */
function requireColours({ screen }, subject) {
	if (subject.isOurChat && !screen.styleOf("export function")?.foreground) throw new Error("The code has no colours");
}

const burst = (count) => async (rig, subject) => {
	if (subject.cli) return undrawn(rig, subject, deltas(count, MARKER));
	const nvim = await warm(rig, subject);
	const { asked } = await rig.script({ text: deltas(count, MARKER) });
	await nvim.keys(`more${subject.send ?? "<CR>"}`);
	const { at } = await asked;
	const slowest = watchStalls(nvim);
	const shown = await visible(nvim, MARKER);
	// The end of the turn draws too.
	await delay(500);
	requireColours(nvim, subject);
	return { "ms to last token": shown - at, "ms longest stall": await slowest() };
};

async function pacedUndrawn(rig, subject, text) {
	const pi = rig.pi(subject);
	await pi.say("hello");
	await rig.script({ text }, 500);
	const before = cpuSeconds(pi.pid);
	await pi.say("more");
	return { "s of CPU": cpuSeconds(pi.pid) - before };
}

const paced = (seconds) => async (rig, subject) => {
	if (subject.cli) return pacedUndrawn(rig, subject, deltas(seconds * 500, MARKER));
	const nvim = await warm(rig, subject);
	// What a start has left to do is not the stream's cost.
	await delay(2000);
	await rig.script({ text: deltas(seconds * 500, MARKER) }, 500);
	const before = cpuSeconds(nvim.pid);
	await nvim.keys(`more${subject.send ?? "<CR>"}`);
	await visible(nvim, MARKER);
	// Our host may then collect its garbage.
	await delay(1500);
	requireColours(nvim, subject);
	return { "s of CPU": cpuSeconds(nvim.pid) - before };
};

const ALL = ["pinion", "Pi's TUI", "pi.nvim", "pi.nvim highlighted", "codecompanion", "Pi's library alone"];

export const streaming = [
	{ rows: [4], title: "a burst of 100 KB in 20,000 deltas", subjects: ALL, measure: burst(20_000) },
	{ rows: [4], title: "ten times that", subjects: ["pinion"], measure: burst(200_000) },
	{
		rows: [5],
		title: "500 deltas a second for 10 s",
		subjects: ALL,
		measure: paced(10),
	},
	{ rows: [5], title: "the same for 40 s", subjects: ["pinion"], runs: 3, measure: paced(40) },
];
