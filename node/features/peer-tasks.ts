// How a peer reaches a session's task list. The tasks feature provides it, and node/extension.ts hands it to coms.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** Who asks, as the holder of the list knows them. */
export interface Asker {
	id: string;
	name: string;
	project: string;
}

export type TaskRequest =
	| { verb: "list" }
	| { verb: "get" | "delete"; taskId: string }
	| { verb: "update"; taskId: string; fields: Record<string, unknown> }
	/** With `report`, a last task waits for all of them. */
	| { verb: "create"; tasks: { subject: string; description: string }[]; report: boolean };

/** Answers in words, or throws the reason for a refusal. */
export type PeerTasks = (ctx: ExtensionContext, asker: Asker, request: TaskRequest) => Promise<string>;
