let last: Record<string, string | undefined> = { ...process.env };

/**
 * Follows changes to Neovim's environment (direnv, a virtualenv), which Pi's shell copies from ours at each command.
 * Variables that only this process has set stay.
 */
export function followEnvironment(env: Record<string, string>): void {
	for (const name of Object.keys({ ...last, ...env })) {
		if (name === "NVIM" || env[name] === last[name]) continue;
		if (env[name] === undefined) delete process.env[name];
		else process.env[name] = env[name];
	}
	last = env;
}
