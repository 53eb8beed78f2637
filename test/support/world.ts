import { expect, onTestFinished } from "vitest";
import { startModel } from "./model.ts";
import { startNeovim } from "./neovim.ts";
import { createSandbox, PI_CLI, ROOT } from "./sandbox.ts";

/** The three places in which Pi runs: the native chat, Pi's UI in a Neovim terminal, and Pi's UI with no editor. */
export const PLACES = ["chat", "terminal", "plain"];

const RECORD_EVENTS = `
_G.events = {}
vim.api.nvim_create_autocmd("User", { pattern = "Pinion*", callback = function(event)
  table.insert(_G.events, { name = event.match, data = event.data })
end })`;

/** Adds what tests do with a Neovim: look at it, and talk to the native chat. */
function driver(nvim) {
	const events = (name) =>
		nvim.lua("local n = ...; return vim.tbl_filter(function(e) return e.name == n end, events)", name);
	return Object.assign(nvim, {
		/** Each `User` event of this name so far. */
		events,
		/** Waits until the screen shows, or no longer shows, a string or pattern. */
		sees: (text) => expect.poll(() => nvim.screen.text).toMatch(text),
		misses: (text) => expect.poll(() => nvim.screen.text).not.toMatch(text),
		/** Waits until an overlay has the cursor. */
		focused: () => expect.poll(() => nvim.lua("return vim.bo.filetype")).toBe("pinion-view"),
		/** Waits until `PinionSettled` has fired this many times in all. */
		settled: (count) => expect.poll(async () => (await events("PinionSettled")).length).toBe(count),
		/** Runs `:Pi {args}` and waits until it has settled. */
		async pi(args) {
			const before = (await events("PinionSettled")).length;
			await nvim.command(`Pi ${args}`);
			await nvim.settled(before + 1);
		},
		/** The text of the shown buffer with this filetype, such as "pinion-chat". */
		textOf: (filetype) =>
			nvim.lua(
				`for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
					local buf = vim.api.nvim_win_get_buf(win)
					if vim.bo[buf].filetype == ... then return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\\n") end
				end`,
				filetype,
			),
	});
}

/** A scripted model and a sandbox for one test, and ways to start Neovim and Pi in it. All end with the test. */
export async function world({ settings, signedIn = true } = {}) {
	const model = await startModel();
	const box = createSandbox(signedIn ? model.url : undefined, settings);
	const started = [];
	onTestFinished(async () => {
		await Promise.all(started.map((nvim) => nvim.stop()));
		model.close();
		await box.remove();
		expect(model.faults).toEqual([]);
	});

	async function neovim({ env, ...options } = {}) {
		const nvim = await startNeovim({ cwd: box.project, env: { ...box.env, ...env }, plugins: [ROOT], ...options });
		started.push(nvim);
		await nvim.lua(RECORD_EVENTS);
		return driver(nvim);
	}

	/**
	 * Starts Pi in one of PLACES, and returns the Neovim that shows it, with `say(text)` to submit a prompt or slash
	 * command without waiting. Pi's own UI runs in a terminal in its own window, which has the keys; for "plain" that
	 * Neovim is only the terminal emulator. `piArgs` go to Pi's CLI.
	 */
	async function start(place, { piArgs = [], ...options } = {}) {
		const nvim = await neovim(options);
		if (place === "chat")
			return Object.assign(nvim, { say: (text) => nvim.lua('require("pinion").prompt(...)', text) });
		const pi = [...(place === "plain" ? ["env", "-u", "NVIM"] : []), process.execPath, PI_CLI, "-e", ROOT, ...piArgs];
		const split = place === "plain" ? "enew" : "botright vnew";
		const job = await nvim.lua(`vim.cmd("${split} | startinsert"); return vim.fn.jobstart(..., { term = true })`, pi);
		// Pi lists its extensions once they have all started.
		await nvim.sees("[Extensions]");
		const say = (text) => nvim.lua("vim.api.nvim_chan_send(...)", job, `\x1b[200~${text}\x1b[201~\r`);
		return Object.assign(nvim, { say });
	}

	return { model, box, neovim, start };
}
