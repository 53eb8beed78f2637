import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Static, type TSchema, Type } from "typebox";
import { childName } from "../../core/children.ts";
import { textResult } from "../../core/tools.ts";
import type { Kit } from "../kit.ts";
import type { Answer, TrailSession } from "./session.ts";

export const FIND_CODE = "trail_find_code";
export const BLAST_DEPTH = 2;
const REPO_MAP = "trail_repo_map";
const REDIRECT = `You have had the overview in this session. Call ${FIND_CODE} with what you are looking for.`;
const namespace = {
	name: "trail",
	description: "a symbol's callers and callees, a file's API, regex search, repo overview, what the diff affects",
};

const upTo = (maximum: number, description?: string) =>
	Type.Optional(Type.Integer({ minimum: 1, maximum, description }));
const within = Type.Optional(Type.String({ description: "Only in this file or folder" }));

type Tool<P extends TSchema> = Pick<ToolDefinition<P>, "name" | "label" | "description" | "parameters">;

function hasHadOverview({ sessionManager }: ExtensionContext): boolean {
	return sessionManager.getBranch().some((entry) => {
		const message = entry.type === "message" ? entry.message : undefined;
		return message?.role === "toolResult" && message.toolName === REPO_MAP && !message.isError;
	});
}

export function addTools(kit: Kit, session: (ctx: ExtensionContext) => Promise<TrailSession>): void {
	function add<P extends TSchema>(
		tool: Tool<P>,
		run: (trail: TrailSession, params: Static<P>, ctx: ExtensionContext, id: string) => Promise<Pick<Answer, "text">>,
	): void {
		const definition: ToolDefinition<P> = {
			...tool,
			// The gate names this one, so it is always declared.
			namespace: tool.name === FIND_CODE ? undefined : namespace,
			annotations: { readOnlyHint: true },
			execute: async (id, params, _signal, _onUpdate, ctx) =>
				textResult((await run(await session(ctx), params, ctx, id)).text),
		};
		kit.tools.add((ctx) => (ctx.isProjectTrusted() ? definition : undefined));
	}

	add(
		{
			name: FIND_CODE,
			label: "Find Code",
			description:
				"Find code by a question or an identifier, as ranked path:line references. Use it before grep, find or read.",
			parameters: Type.Object({ query: Type.String(), limit: upTo(20), path: within }),
		},
		(trail, { query, limit = 8, path }, ctx) => trail.findCode(ctx, query, limit, path),
	);
	add(
		{
			name: "trail_find_all",
			label: "Find All",
			description: "Search the source files in the code map for a regex. Each match names the declaration around it.",
			parameters: Type.Object({
				pattern: Type.String(),
				path: within,
				fixed: Type.Optional(Type.Boolean({ description: "The pattern is literal text" })),
			}),
		},
		(trail, { pattern, fixed, path }, ctx) => trail.findAll(ctx, pattern, fixed, path),
	);
	add(
		{
			name: "trail_file_api",
			label: "File API",
			description: "Show a source file's API from the code map: signatures with their lines, and no bodies.",
			parameters: Type.Object({ path: Type.String() }),
		},
		(trail, { path }, ctx) => trail.fileApi(ctx, path),
	);
	add(
		{
			name: "trail_trace_calls",
			label: "Trace Calls",
			description: "Trace a symbol's callers or callees in the code map, through imports and scopes.",
			parameters: Type.Object({
				symbol: Type.String({ description: "name, Owner.name or path:name" }),
				direction: Type.Optional(
					Type.Enum(["in", "out"], { type: "string", description: "in (default): callers. out: callees" }),
				),
				depth: upTo(10, "Default 1"),
			}),
		},
		(trail, { symbol, direction = "in", depth = 1 }, ctx) => trail.traceCalls(ctx, symbol, direction, depth),
	);

	/** Who has had an overview that the session's entries do not show: subagents, and a call in the same message. */
	const served = new Set<string>();
	kit.pi.on("agent_settled", () => void served.delete(""));
	add(
		{
			name: REPO_MAP,
			label: "Repo Map",
			description:
				"Give an overview of the repository from the code map: folders and their most used names. Once a session.",
			parameters: Type.Object({ max_dirs: upTo(30, "Default 16") }),
		},
		async (trail, { max_dirs = 16 }, ctx, id) => {
			// A subagent's calls have its id before their own.
			const caller = childName(ctx) ? (id.split("/")[0] ?? "") : "";
			if (served.has(caller) || (!caller && hasHadOverview(ctx))) return { text: REDIRECT };
			served.add(caller);
			return trail.repoMap(ctx, max_dirs).catch((error) => {
				served.delete(caller);
				throw error;
			});
		},
	);
	add(
		{
			name: "trail_refresh",
			label: "Refresh Map",
			description: "Rebuild the code map from every file. It follows changes by itself, so this is rarely needed.",
			parameters: Type.Object({}),
		},
		(trail, _params, ctx) => trail.refresh(ctx),
	);
	add(
		{
			name: "trail_blast_radius",
			label: "Blast Radius",
			description:
				"List the code that the uncommitted diff affects: what it changes or removes, and what depends on that.",
			parameters: Type.Object({ depth: upTo(10, `Default ${BLAST_DEPTH}`) }),
		},
		(trail, { depth = BLAST_DEPTH }, ctx) => trail.blastRadius(ctx, depth),
	);
}
