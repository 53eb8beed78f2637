// A child has no extensions of its own. Its tools are its parent's, and each call passes the parent's live handlers,
// so that whatever gates, replaces or records a tool there does so for the child too, in the state that it is in now.
import type {
	AgentSession,
	ExtensionContext,
	ExtensionRunner,
	ExtensionUIContext,
	ToolCallEvent,
	ToolDefinition,
	ToolResultEvent,
} from "@earendil-works/pi-coding-agent";
import { markAsChild } from "../../core/children.ts";
import { messageOf } from "../../core/errors.ts";

export interface Child {
	id: string;
	name: string;
	cwd: string;
	tools: string[];
	signal: AbortSignal;
	abort(): void;
}

/** Dialogs that bear the child's name, and close when it ends. */
function namedUi(ui: ExtensionUIContext, { name, signal }: Child): ExtensionUIContext {
	const named = (text: string) => `[${name}] ${text}`;
	const until = (options: { signal?: AbortSignal } = {}) => ({
		...options,
		signal: AbortSignal.any([signal, options.signal ?? signal]),
	});
	return {
		...ui,
		select: (title, choices, options) => ui.select(named(title), choices, until(options)),
		confirm: (title, message, options) => ui.confirm(named(title), message, until(options)),
		input: (title, placeholder, options) => ui.input(named(title), placeholder, until(options)),
		editor: (title, text) => ui.editor(named(title), text),
		notify: (message, level) => ui.notify(named(message), level),
	};
}

/** The parent's runner, handing out contexts that have the child's folder, signal and name. */
function runnerFor(parent: AgentSession, child: Child): ExtensionRunner {
	const runner = parent.extensionRunner;
	function createContext(): ExtensionContext {
		const ctx = runner.createContext();
		const own = { cwd: child.cwd, signal: child.signal, abort: child.abort, ui: namedUi(ctx.ui, child) };
		markAsChild(ctx, child);
		return Object.defineProperties(ctx, Object.getOwnPropertyDescriptors(own));
	}
	return Object.assign(Object.create(runner), { createContext });
}

/** One of the parent's tools, for a child. `ready` resolves while the parent's extensions are not being reloaded. */
export function borrowTool(
	parent: AgentSession,
	definition: ToolDefinition,
	child: Child,
	ready: () => Promise<void>,
): ToolDefinition {
	const toolName = definition.name;
	const runner = () => ready().then(() => runnerFor(parent, child));

	const run: ToolDefinition["execute"] = async (toolCallId, input, signal, onUpdate) => {
		const before = await runner();
		const verdict = await before.emitToolCall({ type: "tool_call", toolName, toolCallId, input } as ToolCallEvent);
		if (verdict?.block) throw new Error(verdict.reason ?? "The call was blocked.");
		const current = parent.getToolDefinition(toolName);
		if (!current) throw new Error(`The tool ${toolName} is gone.`);
		const result = await current
			.execute(toolCallId, input, signal, onUpdate, before.createToolContext(toolCallId, signal))
			.catch((error) => ({
				content: [{ type: "text" as const, text: messageOf(error) }],
				details: undefined,
				isError: true,
			}));
		const event = { type: "tool_result", toolName, toolCallId, input, isError: false, ...result };
		const changes = Object.entries((await (await runner()).emitToolResult(event as ToolResultEvent)) ?? {});
		return { ...result, ...Object.fromEntries(changes.filter(([, value]) => value !== undefined)) };
	};

	return {
		...definition,
		exposure: "direct",
		async execute(id, ...rest) {
			// Ids need to be unique only within one conversation.
			const toolCallId = `${child.id}/${id}`;
			try {
				return await run(toolCallId, ...rest);
			} finally {
				const ended = {
					type: "tool_execution_end",
					toolName,
					toolCallId,
					result: { content: [] },
					isError: false,
				} as const;
				await (await runner()).emit(ended);
			}
		},
	};
}
