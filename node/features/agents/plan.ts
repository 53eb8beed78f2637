// Checks an assignment and works out all that its child needs, so that a bad one fails before anything has started.
import { statSync } from "node:fs";
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { displayPath, resolvePath } from "../../core/paths.ts";
import { projectRoot } from "../../core/settings.ts";
import type { Settings } from "../../core/settings-table.ts";
import type { Assignment } from "../delegation.ts";
import type { Kit } from "../kit.ts";
import { type Agent, findAgent, readCatalog, type Scope } from "./catalog.ts";
import { delegableModels } from "./models.ts";

export interface Plan extends Omit<Assignment, "model"> {
	model: Model<Api>;
	prompt: string;
	tools: string[];
}

/** Pi's tools that change nothing, which an agent may name even when the parent does not use them. */
const READ_ONLY = ["grep", "find", "ls"];
/** Tools that call other tools. With one of these a child could delegate. */
const ORCHESTRATING = ["subagent", "codemode", "tool_search"];
const SHARED = ["trail_find_code", "trail_find_all", "trail_file_api", "trail_trace_calls", "trail_repo_map"];

/** Provider and model are looked up separately: in the call, the overrides, the agent's file, the settings, the parent. */
function modelFor(ctx: ExtensionContext, settings: Settings, agent: Agent, asked: string | undefined): Model<Api> {
	const override = settings.agent_overrides[agent.name] ?? {};
	const pick = (key: "provider" | "model", setting: string) =>
		override[key] === null ? undefined : override[key] || agent[key] || setting || undefined;
	const provider = asked ? undefined : pick("provider", settings.agent_provider);
	const id = asked ?? pick("model", settings.agent_model) ?? ctx.model?.id;
	const matches = delegableModels(ctx).filter((model) =>
		model.id === id ? !provider || model.provider === provider : `${model.provider}/${model.id}` === id,
	);
	const model = matches.find((match) => match.provider === ctx.model?.provider) ?? matches[0];
	if (!model)
		throw new Error(
			`The model ${provider ? `${provider}/` : ""}${id} is not available to ${agent.name}. list_models shows those that are.`,
		);
	return model;
}

function toolsFor({ pi, tools }: Kit, agent: Agent): string[] {
	const known = pi.getAllTools().map(({ name }) => name);
	const isLent = (name: string) => !ORCHESTRATING.includes(name) && (tools.replaced.has(name) || !tools.ours.has(name));
	const active = pi.getActiveTools().filter(isLent);
	const named = (name: string) => agent.tools?.some((wanted) => wanted.toLowerCase() === name.toLowerCase());
	const own = agent.tools ? [...active, ...READ_ONLY].filter(named) : active;
	if (agent.tools?.length && own.length === 0)
		throw new Error(
			`${agent.name} can use none of its tools (${agent.tools.join(", ")}). There are: ${active.join(", ")}.`,
		);
	return [...new Set([...own, ...SHARED])].filter((name) => known.includes(name));
}

function withSettings(prompt: string, settings: Settings): string {
	return prompt.replace(/\{\{SETTINGS(?::([^}]*))?\}\}/g, (_match, list?: string) =>
		JSON.stringify(
			settings,
			list?.split(",").map((key) => key.trim()),
		),
	);
}

export async function plan(kit: Kit, ctx: ExtensionContext, assignment: Assignment, scope?: Scope): Promise<Plan> {
	const agent = findAgent(readCatalog(ctx.cwd, scope), assignment.agent);
	const cwd = resolvePath(assignment.cwd, ctx.cwd);
	if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`There is no folder ${cwd}.`);
	const settings = kit.settings(ctx);
	const model = modelFor(ctx, settings, agent, assignment.model);
	if (agent.fromProject) {
		const { file, fromProject, description, ...fields } = agent;
		const message = `${displayPath(file, ctx.cwd)}\nTools: ${agent.tools?.join(", ") ?? "all"}\n\n${agent.prompt}`;
		const question = { title: `Run this project's agent "${agent.name}"?`, message, signal: ctx.signal };
		if (!(await kit.consent(ctx, { project: projectRoot(ctx.cwd), kind: "agent", fields }, question))) {
			throw new Error(`The user has not agreed to run the project's agent "${agent.name}".`);
		}
	}
	return {
		...assignment,
		agent: agent.name,
		cwd,
		model,
		prompt: withSettings(agent.prompt, settings),
		tools: toolsFor(kit, agent),
	};
}
