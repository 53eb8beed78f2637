import { setTimeout as delay } from "node:timers/promises";
import { family, now, residentMegabytes, type } from "../measure.ts";

/** Starts Pi's CLI with a prompt, and gives the time to its request, that request's size, and its memory. */
export async function plainPi(rig, subject) {
	const { asked } = await rig.script("ok");
	const start = now();
	const pi = rig.pi(subject);
	void pi.say("hello");
	const { at, bytes } = await asked;
	return { ms: at - start, bytes, megabytes: residentMegabytes(pi.pid) };
}

const firstRequest = (typingMs) => async (rig, subject) => {
	if (subject.cli)
		return plainPi(rig, subject).then(({ ms, bytes }) => ({ "ms to request": ms, "request bytes": bytes }));
	const nvim = await rig.neovim(subject);
	const { asked } = await rig.script("ok");
	if (typingMs) await type(nvim, subject.typed, typingMs);
	const start = now();
	const [command, prompt] = typingMs ? [""] : subject.typed.split("\r");
	await nvim.keys(`${command}<CR>`);
	if (prompt) {
		// A chat that opens first takes keys only once it is in Insert mode.
		while ((await nvim.lua("return vim.fn.mode()")) !== "i") await delay(1);
		await nvim.keys(`${prompt}<CR>`);
	}
	const { at, bytes } = await asked;
	return { "ms to request": at - start, ...(typingMs ? {} : { "request bytes": bytes }) };
};

export const starting = [
	{
		rows: [1],
		title: "time added to Neovim's start",
		subjects: ["pinion", "pi.nvim", "codecompanion"],
		async measure(rig, subject) {
			const nvim = await rig.neovim(subject, ["--startuptime", "../startup.log"]);
			// Neovim itself may be installed inside this checkout.
			const runtime = await nvim.lua("return vim.env.VIMRUNTIME");
			await delay(500);
			const processes = family(nvim.pid).length - 1;
			await nvim.keys(":quitall!<CR>");
			await nvim.exited;
			const isOurs = (line) => [...subject.plugins, "/init.lua"].some((path) => line.includes(path));
			const log = rig.box.read("../startup.log").split("\n");
			const lines = log.filter((line) => line.includes("sourcing ") && isOurs(line) && !line.includes(runtime));
			return { ms: lines.reduce((total, line) => total + Number(line.trim().split(/\s+/)[1]), 0), processes };
		},
	},
	{
		rows: [2],
		title: "Enter to the first request, the command typed over 1.5 s",
		subjects: ["pinion", "codecompanion", "pi.nvim"],
		measure: firstRequest(1500),
	},
	{
		rows: [3, 8],
		title: "the same with no typing time",
		subjects: [
			"pinion",
			"plain Pi",
			"plain Pi with pinion",
			"pi.nvim",
			"codecompanion",
			"pi-config",
			"Pi's library alone",
		],
		measure: firstRequest(0),
	},
];
