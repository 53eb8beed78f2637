// Keeps excluded tools from the model, whoever switches them on and however they are reached.
import type { SystemMessage } from "@earendil-works/pi-ai";
import {
	createCodemodeExtension,
	createToolSearchExtension,
	type ExtensionAPI,
	type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { findLive } from "../../core/live-session.ts";
import { isObject } from "../../core/state.ts";
import { TOOL_SEARCH } from "../../core/tools.ts";
import type { Kit } from "../kit.ts";
import { CODEMODE, type Selection } from "./selection.ts";

type PromptHandler = (event: { systemPromptOptions: { sections: Record<string, string> } }) => void;

/** Runs one of Pi's own extensions, unregistered, in a world that holds only the allowed tools. */
function overAllowed(pi: ExtensionAPI, selection: Selection, extension: (pi: ExtensionAPI) => unknown) {
	const parts: { tool?: ToolDefinition; onPrompt?: PromptHandler } = {};
	extension({
		...pi,
		getAllTools: () => pi.getAllTools().filter((tool) => selection.allows(tool.name)),
		registerTool: (tool: unknown) => Object.assign(parts, { tool }),
		on: (event: string, onPrompt: unknown) => event === "before_agent_start" && Object.assign(parts, { onPrompt }),
	} as unknown as ExtensionAPI);
	return parts;
}

export function enforce({ pi, tools }: Kit, selection: Selection): void {
	const isAllowed = ({ name }: { name: string }) => selection.allows(name);
	/** What codemode's part of the system prompt is for this turn, without the excluded tools. */
	let codemodeSection: string | null = null;

	function withoutExcluded(message: SystemMessage): SystemMessage {
		const sections = { ...message.sections };
		const dropLine = (line: string, name: string) => (selection.allows(name) ? line : "");
		if (sections.tools) sections.tools = sections.tools.replace(/^- (\S+): .*\n/gm, dropLine);
		if (sections[CODEMODE]) sections[CODEMODE] = codemodeSection;
		return {
			...message,
			sections: message.sections && sections,
			toolsAdded: message.toolsAdded?.filter(isAllowed),
			toolsRemoved: message.toolsRemoved?.filter(isAllowed),
		};
	}

	// A codemode script lists, searches and calls the tools of its context. Each extension instance has its own runner.
	pi.on("session_start", (_event, ctx) => {
		const runner = findLive(ctx)?.session.extensionRunner;
		if (!runner) return;
		const { createToolContext } = runner;
		// A subagent calls this on a stand-in for the runner, which has its own folder and signal.
		runner.createToolContext = function (...args) {
			const whole = createToolContext.apply(this, args);
			return Object.create(whole, { tools: { get: () => whole.tools.filter(isAllowed) } });
		};
	});

	// Calls that one tool makes of another pass here too.
	tools.check("selection", ({ toolName }) => {
		const reason = `Tool "${toolName}" is disabled by the effective /tools selection.`;
		return selection.allows(toolName) ? undefined : { block: true, reason };
	});

	pi.on("before_agent_start", (_event, ctx) => {
		selection.prune();
		selection.record(ctx);
		const sections: Record<string, string> = {};
		overAllowed(pi, selection, createCodemodeExtension()).onPrompt?.({ systemPromptOptions: { sections } });
		codemodeSection = sections[CODEMODE] ? `<${CODEMODE}>\n${sections[CODEMODE]}\n</${CODEMODE}>` : null;
	});

	pi.on("context_with_system", ({ messages }) => {
		if (selection.size === undefined) return undefined;
		return { messages: messages.map((message) => (message.role === "system" ? withoutExcluded(message) : message)) };
	});

	// Pi's search knows nothing of the selection. If it loaded an excluded tool, it is undone and run again without those.
	pi.on("tool_result", async ({ toolName, toolCallId, input, details }, ctx) => {
		const loaded = toolName === TOOL_SEARCH && isObject(details) && Array.isArray(details.loaded) ? details.loaded : [];
		if (loaded.every((name) => selection.allows(name))) return undefined;
		pi.setActiveTools(pi.getActiveTools().filter((name) => !loaded.includes(name)));
		const search = overAllowed(pi, selection, createToolSearchExtension()).tool;
		return search?.execute(toolCallId, input, undefined, undefined, ctx as Parameters<ToolDefinition["execute"]>[4]);
	});
}
