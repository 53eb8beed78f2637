import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "./sandbox.ts";

/** Runs a program to its end, and returns its output. */
export const run = async (program, args, options) => (await promisify(execFile)(program, args, options)).stdout;

/** Lets npm in a sandbox use this machine's registry settings and cache. */
export const NPM_ENV = {
	...Object.fromEntries(
		Object.entries(process.env).filter(([name]) =>
			/^npm_config_registry$|^NPM_CONFIG_|_proxy$|_PROXY$|^NODE_EXTRA_CA_CERTS$/.test(name),
		),
	),
	npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), ".npmrc"),
	npm_config_cache: process.env.npm_config_cache ?? join(homedir(), ".npm"),
	npm_config_prefer_offline: "true",
	npm_config_audit: "false",
};

/** A git repository in the sandbox with this checkout's present files, as a fresh clone has them. */
export async function cloneOfCheckout(box) {
	const clone = join(box.base, "pinion.nvim");
	const listed = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
	for (const file of listed.split("\0").filter((file) => file && existsSync(join(ROOT, file))))
		cpSync(join(ROOT, file), join(clone, file));
	for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) box.git("-C", clone, ...args);
	return clone;
}

/** A folder for PATH with only these programs: each a path to link to, or the body of a shell script. */
export function programs(box, name, entries) {
	const folder = join(box.base, name);
	mkdirSync(folder);
	for (const [program, source] of Object.entries(entries)) {
		if (source.startsWith("/")) symlinkSync(source, join(folder, program));
		else writeFileSync(join(folder, program), `#!/bin/sh\n${source}\n`, { mode: 0o755 });
	}
	return folder;
}
