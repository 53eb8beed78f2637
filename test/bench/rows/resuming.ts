import { setTimeout as delay } from "node:timers/promises";
import { now, residentMegabytes, visible, watchStalls } from "../measure.ts";
import { storeSession } from "../samples.ts";
import { warm } from "../subjects.ts";

const MARKER = "LASTMESSAGE";
/** Stalls are watched for this long after the last message shows, while the rest is still arriving. */
const AFTER_MS = 2000;

/** The time by which our chat's buffer holds the session's first prompt too. */
async function whole(nvim) {
	const top = 'return vim.fn.join(vim.fn.getbufline(vim.fn.bufnr("^pinion://chat/"), 1, 20))';
	while (!(await nvim.lua(top)).includes("Question 0:")) await delay(20);
	return now();
}

/** Fails unless `/` finds a prompt in the middle of our chat. */
async function searchMiddle(nvim, messages) {
	const prompt = `Question ${messages / 8}:`;
	await nvim.lua('vim.cmd.stopinsert(); vim.fn.win_gotoid(vim.fn.bufwinid("^pinion://chat/"))');
	await nvim.keys(`<Esc>/${prompt}<CR>`);
	await visible(nvim, `${prompt} what`);
}

async function timeResume(nvim, subject, keys) {
	const slowest = watchStalls(nvim);
	const start = now();
	await nvim.keys(keys);
	const shown = await visible(nvim, MARKER);
	const [all] = await Promise.all([subject.isOurChat && whole(nvim), delay(AFTER_MS)]);
	return {
		"ms to last message": shown - start,
		...(all && { "ms to all of it": all - start }),
		"ms longest stall": await slowest(),
	};
}

const cold = (messages) => async (rig, subject) => {
	const file = storeSession(rig.box, messages, MARKER);
	const nvim = await rig.neovim(subject);
	const times = await timeResume(nvim, subject, subject.resume(file));
	const resident = residentMegabytes(nvim.pid);
	if (subject.isOurChat) await searchMiddle(nvim, messages);
	return { ...times, "MB resident": resident };
};

const running = (messages) => async (rig, subject) => {
	const file = storeSession(rig.box, messages, MARKER);
	const nvim = await warm(rig, subject);
	await subject.resumeRunning(nvim, file);
	await delay(500);
	return timeResume(nvim, subject, "<CR>");
};

const FURTHER = 10;

/** The memory of each further session that has had an exchange. */
async function further(rig, subject) {
	const nvim = await warm(rig, subject);
	await delay(AFTER_MS);
	const before = residentMegabytes(nvim.pid);
	for (let count = 0; count < FURTHER; count++) {
		await rig.script(`SESSION${count}`);
		await nvim.command("Pi sessions new");
		await delay(300);
		await nvim.command("Pi prompt hello");
		await visible(nvim, `SESSION${count}`);
	}
	await delay(AFTER_MS);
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
