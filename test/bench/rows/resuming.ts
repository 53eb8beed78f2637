import { setTimeout as delay } from "node:timers/promises";
import { now, residentMegabytes, visible, watchStalls } from "../measure.ts";
import { storeSession } from "../samples.ts";
import { warm } from "../subjects.ts";

const MARKER = "LASTMESSAGE";
/** Stalls are watched for this long after the last message shows, while the rest is still arriving. */
const AFTER_MS = 2000;

async function timeResume(nvim, keys) {
	const slowest = watchStalls(nvim);
	const start = now();
	await nvim.keys(keys);
	const shown = await visible(nvim, MARKER);
	await delay(AFTER_MS);
	return { "ms to last message": shown - start, "ms longest stall": await slowest() };
}

const cold = (messages) => async (rig, subject) => {
	const file = storeSession(rig.box, messages, MARKER);
	const nvim = await rig.neovim(subject);
	return { ...(await timeResume(nvim, subject.resume(file))), "MB resident": residentMegabytes(nvim.pid) };
};

const running = (messages) => async (rig, subject) => {
	const file = storeSession(rig.box, messages, MARKER);
	const nvim = await warm(rig, subject);
	await subject.resumeRunning(nvim, file);
	await delay(500);
	return timeResume(nvim, "<CR>");
};

const FURTHER = 10;

/** The memory of each further session that has had an exchange. */
async function further(rig, subject) {
	const nvim = await warm(rig, subject);
	const before = residentMegabytes(nvim.pid);
	for (let count = 0; count < FURTHER; count++) {
		await rig.script(`SESSION${count}`);
		await nvim.command("Pi sessions new");
		await delay(300);
		await nvim.command("Pi prompt hello");
		await visible(nvim, `SESSION${count}`);
	}
	return { MB: (residentMegabytes(nvim.pid) - before) / FURTHER };
}

const resumes = [2000, 8000].flatMap((messages) => [
	{
		rows: [6, 7],
		title: `resume ${messages} messages from cold`,
		subjects: ["pinion", "Pi's TUI", "pi.nvim"],
		measure: cold(messages),
	},
	{
		rows: [6],
		title: `resume ${messages} messages while running`,
		subjects: ["pinion", "Pi's TUI"],
		measure: running(messages),
	},
]);

export const resuming = [
	...resumes,
	{ rows: [7], title: `each of ${FURTHER} further sessions`, subjects: ["pinion"], measure: further },
];
