import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hashOf } from "../../core/hash.ts";
import { statePath } from "../../core/paths.ts";
import { projectRoot } from "../../core/settings.ts";

/** Worktrees share their main checkout's memory, and a subagent its session's. */
export function memoryFolder(ctx: ExtensionContext): string {
	return join(projectRoot(ctx.sessionManager.getCwd()), ".pi", "memory");
}

/** The state of a project's dreams, which is outside it. */
export function dreamFile(ctx: ExtensionContext): string {
	return statePath("dreams", `${hashOf(memoryFolder(ctx))}.json`);
}
