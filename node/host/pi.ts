// All that the host takes from Pi beyond its public API. package.json pins Pi's version for the sake of this file.
import { readdirSync, readFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import { pathToFileURL } from "node:url";
import type { AgentSession, InlineExtension, KeybindingsManager, Theme } from "@earendil-works/pi-coding-agent";

/** A file in Pi's dist folder. */
export function piFile(path: string): URL {
	const manifest = findPackageJSON("@earendil-works/pi-coding-agent", import.meta.filename) as string;
	return new URL(`dist/${path}`, pathToFileURL(manifest));
}

/** Loads the bundle that Pi's CLI runs, in half the time of the plain import, and shares its modules with our build. */
export async function loadPi(): Promise<void> {
	const chunk = readdirSync(piFile("bundle/chunks")).find((name) => name.startsWith("virtual-modules-"));
	const { VIRTUAL_MODULES } = await import(piFile(`bundle/chunks/${chunk}`).href);
	Reflect.set(globalThis, Symbol.for("pinion.pi-modules"), VIRTUAL_MODULES);
	Object.assign(process.env, { PI_CODING_AGENT: "true", AI_AGENT: "pi" });
}

/** Makes `fetch` honour the proxy variables and Pi's idle timeout, as in the CLI. */
export async function configureHttp(idleTimeoutMs: number): Promise<void> {
	// The bundle has the function, and the HTTP library loaded, but names it only in the CLI's own import.
	const cli = readFileSync(piFile("bundle/cli-runtime.js"), "utf8");
	const [, chunk] = /configureHttpDispatcher[^"]*from"([^"]+)"/.exec(cli) ?? [];
	const { configureHttpDispatcher } = await import(piFile(`bundle/${chunk}`).href);
	configureHttpDispatcher(idleTimeoutMs);
}

/** Pi's key bindings with the user's changes; pi-tui's own lack the `app.*` ones. */
export async function loadKeybindings(agentDir: string): Promise<KeybindingsManager> {
	const { KeybindingsManager } = await import(piFile("core/keybindings.js").href);
	return KeybindingsManager.create(agentDir);
}

/** The CLI's llama.cpp support. It brings a second copy of much of Pi, so only its users should load it. */
export const llamaExtension: InlineExtension = {
	name: "llama.cpp",
	builtin: true,
	factory: async (pi) => (await import(piFile("extensions/llama/index.js").href)).default(pi),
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
