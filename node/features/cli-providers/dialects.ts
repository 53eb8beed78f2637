// How each agent's command-line program is started, and what its lines of JSON mean.
import { stripVTControlCharacters } from "node:util";
import type { CLI_AGENTS } from "../../core/settings-table.ts";

// biome-ignore lint/suspicious/noExplicitAny: another program's output, of which each reader takes what it knows
export type Line = Record<string, any>;

export interface Ending {
	error?: string;
	tokens: { input?: number; output?: number; cacheRead?: number; cacheWrite?: number };
	cost?: number;
}

/** What one line adds. The program's own tool calls are shown as thinking. */
export interface Meaning {
	text?: string;
	thinking?: string;
	ending?: Ending;
}

export interface Listed {
	id: string;
	name: string;
}

export interface Dialect {
	program: string;
	/** The prompt goes on standard input. */
	args: string[];
	/** The arguments that switch its permission checks off. */
	unchecked: string[];
	read(line: Line): Meaning | undefined;
	/** Its models, or how to ask it for them. */
	models: Listed[] | { args: string[]; input?: string; parse(output: string): Listed[] };
}

const STREAM = ["--output-format", "stream-json"];

function toolUse(name: unknown, input: Line = {}): Meaning {
	const subject = input.command ?? input.file_path ?? input.path ?? input.pattern ?? "";
	return { thinking: `\n→ ${name} ${String(subject).split("\n")[0]}\n` };
}

const claude: Dialect = {
	program: "claude",
	args: ["-p", "--verbose", ...STREAM, "--include-partial-messages"],
	unchecked: ["--dangerously-skip-permissions"],
	read({ type, event, message, parent_tool_use_id: ofSubagent, usage = {}, ...rest }) {
		if (type === "stream_event" && !ofSubagent) return { text: event.delta?.text, thinking: event.delta?.thinking };
		if (type === "assistant") {
			const calls: Line[] = message.content.filter((part: Line) => part.type === "tool_use");
			return { thinking: calls.map(({ name, input }) => toolUse(name, input).thinking).join("") };
		}
		if (type !== "result") return undefined;
		const denied = new Set((rest.permission_denials ?? []).map((denial: Line) => denial.tool_name));
		const {
			input_tokens: input,
			output_tokens: output,
			cache_read_input_tokens: cacheRead,
			cache_creation_input_tokens: cacheWrite,
		} = usage;
		return {
			text: denied.size > 0 ? `\n\n(Claude's own permission checks refused: ${[...denied].join(", ")}.)` : undefined,
			ending: {
				error: rest.is_error ? rest.errors?.join("\n") || rest.result || rest.subtype : undefined,
				tokens: { input, output, cacheRead, cacheWrite },
				cost: rest.total_cost_usd,
			},
		};
	},
	models: {
		args: ["-p", "--verbose", ...STREAM, "--input-format", "stream-json"],
		input: `${JSON.stringify({ type: "control_request", request_id: "models", request: { subtype: "initialize" } })}\n`,
		parse(output) {
			const answer = output.split("\n").find((line) => line.includes('"control_response"')) ?? "{}";
			const models: Line[] = JSON.parse(answer).response?.response?.models ?? [];
			return models.map(({ value, displayName }) => ({ id: value, name: displayName }));
		},
	},
};

const cursor: Dialect = {
	program: "agent",
	args: ["--print", ...STREAM, "--stream-partial-output"],
	unchecked: ["--trust", "--force"],
	read({ type, subtype, message, usage = {}, ...rest }) {
		// Its other assistant lines repeat what has streamed: one before each tool call, and one at the end.
		if (type === "assistant" && rest.timestamp_ms !== undefined && rest.model_call_id === undefined) {
			return { text: message.content.map((part: Line) => part.text ?? "").join("") };
		}
		if (type === "thinking") return { thinking: rest.text };
		if (type === "tool_call" && subtype === "started") {
			const [name, call] = Object.entries<Line>(rest.tool_call)[0] ?? [];
			return toolUse(call?.name ?? name?.replace("ToolCall", ""), call?.args);
		}
		if (type !== "result") return undefined;
		const {
			inputTokens: input,
			outputTokens: output,
			cacheReadTokens: cacheRead,
			cacheWriteTokens: cacheWrite,
		} = usage;
		return {
			ending: {
				error: rest.is_error ? rest.result || subtype : undefined,
				tokens: { input, output, cacheRead, cacheWrite },
			},
		};
	},
	models: {
		args: ["--list-models"],
		parse: (output) =>
			[...stripVTControlCharacters(output).matchAll(/^\s*(\S+) - (.+?)(?: +\((?:default|current)[^)]*\))?\s*$/gm)].map(
				([, id = "", name = ""]) => ({ id, name }),
			),
	},
};

const gemini: Dialect = {
	program: "gemini",
	args: STREAM,
	unchecked: ["--skip-trust", "--approval-mode=yolo"],
	read({ type, role, content, stats = {}, ...rest }) {
		if (type === "message" && role === "assistant") return { text: content };
		if (type === "tool_use") return toolUse(rest.tool_name, rest.parameters);
		if (type !== "result") return undefined;
		const { input_tokens: all = 0, cached = 0, output_tokens: output } = stats;
		const error = rest.status === "success" ? undefined : (rest.error?.message ?? "It reported an error.");
		return { ending: { error, tokens: { input: all - cached, cacheRead: cached, output } } };
	},
	// It cannot list its models, but resolves these names to the present ones.
	models: ["auto", "pro", "flash", "flash-lite"].map((id) => ({ id, name: `Gemini ${id}` })),
};

export type CliName = (typeof CLI_AGENTS)[number];
export const DIALECTS: Record<CliName, Dialect> = { claude, cursor, gemini };
