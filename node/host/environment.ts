import { delimiter } from "node:path";

let last: Record<string, string | undefined> = { ...process.env };

/** Neovim's new PATH, after the folders that only this process has added, such as that of nek. */
function followPath(path: string): string {
	const known = new Set([last.PATH, path].flatMap((folders) => folders?.split(delimiter) ?? []));
	const own = process.env.PATH?.split(delimiter).filter((folder) => !known.has(folder)) ?? [];
	return [...own, path].join(delimiter);
}

/**
 * Follows changes to Neovim's environment (direnv, a virtualenv), which Pi's shell copies from ours at each command.
 * Variables that only this process has set stay.
 */
export function followEnvironment(env: Record<string, string>): void {
	for (const name of Object.keys({ ...last, ...env })) {
		const value = env[name];
		if (name === "NVIM" || value === last[name]) continue;
		if (value === undefined) delete process.env[name];
		else process.env[name] = name === "PATH" ? followPath(value) : value;
	}
	last = env;
}
