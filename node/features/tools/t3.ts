// T3's chat runs Pi in RPC mode. Saved selections apply to its sessions, but never to T3's own tools.
import { win32 } from "node:path";
import { type ExtensionContext, parseArgs } from "@earendil-works/pi-coding-agent";

const RUNTIME_MODES = ["approval-required", "auto-accept-edits", "auto", "full-access"];
/** It names the process, so that a Pi which this one starts is not taken for T3's. */
const MARK = `t3-v1:${process.pid}`;

/** Marks a launch by a T3 that is too old to do so itself. */
export function adoptLegacyLaunch(): void {
	const { env } = process;
	if (env.T3_PI_RESOURCE_PROFILES !== undefined || !env.T3_MCP_URL || !env.T3_MCP_BEARER_TOKEN) return;
	const args = parseArgs(process.argv.slice(2));
	const isChat = args.mode === "rpc" && !args.noSession && !args.noExtensions && !args.noTools;
	// The Windows rules take either slash.
	const hasBridge = args.extensions?.some((path) => win32.basename(path) === "pi-t3-mcp-extension.ts");
	if (isChat && hasBridge && RUNTIME_MODES.includes(env.T3_PI_RUNTIME_MODE ?? "")) env.T3_PI_RESOURCE_PROFILES = MARK;
}

export function isT3Session(ctx: ExtensionContext): boolean {
	return ctx.mode === "rpc" && process.env.T3_PI_RESOURCE_PROFILES === MARK;
}

export function isT3Tool(name: string): boolean {
	return /^mcp__t3[-_]code__\S+$/.test(name);
}
