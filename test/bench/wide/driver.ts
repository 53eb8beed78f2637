// Times tools, commands and keys in a resumed session, through either interface.
import { existsSync, rmSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { call } from "../../support/model.ts";
import { cpuSeconds, now, visible } from "../measure.ts";
import { recorder } from "./figures.ts";
import { LAST_MESSAGE } from "./history.ts";

export const NORMAL = "<C-\\><C-n>";
const ERRORS = /(✗|Error:|\bE\d+:) .{0,20}/g;
/** How often a step may be found at rest without its outcome. A tool may work at a low priority, and so seem to rest. */
const RESTS = { key: 25, tool: 500 };

/** Declares every tool, and at the end of each turn writes down its tool's time and result. */
const TIMER = `import { renameSync, writeFileSync } from "node:fs";
export default (pi) => {
	const note = process.env.HOME + "/took";
	let start, took;
	pi.on("before_agent_start", () => pi.setActiveTools(pi.getAllTools().map(({ name }) => name)));
	pi.on("tool_execution_start", () => void (start = performance.now()));
	pi.on("tool_execution_end", ({ isError, result }) => void (took = { ms: performance.now() - start, isError, text: result.content[0]?.text }));
	pi.on("agent_settled", () => {
		if (!took) return;
		writeFileSync(note + ".new", JSON.stringify(took));
		renameSync(note + ".new", note);
		took = undefined;
	});
};`;

/** Waits until no process below Neovim uses the CPU, and gives what they have used. */
export async function quiet(nvim, used = cpuSeconds(nvim.pid)) {
	for (let before = -1; used - before > 0.025; used = cpuSeconds(nvim.pid)) {
		before = used;
		await delay(200);
	}
	return used;
}

/** A step's outcome: that the screen no longer matches. */
export const gone = (pattern) => (text) => !pattern.test(text);

/** `prepare` gets Neovim before the session is resumed in it. */
export async function drive(rig, subject, file, prepare) {
	const { box } = rig;
	box.write(`${box.agentDir}/extensions/timer.ts`, TIMER);
	const nvim = await rig.neovim(subject);
	const { screen } = nvim;
	await nvim.lua("vim.ui.open = function() end");
	await prepare?.(nvim);
	await nvim.keys(subject.resume(file));
	await visible(nvim, LAST_MESSAGE);
	await quiet(nvim);
	const isChat = Boolean(subject.typed);
	const { figures, step } = recorder(isChat ? "the chat" : "Pi's UI");
	const typed = (text) =>
		isChat ? `${NORMAL}:Pi ${text.startsWith("/") ? text.slice(1) : `prompt ${text}`}` : `<C-u>${text}`;
	const matches = (pattern) => screen.text.match(new RegExp(pattern, "g")) ?? [];
	const note = `${box.home}/took`;
	let output = "";

	/** Gives a test of `outcome`: a function of the screen's text, a pattern with new matches, or else any change. */
	function expecting(outcome) {
		if (typeof outcome === "function") return () => outcome(screen.text);
		const look = () => (outcome ? JSON.stringify(matches(outcome)) : picture);
		const before = look();
		return () => ![before, "[]"].includes(look());
	}

	async function until(isMet, failure, used, most = RESTS.key) {
		for (let rests = 0; rests < most; rests++) {
			const wasMet = isMet();
			used = await quiet(nvim, used);
			if (wasMet) return;
			// What came about during a wait may have been only the start of the work.
			if (isMet() && now() - lastDrawn > 100) return;
		}
		throw new Error(failure);
	}

	let [lastDrawn, picture] = [0, JSON.stringify(screen.cells)];
	screen.onFlush = () => {
		const [at, next] = [now(), JSON.stringify(screen.cells)];
		if (next !== picture) [lastDrawn, picture] = [at, next];
	};

	/** Types keys that are not timed. */
	async function keys(text) {
		if (!text) return cpuSeconds(nvim.pid);
		await nvim.keys(text);
		return quiet(nvim);
	}

	/** From the last of some keys to the last screen that it causes, which must have the outcome and no new error. */
	async function press(first, last, outcome) {
		const used = await keys(first);
		const [isMet, errors] = [expecting(outcome), matches(ERRORS)];
		const start = now();
		await nvim.keys(last);
		const newError = () => matches(ERRORS).find((line) => !errors.includes(line));
		await until(() => isMet() || newError(), `Never saw ${outcome ?? "a change"}`, used);
		if (newError()) throw new Error(newError());
		return lastDrawn > start ? lastDrawn - start : Number.NaN;
	}

	/** Has the model give a reply with one call, or the replies already scripted, and gives the time of the last tool. */
	async function run(reply, outcome = /^/) {
		rmSync(note, { force: true });
		if (reply) await rig.script(reply);
		const used = cpuSeconds(nvim.pid);
		await nvim.keys(`${typed("go")}<CR>`);
		await until(() => existsSync(note), "The turn did not end", used, RESTS.tool);
		const { ms, isError, text } = JSON.parse(box.read(note));
		output = text;
		if (isError || !outcome.test(text)) throw new Error(text);
		return ms;
	}

	return {
		rig,
		nvim,
		isChat,
		figures,
		step,
		typed,
		keys,
		press,
		run,
		/** What a pattern captures in the last tool's output. */
		captured: (pattern) => pattern.exec(output)?.[1],
		/** A label's first word is the tool's name. */
		tool: (label, args, outcome) => step(label, () => run(call(label.split(" ")[0], args), outcome)),
		command: (text, outcome, label = `/${text}`) => step(label, () => press(typed(`/${text}`), "<CR>", outcome)),
		key: (label, key, outcome) => step(label, () => press("", key, outcome)),
		/** Closes an overlay. Pi's own UI takes two of these within half a second for a command. */
		async close() {
			await keys("<Esc>");
			if (!isChat) await delay(300);
		},
		clearDraft: () => keys(isChat ? `${NORMAL}:Pi prompt<CR>${NORMAL}ggdGi` : "<C-u>"),
		/** From the request that `reply` answers to the first screen that matches. */
		async shown(reply, pattern) {
			const { asked } = await rig.script(reply);
			const [isMet, usual] = [expecting(pattern), screen.onFlush];
			let first = 0;
			screen.onFlush = () => {
				usual();
				if (!first && isMet()) first = now();
			};
			const used = cpuSeconds(nvim.pid);
			await nvim.keys(`${typed("go")}<CR>`);
			await until(() => first, `Never saw ${pattern}`, used).finally(() => {
				screen.onFlush = usual;
			});
			// A question takes the cursor only after a pause in typing.
			await delay(600);
			return first - (await asked).at;
		},
		/** From the last of some keys, by default Enter on a prompt, to the request that follows. */
		async ask(text, first = typed(text), last = "<CR>") {
			let at = 0;
			(await rig.script("ok")).asked.then((request) => ({ at } = request));
			const used = await keys(first);
			const start = now();
			await nvim.keys(last);
			await until(() => at, "No request came", used);
			return at - start;
		},
	};
}
