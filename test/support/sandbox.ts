import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");
export const PI = join(ROOT, "node_modules/@earendil-works/pi-coding-agent");
export const PI_CLI = join(PI, "dist/bundle/cli.js");

/** Turns on the embedding model. It and its library are fetched as a user's would be, and kept between runs. */
export const embeddingEnv = {
	...Object.fromEntries(
		Object.entries(process.env).filter(([name]) =>
			/^(npm_config_registry|NODE_EXTRA_CA_CERTS|https?_proxy)/i.test(name),
		),
	),
	XDG_CACHE_HOME: join(tmpdir(), "pinion-test-cache"),
	PI_MEMORY_EMBEDDINGS: "true",
};

/** A scratch home and project, where Pi is offline and knows only the model server at `url`, if there is one. */
export function createSandbox(url, settings = {}) {
	const base = realpathSync(mkdtempSync(join(tmpdir(), "pinion-test-")));
	const [home, project, tmp] = ["home", "project", "tmp"].map((name) => join(base, name));
	for (const folder of [home, project, tmp]) mkdirSync(folder);
	const agentDir = join(home, ".pi/agent");
	const env = {
		PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
		HOME: home,
		TMPDIR: tmp,
		LANG: "C.UTF-8",
		SHELL: "/bin/sh",
		TERM: "xterm-256color",
		PI_OFFLINE: "1",
		// Its question would come between the steps of any test that has several sessions.
		PI_DREAM_ENABLE: "false",
		// Shared between sandboxes, as between a user's runs.
		NODE_COMPILE_CACHE: join(tmpdir(), "pinion-test-compile-cache"),
	};
	/** Writes a file; a relative path lies in the project. Anything but text or bytes is written as JSON. */
	const write = (path, content) => {
		const file = resolve(project, path);
		mkdirSync(dirname(file), { recursive: true });
		writeFileSync(file, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
		return file;
	};
	write(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
	const defaults = url ? { defaultProvider: "scripted", defaultModel: "one" } : {};
	write(join(agentDir, "settings.json"), { ...defaults, retry: { baseDelayMs: 10 }, ...settings });
	if (url) {
		const cost = { input: 10, output: 100, cacheRead: 0, cacheWrite: 0 };
		const models = ["one", "two"].map((id) => ({ id, reasoning: true, input: ["text", "image"], cost }));
		const scripted = { baseUrl: url, api: "openai-completions", apiKey: "key", models };
		write(join(agentDir, "models.json"), { providers: { scripted } });
	}
	return {
		base,
		home,
		project,
		agentDir,
		env,
		write,
		read: (path, encoding = "utf8") => readFileSync(resolve(project, path), encoding),
		/** Every file in the sandbox that holds `text`. */
		filesHolding(text) {
			// grep passes over what goes while it looks, as the journal's working folders do.
			const { stdout } = spawnSync("grep", ["-rlsF", "--devices=skip", "--", text, base], { encoding: "utf8" });
			return stdout.split("\n").filter(Boolean);
		},
		git: (...args) => execFileSync("git", args, { cwd: project, env, encoding: "utf8", stdio: "pipe" }),
		// Processes that are still ending may write here for a moment.
		remove: () => rm(base, { recursive: true, force: true, maxRetries: 20 }),
	};
}
