// `npm start`, `npm test`, `npm run bench` and `npm run lint`. Each first provides its tools, dependencies and build.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { beforeNpm } from "./lib/npm-env.mjs";
import { build, hasDependencies, installDependencies } from "./lib/packages.mjs";
import { envWith, main, root, SetupError, withLock } from "./lib/system.mjs";
import { ensureTools } from "./lib/tools.mjs";

const toolsFolder = join(root, ".tools");

/**
 * Provides Node, Neovim, these other tools and the npm dependencies, and returns an environment that has them all.
 * @param {import("./lib/tools.mjs").Tool[]} others
 */
async function setUp(...others) {
	const named = { node: process.env.PINION_NODE, nvim: process.env.PINION_NVIM };
	const tools = await ensureTools(["node", "nvim", ...others], toolsFolder, named);
	await withLock(join(toolsFolder, "lock"), async () => {
		if (!hasDependencies(root)) await installDependencies(tools.node, root, { dev: true });
		await build(tools.node, root);
	});
	const env = envWith(tools.node, tools.nvim, ...Object.values(tools), join(root, "node_modules/.bin/vitest"));
	return { node: tools.node, nvim: tools.nvim, env: { ...env, PINION_NODE: tools.node, PINION_NVIM: tools.nvim } };
}

/**
 * Hands the terminal to a program, and returns its status.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<number>}
 */
async function run(program, args, env, cwd = root) {
	const child = spawn(program, args, { cwd, env, stdio: "inherit" });
	for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]))
		process.on(signal, () => child.kill(signal));
	const [status] = await once(child, "exit");
	return status ?? 1;
}

/** @type {Record<string, (args: string[]) => Promise<number>>} */
const commands = {
	async start(args) {
		const { node, nvim } = await setUp();
		// Once for the user's config to see the plugin, and again after it, since lazy.nvim resets the runtime path.
		const load = `lua vim.opt.runtimepath:prepend(vim.fn.escape(${JSON.stringify(root)}, ","))`;
		const startUp = ["--cmd", load, "-c", load, "-c", "runtime plugin/pinion.lua | execute 'Pi'"];
		const cwd = process.env.INIT_CWD ?? process.cwd();
		return run(nvim, [...startUp, ...args], { ...beforeNpm(process.env), PWD: cwd, PINION_NODE: node }, cwd);
	},
	async test(args) {
		const { node, env } = await setUp("lua-language-server", "pytest");
		return run(node, ["node_modules/vitest/vitest.mjs", "run", ...args], env);
	},
	async bench(args) {
		const { node, env } = await setUp("lua-language-server");
		return run(node, ["test/bench/main.ts", ...args], env);
	},
	async lint(args) {
		const { node, env } = await setUp("stylua", "selene", "lua-language-server");
		return run(node, ["scripts/lint.mjs", ...args], env);
	},
};

await main(async () => {
	const [name = "", ...args] = process.argv.slice(2);
	const command = commands[name];
	if (!command) throw new SetupError(`Usage: dev.mjs ${Object.keys(commands).join("|")} [ARGUMENTS]`);
	return command(args);
});
