import { spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { attach } from "neovim";
import { Screen } from "./screen.ts";

const quiet = () => {};
const logger = { level: "error", info: quiet, warn: quiet, error: quiet, debug: quiet };

/** A real embedded Neovim with a UI attached, no user config, and `plugins` on its runtime path. */
export async function startNeovim({ cwd, env, plugins, args = [], width = 120, height = 36 }) {
	const paths = plugins.flatMap((path) => ["--cmd", `lua vim.opt.runtimepath:prepend([[${path}]])`]);
	const child = spawn(process.env.PINION_NVIM ?? "nvim", ["--embed", "--clean", ...paths, ...args], { cwd, env });
	const exited = once(child, "exit");
	child.stdin.on("error", quiet);
	const api = attach({ reader: child.stdout.pipe(new PassThrough()), writer: child.stdin, options: { logger } });
	const screen = new Screen();
	api.on("notification", (method, batches) => method === "redraw" && screen.redraw(batches));
	await api.uiAttach(width, height, { ext_linegrid: true, rgb: true });
	return {
		api,
		screen,
		pid: child.pid,
		exited,
		/** Runs Lua, with `...` as the arguments. */
		lua: (code, ...values) => api.lua(code, values),
		command: (command) => api.command(command),
		/** Types keys in Vim's notation, such as `<CR>`. */
		keys: (keys) => api.input(keys),
		async stop() {
			child.kill("SIGKILL");
			await exited;
		},
	};
}
