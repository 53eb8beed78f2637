// The write path as other features see it. The editing feature provides it, and extension.ts hands it on.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Edit, Plan } from "../workspace/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";

/**
 * Runs before each of the agent's writes, and refuses it by throwing. If a file changes while it waits, the tool call
 * starts over and it runs again.
 */
export type WriteGuard = (edits: Edit[], call: string | undefined, ctx: ExtensionContext) => Promise<void>;

export interface Writer {
	readonly workspace: Workspace;
	commit(edits: Edit[], call: string | undefined, ctx: ExtensionContext): Promise<Plan[]>;
}

export interface WritePath {
	session(ctx: ExtensionContext): Promise<Writer>;
	/** Guards run in the order in which they were added. */
	beforeWrite(guard: WriteGuard): void;
}
