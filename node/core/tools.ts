import {
	type AgentSession,
	type AgentToolResult,
	createToolSearchExtension,
	type ExtensionAPI,
	type ExtensionContext,
	type ToolCallEvent,
	type ToolCallEventResult,
	type ToolDefinition,
	type ToolInfo,
	type ToolNamespace,
} from "@earendil-works/pi-coding-agent";
import type { TSchema } from "typebox";
import { findLive } from "./live-session.ts";
import { displayPath } from "./paths.ts";

/** The stages of the `tool_call` pipeline, in order. The first one to block a call ends it. */
const STAGES = ["selection", "rules", "gates", "approval", "journal"] as const;
export type Stage = (typeof STAGES)[number];

export const TOOL_SEARCH = "tool_search";
const REFRESH = "_refreshToolRegistry";

type Verdict = ToolCallEventResult | undefined;
export type Check = (event: ToolCallEvent, ctx: ExtensionContext) => Verdict | Promise<Verdict>;
type Command = Parameters<ExtensionAPI["registerCommand"]>[1];

/** A tool's plain answer. */
export function textResult<D = undefined>(text: string, details?: D): AgentToolResult<D> {
	return { content: [{ type: "text", text }], details: details as D };
}

function isBuiltIn({ source, path }: ToolInfo["sourceInfo"]): boolean {
	return source === "builtin" || path.startsWith("builtin:");
}

/** An extension's file, or its package, since one package may hold many. */
function nameOf({ origin, baseDir, path }: ToolInfo["sourceInfo"]): string {
	return displayPath(origin === "package" && baseDir ? baseDir : path);
}

/** Pi rebuilds all of a session's tools and its system prompt for each new one. This has it wait for the last. */
function refreshingOnce(session: AgentSession | undefined, register: () => void): void {
	const refresh = session && Reflect.get(session, REFRESH);
	if (refresh) Reflect.set(session, REFRESH, () => {});
	try {
		register();
	} finally {
		if (refresh) Reflect.set(session, REFRESH, refresh);
		refresh?.call(session);
	}
}

/** Our tools and commands, and the one ordered pipeline that every tool call passes. */
export class Tools {
	readonly #pi: ExtensionAPI;
	readonly #checks = new Map<Stage, Check[]>(STAGES.map((stage) => [stage, []]));
	readonly #registrations: ((ctx: ExtensionContext, present: ToolInfo[]) => void)[] = [];
	/** The names of the tools that we have registered. */
	readonly ours = new Set<string>();
	/** The names of Pi's own tools that ours stand in for. */
	readonly replaced = new Set<string>();
	/** Each tool or `/command` of ours that another extension has too, and that extension. */
	readonly yielded = new Map<string, string>();
	#allows: (name: string) => boolean = () => true;

	constructor(pi: ExtensionAPI) {
		this.#pi = pi;
		pi.on("tool_call", (event, ctx) => this.vet(event, ctx));
		// This event follows every extension's `session_start`, so all their names are known, whichever loaded first.
		pi.on("resources_discover", (_event, ctx) => {
			const present = pi.getAllTools();
			refreshingOnce(findLive(ctx)?.session, () => {
				for (const register of this.#registrations.splice(0)) register(ctx, present);
			});
			this.#enableSearch();
		});
		// Moving in the tree restores the tools of that point, which may be from before we were installed.
		pi.on("session_tree", () => this.#enableSearch());
		pi.on("before_agent_start", (event) => {
			const section = this.#describeDeferred();
			if (section) event.systemPromptOptions.sections.more_tools = section;
		});
	}

	/**
	 * Registers once the session has started. A tool replaces a built-in, but yields to another extension's. Given a
	 * `namespace` it is deferred: the system prompt names the namespace, and `tool_search` or `activate` loads the tool.
	 */
	add<P extends TSchema, D, S>(
		tool: ToolDefinition<P, D, S> | ((ctx: ExtensionContext) => ToolDefinition<P, D, S> | undefined),
	): void {
		this.#registrations.push((ctx, present) => {
			const definition = typeof tool === "function" ? tool(ctx) : tool;
			if (!definition) return;
			const { name, namespace } = definition;
			const owner = present.find((other) => other.name === name)?.sourceInfo;
			if (owner && !isBuiltIn(owner)) {
				this.yielded.set(name, nameOf(owner));
				return;
			}
			if (owner) this.replaced.add(name);
			this.ours.add(name);
			this.#pi.registerTool(namespace ? { exposure: "deferred", ...definition } : definition);
		});
	}

	/** Registers a slash command likewise. Pi would rename both of two with one name. */
	addCommand(name: string, command: Command, wanted: () => boolean = () => true): void {
		this.#registrations.push(() => {
			if (!wanted()) return;
			const isRival = (other: { name: string; source: string }) =>
				other.source === "extension" && other.name.replace(/:\d+$/, "") === name;
			const owner = this.#pi.getCommands().find(isRival)?.sourceInfo;
			if (owner) this.yielded.set(`/${name}`, nameOf(owner));
			else this.#pi.registerCommand(name, command);
		});
	}

	/** Declares a namespace's deferred tools from the next request on. */
	activate(namespace: ToolNamespace): void {
		const tools = this.#deferred().filter((tool) => tool.namespace?.name === namespace.name);
		this.#pi.setActiveTools([...this.#pi.getActiveTools(), ...tools.map((tool) => tool.name)]);
	}

	/** Keeps the system prompt from naming deferred tools that the user's selection excludes. */
	limit(allows: (name: string) => boolean): void {
		this.#allows = allows;
	}

	check(stage: Stage, check: Check): void {
		this.#checks.get(stage)?.push(check);
	}

	/** Passes a call through the pipeline, or through some of its stages. */
	async vet(event: ToolCallEvent, ctx: ExtensionContext, stages: readonly Stage[] = STAGES): Promise<Verdict> {
		for (const check of stages.flatMap((stage) => this.#checks.get(stage) ?? [])) {
			const verdict = await check(event, ctx);
			if (verdict?.block) return verdict;
		}
		return undefined;
	}

	#deferred(): ToolInfo[] {
		const isWanted = ({ name, exposure }: ToolInfo) => exposure === "deferred" && this.ours.has(name);
		return this.#pi.getAllTools().filter((tool) => isWanted(tool) && this.#allows(tool.name));
	}

	#enableSearch(): void {
		const pi = this.#pi;
		if (this.#deferred().length === 0 || !this.#allows(TOOL_SEARCH)) return;
		// `pi --no-extensions` leaves Pi's own out.
		if (!pi.getAllTools().some((tool) => tool.name === TOOL_SEARCH)) createToolSearchExtension()(pi);
		pi.setActiveTools([...pi.getActiveTools(), TOOL_SEARCH]);
	}

	/** It does not change as tools are loaded, so that the start of a request stays cached. */
	#describeDeferred(): string | undefined {
		const groups = Map.groupBy(this.#deferred(), (tool) => tool.namespace?.name);
		if (groups.size === 0 || !this.#pi.getActiveTools().includes(TOOL_SEARCH)) return undefined;
		const lines = [...groups].map(([name, [first]]) => `- ${name}: ${first?.namespace?.description}`);
		return [`Load these tools with ${TOOL_SEARCH} when you need them:`, ...lines].join("\n");
	}
}
