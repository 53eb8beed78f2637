// One session meets every fault in a seeded order. PINION_FAULT_RUNS adds runs, and PINION_FAULT_SEED is the first seed.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isAlive } from "../../node/core/processes.ts";
import { bash, bufferOf, edit, inBuffer, numbered, open, quickfix } from "../support/editing.ts";
import { call, gate } from "../support/model.ts";
import { hostOf, runs } from "../support/processes.ts";
import { world } from "../support/world.ts";

const { PINION_FAULT_SEED = 1, PINION_FAULT_RUNS = 1 } = process.env;
const SEEDS = Array.from({ length: Number(PINION_FAULT_RUNS) }, (_, run) => Number(PINION_FAULT_SEED) + run);
const KILLED = /✗ The host was killed/;
const DIE_SAVING = `local write = vim.uv.fs_write
	vim.uv.fs_write = function(fd, bytes, ...)
		if not bytes:find("^line 1\\n") then return write(fd, bytes, ...) end
		write(fd, bytes:sub(1, -30), ...)
		vim.uv.kill(vim.uv.os_getpid(), "sigkill")
	end`;
const FILES = {
	session: "/agent/sessions/",
	"task list": "/\\.tasks-.*tmp$",
	journal: "/pinion/.*/sessions/",
	"journal's copy": "/objects/",
};

/** Each fault strikes one turn. `says` is what the chat then shows, and is absent where Neovim itself has died. */
const FAULTS = {
	"a 429": { reply: () => ({ status: 429, error: "Slow down" }), says: /failed: 429\W+Slow down/ },
	"a 500": { reply: () => ({ status: 500, error: "Out of order" }), says: /failed: 500\W+Out of order/ },
	"a cut stream": { reply: (text) => ({ text, cut: true }), says: /The request failed: .*closed/ },
	"a stall": { reply: (text) => ({ text: [text, gate()] }), says: /stopped answering/ },
	"the host dies mid-stream": { kills: "host", when: "streaming", says: KILLED },
	"Neovim dies mid-stream": { kills: "neovim", when: "streaming" },
	"the host dies mid-edit": { kills: "host", when: "editing", says: KILLED },
	"Neovim dies mid-edit": { kills: "neovim", when: "editing" },
	...Object.fromEntries(
		Object.entries(FILES).map(([name, files]) => [
			`the host dies writing the ${name}`,
			{ kills: "host", files, says: KILLED },
		]),
	),
	"the host dies writing the edited file": { kills: "host", files: "a\\.txt", share: 0.9, closed: true, says: KILLED },
	"Neovim dies writing the edited file": { kills: "neovim", when: "saving", buffer: "clean" },
	"a full disk": { code: "ENOSPC", files: ".", says: /session could not be saved.*no space left/ },
	"a full project": { code: "ENOSPC", files: "/project/", closed: true, says: /no space left/ },
	"a read-only project": { code: "EROFS", files: "/project/", closed: true, says: /read-only file system/ },
	"a full state folder": { code: "ENOSPC", files: "/\\.local/state/", says: /no space left/ },
};

async function schedule(seed) {
	const names = Object.keys(FAULTS);
	const [order] = await fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), { seed, numRuns: 1 });
	const circumstance = fc.record({
		share: fc.integer({ min: 1, max: 99 }).map((percent) => percent / 100),
		buffer: fc.constantFrom("closed", "clean", "unsaved"),
	});
	const circumstances = await fc.sample(fc.noBias(circumstance), { seed, numRuns: names.length });
	return order.map((name, index) => ({ name, index, ...circumstances[index], ...FAULTS[name] }));
}

class Run {
	constructor(place) {
		Object.assign(this, place);
		this.folder = join(this.box.base, "faults");
		this.box.write(join(this.folder, "pids"), "");
		this.path = this.box.write("a.txt", numbered(40));
	}

	async startNeovim(command) {
		const env = { FAULTS: this.folder, NODE_OPTIONS: `--require "${import.meta.dirname}/faults-disk.cjs"` };
		this.nvim = await this.neovim({ env });
		await this.nvim.pi(command);
		this.session ??= await this.nvim.lua('return require("pinion").status().file');
	}

	living() {
		const pids = this.box.read(join(this.folder, "pids")).split("\n").filter(Boolean).map(Number);
		return pids.filter(isAlive).filter(runs);
	}

