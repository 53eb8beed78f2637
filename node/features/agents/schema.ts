import { type Static, Type } from "typebox";

const MOST_TASKS = 8;
const MOST_STEPS = 16;

const text = (description: string) => Type.Optional(Type.String({ description }));
const flag = (description: string) => Type.Optional(Type.Boolean({ description }));

const details = {
	cwd: text("Its working folder. Default: yours"),
	model: text("provider/model-id, from list_models"),
	estimatedSeconds: Type.Optional(
		Type.Number({ minimum: 0, description: "Required unless async. Long work becomes async" }),
	),
	name: text("What the user sees it as"),
	taskId: text("A task to mark in progress and then completed, or -1"),
	persistSession: flag("Continue this agent's earlier conversation in this folder"),
};

const step = Type.Object({ agent: Type.String(), task: Type.String(), ...details });

export const parameters = Type.Object({
	agent: text("Single mode: the agent's name"),
	task: text("Single mode: all that it needs to know; it sees none of this conversation"),
	tasks: Type.Optional(Type.Array(step, { maxItems: MOST_TASKS, description: "Parallel mode" })),
	chain: Type.Optional(
		Type.Array(step, { maxItems: MOST_STEPS, description: "Chain mode: {previous} in a task is the answer before it" }),
	),
	...details,
	async: flag("Run in the background. The result arrives as a message: do not wait or poll"),
	fireAndForget: flag("Run in the background, and tell only the user when it ends"),
	asyncKill: text("Kill background jobs by name, agent or id prefix, or all"),
	agentScope: Type.Optional(
		Type.Enum(["user", "project", "both"], {
			type: "string",
			description: "Whose agents to use beside the built-in ones",
		}),
	),
	confirmProjectAgents: flag("Has no effect: the user always agrees once to a project's agent"),
});

export type Input = Static<typeof parameters>;
export type Step = Static<typeof step>;
