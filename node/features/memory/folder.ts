import { createHash } from "node:crypto";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { statePath } from "../../core/paths.ts";
import { projectRoot } from "../../core/settings.ts";

/** Worktrees share their main checkout's memory, and a subagent its session's. */
export function memoryFolder(ctx: ExtensionContext): string {
	return join(projectRoot(ctx.sessionManager.getCwd()), ".pi", "memory");
}

/** The name under which what belongs to a memory folder is kept outside its project. */
export const stateName = (folder: string): string => createHash("sha256").update(folder).digest("hex").slice(0, 24);

/** The state of a project's dreams. */
export function dreamFile(ctx: ExtensionContext): string {
	return statePath("dreams", `${stateName(memoryFolder(ctx))}.json`);
}
