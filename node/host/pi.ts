// All that the host takes from Pi beyond its public API. package.json pins Pi's version for the sake of this file.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire, findPackageJSON } from "node:module";
import { join } from "node:path";
import type { AgentSession, InlineExtension, KeybindingsManager, Theme } from "@earendil-works/pi-coding-agent";

const load = createRequire(import.meta.filename);
const manifest = findPackageJSON("@earendil-works/pi-coding-agent", import.meta.filename) as string;

/** A file in Pi's dist folder. */
const piFile = (path: string) => join(manifest, "../dist", path);

export function runCli(): void {
	load(piFile("bundle/cli.js"));
}

/** Loads the bundle that Pi's CLI runs, in half the time of the plain import, and shares its modules with our build. */
export function loadPi(): void {
	const chunk = readdirSync(piFile("bundle/chunks")).find((name) => name.startsWith("virtual-modules-"));
	const { VIRTUAL_MODULES } = load(piFile(`bundle/chunks/${chunk}`));
	Reflect.set(globalThis, Symbol.for("pinion.pi-modules"), VIRTUAL_MODULES);
	Object.assign(process.env, { PI_CODING_AGENT: "true", AI_AGENT: "pi" });
}

/** Makes `fetch` honour the proxy variables and Pi's idle timeout, as in the CLI. */
export function configureHttp(idleTimeoutMs: number): void {
	// The bundle has the function, and the HTTP library loaded, but names it only in the CLI's own import.
	const cli = readFileSync(piFile("bundle/cli-runtime.js"), "utf8");
	const [, chunk] = /configureHttpDispatcher[^"]*from"([^"]+)"/.exec(cli) ?? [];
	const { configureHttpDispatcher } = load(piFile(`bundle/${chunk}`));
	configureHttpDispatcher(idleTimeoutMs);
}

/** Pi's key bindings with the user's changes; pi-tui's own lack the `app.*` ones. */
export function loadKeybindings(agentDir: string): KeybindingsManager {
	const { KeybindingsManager } = load(piFile("core/keybindings.js"));
	return KeybindingsManager.create(agentDir);
}

/** The CLI's llama.cpp support. It brings a second copy of much of Pi, so only its users should load it. */
export const llamaExtension: InlineExtension = {
	name: "llama.cpp",
	builtin: true,
	factory: (pi) => load(piFile("extensions/llama/index.js")).default(pi),
};

/** The theme that `initTheme` chose. */
export function currentTheme(): Theme {
	return Reflect.get(globalThis, Symbol.for("@earendil-works/pi-coding-agent:theme"));
}

/** Whether `agent_settled` handlers are running. Pi would then put a prompt off, and never say how it went. */
export function isSettling(session: AgentSession): boolean {
	return Reflect.get(session, "_isEmittingAgentSettled");
}

/** Whether a prompt is on its way to starting a run, which `isIdle` does not count. */
export function isPreparing(session: AgentSession): boolean {
	return Reflect.get(session, "_promptPreflightCount") > 0;
}