	/** Answers the turn's requests with a new task, an edit and some text, unless the fault comes between. */
	#script({ index, share, reply, when }, kill) {
		const text = `Answer ${index} begins. ${"More words. ".repeat(share * 20)}`;
		const change = edit("a.txt", `line ${index + 10}\n`, `line ${index + 10} has been edited\n`);
		const replies = [call("TaskCreate", { subject: `Task ${index}`, description: "" }), change];
		if (when === "editing") {
			replies[1] = () => {
				setTimeout(kill, share * 60);
				return { calls: [...change.calls, ...bash("sleep 600").calls] };
			};
		}
		const streaming = () => {
			void this.nvim.sees(`Answer ${index} begins`).then(kill);
			// It goes on, so that a slow machine does not take it for a stall.
			return { text: [text, ...Array(100).fill([200, "."]).flat()] };
		};
		this.model.intercept = () => replies.shift() ?? (when === "streaming" ? streaming : (reply?.(text) ?? text));
	}

	async strike(step) {
		const { nvim, box, path } = this;
		const { index, share, kills, files, code, says } = step;
		const buffer = step.closed ? "closed" : step.buffer;
		const before = box.read(path);
		await nvim.command("silent! bwipeout! a.txt");
		if (buffer !== "closed") await open(nvim, path);
		if (buffer === "unsaved") await inBuffer(nvim, path, "call setline(1, 'unsaved')");
		await nvim.keys(`<Esc>:Pi prompt<CR>Draft ${index}.`);
		await expect.poll(() => box.filesHolding(`Draft ${index}.`).join()).toContain("/drafts/");

		const victim = kills === "neovim" ? nvim.pid : await hostOf(nvim);
		this.#script(step, () => process.kill(victim, "SIGKILL"));
		if (files) box.write(join(this.folder, "plan"), { files, share, code });
		if (step.when === "saving") await nvim.lua(DIE_SAVING);
		const shownBefore = await nvim.textOf("pinion-chat");
		const turn = `prompt Prompt ${index}.`;
		if (says) {
			await nvim.pi(turn);
			const shown = await nvim.textOf("pinion-chat");
			const news = shown.slice(shownBefore.lastIndexOf("\n\n"));
			expect(news).toMatch(says);
			if (step.when === "streaming" || step.name === "a stall") expect(news).toContain(`Answer ${index} begins`);
			if (buffer === "unsaved") expect((await bufferOf(nvim, path)).text).toMatch(/^unsaved\n/);
			expect(await nvim.lua('return vim.fn.execute("messages")')).not.toMatch(/E\d+:|stack traceback/);
		} else {
			void nvim.command(`Pi ${turn}`);
			await nvim.exited;
		}
		if (kills) await expect.poll(() => this.living()).toEqual([]);
		rmSync(join(this.folder, "plan"), { force: true });
		this.whole = [before, before.replace(`line ${index + 10}\n`, `line ${index + 10} has been edited\n`)];
	}

	/** The session goes on, with all that the user typed, and every file of ours opens. */
	async recover({ index, says }) {
		const { model, box } = this;
		model.intercept = undefined;
		if (!says) await this.startNeovim(`resume ${this.session}`);
		const { nvim } = this;
		model.script(call("TaskList"), `Recovered ${index}.`);
		await nvim.pi(`prompt Go on ${index}.`);
		expect(await nvim.textOf("pinion-chat")).toContain(`Recovered ${index}.`);
		expect(model.sent("tool").at(-1)).toContain("The first task");
		expect(this.whole).toContain(box.read(this.path));
		const draft = await nvim.textOf("pinion-prompt");
		expect(draft).toContain(`Draft ${index}.`);
		expect([...model.sent("user"), draft].join().split(`Prompt ${index}.`)).toHaveLength(2);
		for (let earlier = 0; earlier <= index; earlier++) expect(model.sent("user")).toContain(`Go on ${earlier}.`);
		await inBuffer(nvim, await nvim.lua("return vim.fn.bufname('pinion://prompt')"), "silent %delete _");

		await nvim.pi("review");
		expect((await quickfix(nvim)).items.join()).toContain("a.txt");
		await nvim.command("cclose");
		for (const name of readdirSync(box.base, { recursive: true }).filter((name) => name.endsWith(".json")))
			if (existsSync(join(box.base, name)))
				expect(() => JSON.parse(box.read(join(box.base, name))), name).not.toThrow();
	}
}

test.for(SEEDS)(
	"no fault loses text, damages a file or leaves a process: seed %i",
	{ timeout: 300_000 },
	async (seed) => {
		const run = new Run(await world({ settings: { httpIdleTimeoutMs: 1500, retry: { maxRetries: 0 } } }));
		run.model.script(
			call("tool_search", { query: "TaskCreate TaskList" }),
			call("TaskCreate", { subject: "The first task", description: "" }),
			edit("a.txt", "line 40", "the end"),
		);
		await run.startNeovim("prompt Start.");
		for (const step of await schedule(seed)) {
			try {
				await run.strike(step);
				await run.recover(step);
			} catch (error) {
				const chat = await Promise.race([run.nvim.exited, run.nvim.textOf("pinion-chat")]);
				error.message = `After ${step.name} (${step.buffer}, ${step.share}): ${error.message}\n${String(chat).slice(-800)}`;
				throw error;
			}
		}
		await run.nvim.keys("<Esc>:qa!<CR>");
		await expect.poll(() => run.living()).toEqual([]);
	},
);
