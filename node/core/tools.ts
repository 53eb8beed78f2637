import type {
	ExtensionAPI,
	ExtensionContext,
	ToolCallEvent,
	ToolCallEventResult,
	ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { TSchema } from "typebox";

/** The stages of the `tool_call` pipeline, in order. The first one to block a call ends it. */
const STAGES = ["selection", "rules", "gates", "approval", "journal"] as const;
export type Stage = (typeof STAGES)[number];

type Verdict = ToolCallEventResult | undefined;
export type Check = (event: ToolCallEvent, ctx: ExtensionContext) => Verdict | Promise<Verdict>;

/** Our tools, and the one ordered pipeline that every tool call passes. */
export class Tools {
	readonly #pi: ExtensionAPI;
	readonly #checks = new Map<Stage, Check[]>(STAGES.map((stage) => [stage, []]));

	constructor(pi: ExtensionAPI) {
		this.#pi = pi;
		pi.on("tool_call", (event, ctx) => this.vet(event, ctx));
	}

	/** Registers at `session_start`, where a tool replaces a built-in but yields to another extension's. */
	add<P extends TSchema, D, S>(
		tool: ToolDefinition<P, D, S> | ((ctx: ExtensionContext) => ToolDefinition<P, D, S>),
	): void {
		this.#pi.on("session_start", (_event, ctx) => this.#pi.registerTool(typeof tool === "function" ? tool(ctx) : tool));
	}

	check(stage: Stage, check: Check): void {
		this.#checks.get(stage)?.push(check);
	}

	async vet(event: ToolCallEvent, ctx: ExtensionContext): Promise<Verdict> {
		for (const check of [...this.#checks.values()].flat()) {
			const verdict = await check(event, ctx);
			if (verdict?.block) return verdict;
		}
		return undefined;
	}
}
