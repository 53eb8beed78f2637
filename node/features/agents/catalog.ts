// Agents are Markdown files: ours, then the user's, then the project's, each overriding the last by name.

import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { getAgentDir, parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { upTo } from "../../core/limits.ts";
import { displayPath, packageRoot } from "../../core/paths.ts";
import { readText } from "../../core/state.ts";

export type Scope = "user" | "project" | "both";

export interface Agent {
	name: string;
	description: string;
	/** Absent for the default set. */
	tools?: string[];
	model?: string;
	provider?: string;
	prompt: string;
	file: string;
	fromProject: boolean;
}

export interface Catalog {
	agents: Map<string, Agent>;
	/** Why each file that could not be used was left out, by its name without `.md`. */
	broken: Map<string, string>;
}

const MOST_MB = 1;
const BUNDLED = join(packageRoot, "node/features/agents/bundled");

export function parseAgent(text: string): Omit<Agent, "file" | "fromProject"> {
	const { frontmatter, body } = parseFrontmatter<Record<string, unknown>>(text.replace(/^\uFEFF?\s*/, ""));
	const fields = new Map(Object.entries(frontmatter).map(([key, value]) => [key.toLowerCase(), value ?? undefined]));
	const word = (key: string) => (fields.get(key) === undefined ? undefined : String(fields.get(key)).trim());
	const [name, description] = [word("name"), word("description")];
	if (!name || !description) throw new Error("its front matter needs a name and a description");
	// A YAML list reads as its items joined by commas.
	const tools = word("tools")
		?.split(/[\s,]+/)
		.filter(Boolean);
	return { name, description, tools, model: word("model"), provider: word("provider"), prompt: body };
}

function projectFolder(cwd: string): string | undefined {
	const folder = join(cwd, ".pi", "agents");
	if (existsSync(folder)) return folder;
	return cwd === dirname(cwd) ? undefined : projectFolder(dirname(cwd));
}

export function readCatalog(cwd: string, scope: Scope = "both"): Catalog {
	const catalog: Catalog = { agents: new Map(), broken: new Map() };
	const project = scope === "user" ? undefined : projectFolder(cwd);
	for (const folder of [BUNDLED, scope === "project" ? undefined : join(getAgentDir(), "agents"), project]) {
		if (!folder || !existsSync(folder)) continue;
		for (const name of readdirSync(folder).filter((entry) => /\.md$/i.test(entry))) {
			const file = join(folder, name);
			try {
				const agent = { ...parseAgent(readText(upTo(MOST_MB, file))), file, fromProject: folder === project };
				catalog.agents.set(agent.name.toLowerCase(), agent);
			} catch (error) {
				// The agent that it was meant to replace must not run in its place.
				const stem = name.slice(0, -3).toLowerCase();
				catalog.agents.delete(stem);
				catalog.broken.set(stem, `${displayPath(file, cwd)} cannot be used: ${messageOf(error)}`);
			}
		}
	}
	return catalog;
}

export function findAgent({ agents, broken }: Catalog, name: string): Agent {
	const agent = agents.get(name.toLowerCase());
	if (agent) return agent;
	const known = `There is no agent "${name}". There are: ${[...agents.keys()].join(", ")}.`;
	throw new Error(broken.get(name.toLowerCase()) ?? [known, ...broken.values()].join("\n"));
}
