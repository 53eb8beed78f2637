// The programs that we need: taken from PATH when new enough, and else installed from conda-forge.
import { spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findPrograms, SetupError, step, withLock } from "./system.mjs";

/** Each program's name for people, the oldest version that will do, its conda-forge package and its home. */
const TOOLS = {
	node: { title: "Node", oldest: "22.19", spec: "nodejs=24", home: "https://nodejs.org" },
	nvim: { title: "Neovim", oldest: "0.11", spec: "nvim>=0.11", home: "https://neovim.io" },
	stylua: { title: "StyLua", oldest: "2.0", spec: "stylua>=2", home: "https://github.com/JohnnyMorganz/StyLua" },
	selene: { title: "selene", oldest: "0.28", spec: "selene>=0.28", home: "https://github.com/Kampfkarren/selene" },
	"lua-language-server": {
		title: "lua-language-server",
		oldest: "3.15",
		spec: "lua-language-server>=3.15",
		home: "https://luals.github.io",
	},
	pytest: { title: "pytest", oldest: "7.0", spec: "pytest>=8", home: "https://pytest.org" },
};

/** @typedef {keyof typeof TOOLS} Tool */

/** @param {string} program */
function versionOf(program) {
	const { status, stdout } = spawnSync(program, ["--version"], {
		encoding: "utf8",
		stdio: ["ignore", "pipe", "ignore"],
	});
	return status === 0 ? /\d+\.\d+(\.\d+)?/.exec(stdout)?.[0] : undefined;
}

/** @param {Tool} tool @param {string | undefined} version */
export function isNewEnough(tool, version) {
	return version !== undefined && version.localeCompare(TOOLS[tool].oldest, "en", { numeric: true }) >= 0;
}

/** What to install, and why. @param {Tool} tool @param {string | undefined} program */
export function describeNeed(tool, program) {
	const { title, oldest, home } = TOOLS[tool];
	const found = program ? `${program} is ${versionOf(program) ?? "not working"}` : "none is on PATH";
	return `${title} ${oldest} or later (${found}): ${home}`;
}

/** @param {Tool} tool @param {string} folder */
function findTool(tool, folder) {
	const ours = existsSync(join(folder, tool, ".ready")) ? [join(folder, tool, "bin", tool)] : [];
	return [...findPrograms(tool), ...ours].find((program) => isNewEnough(tool, versionOf(program)));
}

/** Conda's tools are often shell functions, which leave their program's path in a variable. */
function findConda() {
	const { MAMBA_EXE, CONDA_EXE } = process.env;
	const programs = [...["micromamba", "mamba", "conda"].flatMap(findPrograms), MAMBA_EXE, CONDA_EXE];
	return programs.find((program) => program && existsSync(program));
}

/** @param {Tool} tool @param {string} folder @param {string} conda */
async function installTool(tool, folder, conda) {
	const { title, oldest, spec, home } = TOOLS[tool];
	const prefix = join(folder, tool);
	// An environment cannot be moved into place, so a marker tells a whole one from one that was interrupted.
	rmSync(prefix, { recursive: true, force: true });
	const about = {
		doing: `Installing ${title} from conda-forge into ${prefix}`,
		advice: `Check the network and try again, or install ${title} ${oldest} or later yourself: ${home}`,
	};
	await step(about, conda, ["create", "--yes", "--prefix", prefix, "--override-channels", "-c", "conda-forge", spec]);
	writeFileSync(join(prefix, ".ready"), "");
	return join(prefix, "bin", tool);
}

/**
 * The full path of each tool. Those that are missing or too old are installed below `folder`.
 * @template {Tool} T
 * @param {T[]} tools
 * @param {string} folder
 * @param {Partial<Record<Tool, string>>} [named] Programs that the user chose, which are never replaced.
 */
export async function ensureTools(tools, folder, named = {}) {
	const programs = /** @type {Record<T, string>} */ ({});
	for (const tool of tools) {
		const program = named[tool] ? findPrograms(named[tool])[0] : findTool(tool, folder);
		if (named[tool] && !(program && isNewEnough(tool, versionOf(program))))
			throw new SetupError(`pinion.nvim needs ${describeNeed(tool, named[tool])}`);
		if (program) programs[tool] = program;
	}
	const missing = tools.filter((tool) => !programs[tool]);
	if (missing.length === 0) return programs;

	const conda = findConda();
	if (!conda) {
		const needs = missing.map((tool) => `  - ${describeNeed(tool, findPrograms(tool)[0])}`);
		const or = "Or put micromamba, mamba or conda on PATH and try again: what is missing then comes from conda-forge.";
		throw new SetupError(["pinion.nvim needs you to install:", ...needs, or].join("\n"));
	}
	await withLock(join(folder, "lock"), async () => {
		for (const tool of missing) programs[tool] = findTool(tool, folder) ?? (await installTool(tool, folder, conda));
	});
	return programs;
}
