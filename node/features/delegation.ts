// How other features reach subagents. node/extension.ts hands them this service.
import type { ExtensionContext, ToolNamespace } from "@earendil-works/pi-coding-agent";

export interface Assignment {
	agent: string;
	task: string;
	cwd: string;
	/** "provider/model-id", or an id alone. */
	model?: string;
	persistSession?: boolean;
}

/** How a piece of work ended. A failure's `text` is its reason. */
export interface Outcome {
	ok: boolean;
	text: string;
	cost: number;
	/** Whether its session ended under it, which is no fault of the work. */
	interrupted?: boolean;
}

/** Is told of each child before it starts. It may add to the task (`brief`) or to the system prompt, and ask to hear how it ended. */
export type Observer = (
	assignment: Assignment & { tools: string[] },
	ctx: ExtensionContext,
) => Promise<{ brief?: string; prompt?: string; ended?(outcome: Outcome): Promise<void> } | undefined>;

export interface Delegation {
	/** Runs a background job. Its result reaches the session's model only if it is to be `delivered`. */
	start(ctx: ExtensionContext, name: string, assignment: Assignment, options: { delivered: boolean }): Promise<Outcome>;
	/** Sends the session a prompt or slash command once it is idle. */
	prompt(ctx: ExtensionContext, text: string): Promise<Outcome>;
	observe(observer: Observer): void;
}

export const AGENTS: ToolNamespace = {
	name: "agents",
	description: "subagent (delegate work, in parallel or in the background), list_models",
};

/** The review loop's reviewers, which always run in the background. */
export const REVIEWERS = ["quality", "guidelines", "security", "docs", "spec"].map((focus) => `code-reviewer-${focus}`);

/** Checks that a task exists, and gives the way to set its status. */
export type LinkTask = (
	ctx: ExtensionContext,
	id: string,
) => (status: "pending" | "in_progress" | "completed") => Promise<void>;
