// Every check but the tests, or those named as arguments. Warnings fail. `npm run lint` provides the tools.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkImports } from "./lib/imports.mjs";
import { main, root, SetupError } from "./lib/system.mjs";

const luaFolders = ["lua", "plugin", "test"].filter((folder) => existsSync(join(root, folder)));

/** @param {string} program @param {string[]} args */
const passes = (program, ...args) => spawnSync(program, args, { cwd: root, stdio: "inherit" }).status === 0;

/** @type {Record<string, () => boolean>} */
const checks = {
	biome: () => passes("biome", "ci", "--error-on-warnings", "--colors=off"),
	stylua: () => passes("stylua", "--check", ...luaFolders),
	selene: () => passes("selene", "--display-style=quiet", ...luaFolders),
	tsc: () => passes("tsc") && passes("tsc", "--project", "node/features/web/page"),
	luals() {
		// .luarc.json takes Neovim's types from here.
		const askRuntime = ["--clean", "--headless", "-c", "lua io.write(vim.env.VIMRUNTIME)", "-c", "quit"];
		process.env.VIMRUNTIME = execFileSync(process.env.PINION_NVIM ?? "nvim", askRuntime, { encoding: "utf8" });
		const scratch = join(root, ".tools/luals");
		const paths = [`--logpath=${scratch}/log`, `--metapath=${scratch}/meta`];
		return passes("lua-language-server", `--check=${root}`, "--checklevel=Warning", ...paths);
	},
	imports() {
		const faults = checkImports(join(root, "node"));
		for (const fault of faults) console.log(fault);
		return faults.length === 0;
	},
};

await main(async () => {
	const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(checks);
	const failed = names.filter((name) => {
		const check = checks[name];
		if (!check) throw new SetupError(`There is no check "${name}". Choose from: ${Object.keys(checks).join(", ")}`);
		console.log(`== ${name}`);
		return !check();
	});
	if (failed.length > 0) throw new SetupError(`Failed: ${failed.join(", ")}`);
	return 0;
});
