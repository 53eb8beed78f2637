// Times tools and commands in a resumed session, through either interface.
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { call } from "../../support/model.ts";
import { cpuSeconds, now, visible } from "../measure.ts";
import { LAST_MESSAGE } from "./project.ts";

/** Declares every tool, and at the end of each turn writes down how long its tool took. */
const TIMER = `import { writeFileSync } from "node:fs";
export default (pi) => {
	let start, took;
	pi.on("before_agent_start", () => pi.setActiveTools(pi.getAllTools().map(({ name }) => name)));
	pi.on("tool_execution_start", () => void (start = performance.now()));
	pi.on("tool_execution_end", ({ isError, result }) => void (took = { ms: performance.now() - start, error: isError && result }));
	pi.on("agent_settled", () => {
		if (took) writeFileSync(process.env.HOME + "/took" + process.env.TOOL++, JSON.stringify(took));
		took = undefined;
	});
};`;

/** Waits until no process below Neovim uses the CPU. */
export async function quiet(nvim) {
	for (let before = -1, used = 0; used - before > 0.025; used = cpuSeconds(nvim.pid)) {
		before = used;
		await delay(200);
	}
}

/** `prepare` gets Neovim before the session is resumed in it. */
export async function drive(rig, subject, file, prepare) {
	const { box } = rig;
	box.write(`${box.agentDir}/extensions/timer.ts`, TIMER);
	box.env.TOOL = "0";
	const nvim = await rig.neovim(subject);
	await prepare?.(nvim);
	await nvim.keys(subject.resume(file));
	await visible(nvim, LAST_MESSAGE);
	const typed = (text) =>
		subject.typed ? `<C-\\><C-n>:Pi ${text.startsWith("/") ? text.slice(1) : `prompt ${text}`}` : `<C-u>${text}`;
	let calls = 0;

	/** From the last of some keys to the last screen that it causes. */
	async function press(keys, last) {
		await nvim.keys(keys);
		await quiet(nvim);
		let drawn = Number.NaN;
		nvim.screen.onFlush = () => {
			drawn = now();
		};
		const start = now();
		await nvim.keys(last);
		await quiet(nvim);
		return drawn - start;
	}

	/** Has the model give a reply with one call, and gives the time that its tool took. */
	async function run(reply) {
		const note = `${box.home}/took${calls++}`;
		await rig.script(reply);
		await nvim.keys(`${typed("go")}<CR>`);
		while (!existsSync(note)) await delay(20);
		await quiet(nvim);
		const { ms, error } = JSON.parse(box.read(note));
		if (error) throw new Error(`${reply.calls[0].name}: ${JSON.stringify(error)}`);
		return ms;
	}

	return {
		nvim,
		press,
		run,
		enter: (text) => press(typed(text), "<CR>"),
		async tools(list) {
			const figures = {};
			for (const [name, args] of list) figures[name] = await run(call(name, args));
			return figures;
		},
		/** From Enter on a prompt to its request. */
		async ask(text) {
			const { asked } = await rig.script("ok");
			await nvim.keys(typed(text));
			await quiet(nvim);
			const start = now();
			await nvim.keys("<CR>");
			const { at } = await asked;
			await quiet(nvim);
			return at - start;
		},
	};
}
