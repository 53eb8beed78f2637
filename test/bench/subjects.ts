// How each product is set up and driven. `open` and `resume` are keys, and so is `typed`, which Enter then sends.
import { setTimeout as delay } from "node:timers/promises";
import { PI_CLI, ROOT } from "../support/sandbox.ts";
import { visible } from "./measure.ts";

const terminal = (args, env) => `:terminal ${env} '${process.execPath}' '${PI_CLI}' ${args}<CR>i`;

/** pi.nvim leaves this to the user's configuration. */
const START_TREE_SITTER = `vim.api.nvim_create_autocmd("FileType", {
	pattern = require("pi.filetypes").history,
	callback = function(event) vim.treesitter.start(event.buf) end,
})`;

function piNvim(path, more = "") {
	return {
		plugins: [path],
		init: () => `require("pi").setup({ cli = { bin = [[${PI_CLI}]] } })\n${more}`,
		open: ":Pi<CR>",
		resume: () => ":PiContinue<CR>",
		typed: ":Pi\rhello",
	};
}

/** The subjects that can be measured: a peer only when the path of an installed copy is given. */
export function subjectsFrom(options) {
	const pinion = {
		plugins: [ROOT],
		open: ":Pi<CR>",
		resume: (file) => `:Pi resume ${file}<CR>`,
		resumeRunning: (nvim, file) => nvim.keys(`/resume ${file}`),
		isOurChat: true,
		typed: ":Pi prompt hello",
	};
	const tui = (args, env = "env -u NVIM") => ({
		plugins: [],
		open: terminal(args, env),
		resume: (file) => terminal(`${args} --session '${file}'`, env),
		async resumeRunning(nvim) {
			await nvim.keys("/resume<CR>");
			await visible(nvim, "Question 0");
			await nvim.keys("Question");
		},
	});
	return {
		pinion,
		"Pi's TUI": tui(""),
		"Pi's TUI with pinion": tui(`-e '${ROOT}'`),
		"Pi's TUI linked": tui(`-e '${ROOT}'`, ""),
		"pi-config": options["pi-config"] && {
			cli: ["-e", options["pi-config"]],
			// Its dashboard would listen on every interface.
			settings: { pidash_enable: false, pidiff_enable: false, cli_agents: [], acpx_agents: [] },
		},
		aider: options.aider && { virtualenv: options.aider },
		ripgrep: { program: true },
		"only reading them": { reads: true },
		"Pi's library alone": { cli: [], entry: `${import.meta.dirname}/floor.mjs` },
		"plain Pi": { cli: [] },
		"plain Pi with pinion": { cli: ["-e", ROOT] },
		"pi.nvim": options["pi-nvim"] && piNvim(options["pi-nvim"]),
		"pi.nvim highlighted": options["pi-nvim"] && piNvim(options["pi-nvim"], START_TREE_SITTER),
		codecompanion: options.codecompanion && {
			plugins: [options.codecompanion, options.plenary],
			init: (url) => `require("codecompanion").setup({
				adapters = { http = { scripted = function()
					return require("codecompanion.adapters").extend("openai_compatible", {
						env = { url = "${new URL(url).origin}", api_key = "key" },
						schema = { model = { default = "one", choices = { "one" } } },
					})
				end } },
				interactions = { chat = { adapter = "scripted" }, background = { adapter = "scripted" } },
			})`,
			open: ":CodeCompanionChat<CR>Gi",
			send: "<C-s>",
			typed: ":CodeCompanionChat hello",
		},
	};
}

/** Opens a subject's chat and has one short exchange, so that all of it is loaded. */
export async function warm(rig, subject) {
	const nvim = await rig.neovim(subject);
	await rig.script("WARMED");
	await nvim.keys(subject.open);
	await delay(1500);
	await nvim.keys(`hello${subject.send ?? "<CR>"}`);
	await visible(nvim, "WARMED");
	await delay(500);
	if (subject.send) await nvim.keys("<Esc>Gi");
	return nvim;
}
