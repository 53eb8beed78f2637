// Extensions' tool, message and entry renderers. Their pi-tui components are drawn as coloured text.
import { keyHint, keyText, type ToolRenderers } from "@earendil-works/pi-coding-agent";
import { type Component, Text } from "@earendil-works/pi-tui";
import { ansi } from "../../transcript/ansi.ts";
import type { Renderers } from "../../transcript/conversation.ts";
import { textOf } from "../../transcript/messages.ts";
import type { Section } from "../../transcript/sections.ts";
import type { ToolCall } from "../../transcript/tool-call.ts";
import type { Chat } from "../chat.ts";
import { currentTheme } from "../pi.ts";
import { OUR_EXTENSION } from "../runtime.ts";

type Drawn = Component | undefined;
type ResultArgument = Parameters<NonNullable<ToolRenderers["renderResult"]>>[0];

/** Our own drawing of these is better in a buffer than Pi's, unless another extension has replaced them. */
const NATIVE = ["read", "edit", "write", "bash", "grep", "find", "ls"];
const EXPAND = "app.tools.expand";
const HINTS: { keyText: typeof keyText; keyHint: typeof keyHint } = {
	keyText: (id) => (id === EXPAND ? "tab" : keyText(id)),
	keyHint: (id, text) => (id === EXPAND ? currentTheme().fg("muted", `tab ${text}`) : keyHint(id, text)),
};
// biome-ignore lint/suspicious/noControlCharactersInRegex: padding lies before a line's last colour codes
const PADDING = /(?<! ) +(?=(?:\x1b\[[\d;]*m)*$)/;

/** Draws components at the chat's width. A renderer that throws gives nothing, so that the plain form shows. */
export function drawComponent(chat: Chat, create: () => Drawn[]): Section | undefined {
	try {
		const components = create().filter((component) => component !== undefined);
		if (components.length === 0) return undefined;
		const lines = components.flatMap((component) => component.render(Math.max(chat.display.width - 2, 20)));
		return ansi(lines.map((line) => line.replace(PADDING, "")).join("\x1b[0m\n"));
	} catch (error) {
		console.error(error);
		return undefined;
	}
}

export function extensionRenderers(chat: Chat): Renderers {
	const { session } = chat;
	const memories = new WeakMap<ToolCall, { state: object; call?: Drawn; result?: Drawn }>();

	function definitionOf(name: string): ToolRenderers | undefined {
		if (!NATIVE.includes(name)) return session.getToolDefinition(name);
		const tools = session.extensionRunner.getAllRegisteredTools();
		return tools.find((tool) => tool.definition.name === name && tool.sourceInfo.path !== OUR_EXTENSION)?.definition;
	}

	function toolComponents(call: ToolCall): Drawn[] {
		const { renderCall, renderResult } =
			session.extensionRunner.resolveToolRenderers(call.name, () => definitionOf(call.name)) ?? {};
		if (!renderCall && !renderResult) return [];
		const memory = memories.get(call) ?? { state: {} };
		memories.set(call, memory);
		const view = { expanded: call.expanded ?? false, isPartial: !call.finished };
		const context = {
			...HINTS,
			...view,
			args: call.args,
			toolCallId: call.id,
			state: memory.state,
			cwd: chat.cwd,
			invalidate: () => chat.display.transcript.touch(call),
			executionStarted: call.stage === "running" || call.finished,
			argsComplete: call.stage !== "streaming",
			showImages: false,
			isError: call.stage === "failed",
			durationMs: call.durationMs,
			outputPad: 0,
		};
		const theme = currentTheme();
		memory.call =
			renderCall?.(call.args, theme, { ...context, lastComponent: memory.call }) ?? text(theme.bold(call.name));
		if (!call.result) return [memory.call];
		const { content, details } = call.result;
		const result = {
			content: typeof content === "string" ? [{ type: "text", text: content }] : content,
			details,
		} as ResultArgument;
		memory.result =
			renderResult?.(result, view, theme, { ...context, lastComponent: memory.result }) ?? text(textOf(content));
		return [memory.call, memory.result];
	}

	return {
		tool: (call) => drawComponent(chat, () => toolComponents(call)),
		message(message, expanded) {
			const render = session.extensionRunner.getMessageRenderer(message.customType);
			return drawComponent(chat, () => [render?.(message, { ...HINTS, expanded, outputPad: 0 }, currentTheme())]);
		},
		entry(entry, expanded) {
			const render = session.extensionRunner.getEntryRenderer(entry.customType);
			return drawComponent(chat, () => [render?.(entry, { ...HINTS, expanded }, currentTheme())]);
		},
	};
}

const text = (content: string): Component => new Text(content, 0, 0);
