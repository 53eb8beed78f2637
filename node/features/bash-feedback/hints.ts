// What the project has, after a command failed for want of it.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Step } from "./chain.ts";

const MAX_NAMES = 30;
const NO_SCRIPT = /Missing script|ERR_PNPM_NO_SCRIPT|Command ".+" not found|Couldn't find a script|Script not found/;
const NO_PYTHON =
	/No module named|\b(python[\d.]*|pytest|pip3?): (command )?not found|command not found: (python|pytest|pip)/;
const NO_FILE = /not found|no such file|does not exist|cannot (find|resolve)|could not resolve|failed to load/i;
const CONFIG = /config|^\.\w+rc|\.(ini|toml|cfg)$/;

/** The nearest `name` in a folder or above it, within its repository. */
function nearest(folder: string, name: string): string | undefined {
	if (existsSync(join(folder, name))) return join(folder, name);
	return dirname(folder) === folder || existsSync(join(folder, ".git")) ? undefined : nearest(dirname(folder), name);
}

function listed(names: string[]): string {
	const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
	return names.length === 0 ? "none" : names.slice(0, MAX_NAMES).join(", ") + more;
}

function scripts({ words, cwd }: Step, output: string, start: string): string | undefined {
	if (!/^(npm|pnpm|yarn|bun)$/.test(words[0] ?? "") || !NO_SCRIPT.test(output)) return undefined;
	// These choose another package.
	if (words.some((word) => /^(--(prefix|workspaces?|filter|cwd|dir)\b|-[wCFr]$|workspace$)/.test(word)))
		return undefined;
	const manifest = nearest(cwd, "package.json");
	if (!manifest) return undefined;
	const names = Object.keys(JSON.parse(readFileSync(manifest, "utf8").replace(/^\uFEFF/, "")).scripts ?? {});
	return `Scripts in ${relative(start, manifest)}: ${listed(names)}.`;
}

function configs({ words, cwd }: Step, output: string, start: string): string | undefined {
	const named = /(?:^| )(?:--config|--project|-c|-p)[ =](\S+\.\w+)(?: |$)/.exec(words.join(" "))?.[1];
	if (!named || !NO_FILE.test(output) || existsSync(resolve(cwd, named))) return undefined;
	const folder = [dirname(resolve(cwd, named)), cwd].find((path) => existsSync(path)) ?? cwd;
	const names = readdirSync(folder).filter((name) => CONFIG.test(name));
	return `${named} does not exist. Config files in ${relative(start, folder) || "this folder"}: ${listed(names)}.`;
}

function virtualEnvironment({ words, cwd }: Step, output: string, command: string): string | undefined {
	if (!/^(python[\d.]*|pytest|pip3?)$/.test(words[0] ?? "") || !NO_PYTHON.test(output)) return undefined;
	const python = nearest(cwd, ".venv/bin/python");
	const isInUse = /\.venv|\buv run/.test(command) || (python && process.env.VIRTUAL_ENV === dirname(dirname(python)));
	return python && !isInUse ? `This project has its own Python. Try ${python}` : undefined;
}

export function hintsFor(steps: Step[], output: string, command: string, start: string): (string | undefined)[] {
	return steps.flatMap((step) => {
		try {
			return [scripts(step, output, start), configs(step, output, start), virtualEnvironment(step, output, command)];
		} catch {
			// A folder or package.json that cannot be read gives no hint, and the command's own error stands.
			return [];
		}
	});
}
