// How each provider's API is asked to search, and where its stream holds the answer and the sources.

export interface Findings {
	answer: string;
	sources: (string | undefined)[];
	hasSearched: boolean;
	/** Why a search or the answer failed, where the stream itself succeeded. */
	trouble?: string;
}

/** Follows one question, which may take several requests. */
export interface Dialect {
	/** Adds the search tool to the request that Pi built. */
	request(payload: never): unknown;
	observe(event: never): void;
	findings(): Findings;
	/** Whether the provider paused, and wants another request to go on. */
	isPaused?(): boolean;
}

type Linked = { url?: string };

interface ResponseItem {
	type: string;
	action?: { sources?: Linked[] };
	content?: { text?: string; refusal?: string; annotations?: Linked[] }[];
}

function responses(): Dialect {
	const items: ResponseItem[] = [];
	return {
		request: (payload: { include?: string[] }) => ({
			...payload,
			tools: [{ type: "web_search" }],
			tool_choice: "required",
			include: [...(payload.include ?? []), "web_search_call.action.sources"],
		}),
		observe(event: { type: string; output_index: number; item: ResponseItem; response?: { output?: ResponseItem[] } }) {
			if (event.type === "response.output_item.done") items[event.output_index ?? items.length] = event.item;
			// The final event's list may be empty.
			if (/^response\.(completed|incomplete|done)$/.test(event.type)) Object.assign(items, event.response?.output);
		},
		findings() {
			const searches = items.filter(({ type }) => type === "web_search_call");
			const parts = items.filter(({ type }) => type === "message").flatMap(({ content = [] }) => content);
			const links = [
				...parts.flatMap((part) => part.annotations ?? []),
				...searches.flatMap(({ action }) => action?.sources ?? []),
			];
			return {
				answer: parts.flatMap(({ text }) => text ?? []).join("\n"),
				sources: links.map(({ url }) => url),
				hasSearched: searches.length > 0,
				trouble: parts.find(({ refusal }) => refusal)?.refusal,
			};
		},
	};
}

interface Block {
	type: string;
	text?: string;
	thinking?: string;
	signature?: string;
	input?: unknown;
	citations?: Linked[];
	content?: Linked[] | { error_code: string };
}

interface MessageEvent {
	type: string;
	content_block: Block;
	delta?: Block & { partial_json?: string; citation?: Linked; stop_reason?: string };
}

function anthropic(): Dialect {
	const blocks: Block[] = [];
	let [input, stopReason] = ["", ""];
	return {
		request: (payload: { messages: unknown[] }) => ({
			...payload,
			tools: [{ type: "web_search_20250305", name: "web_search", max_uses: 5 }],
			messages: [...payload.messages, ...(blocks.length > 0 ? [{ role: "assistant", content: [...blocks] }] : [])],
		}),
		observe({ type, content_block, delta }: MessageEvent) {
			if (type === "content_block_start") blocks.push({ ...content_block });
			if (type === "message_delta") stopReason = delta?.stop_reason ?? "";
			const block = blocks.at(-1);
			if (block && type === "content_block_stop" && input !== "") [block.input, input] = [JSON.parse(input), ""];
			if (!block || !delta || type !== "content_block_delta") return;
			for (const field of ["text", "thinking", "signature"] as const)
				if (delta[field]) block[field] = (block[field] ?? "") + delta[field];
			if (delta.citation) block.citations = [...(block.citations ?? []), delta.citation];
			input += delta.partial_json ?? "";
		},
		isPaused: () => stopReason === "pause_turn",
		findings() {
			const isResult = ({ type }: Block) => type === "web_search_tool_result";
			const results = blocks.filter(isResult).map(({ content = [] }) => content);
			const found = results.filter((content) => Array.isArray(content));
			// What comes before a search only announces it.
			const texts = blocks.slice(blocks.findIndex(isResult) + 1);
			const [failed] = results.flatMap((content) => (Array.isArray(content) ? [] : content.error_code));
			return {
				answer: texts.map(({ type, text }) => (type === "server_tool_use" ? "\n" : (text ?? ""))).join(""),
				sources: [...texts.flatMap(({ citations }) => citations ?? []), ...found.flat()].map(({ url }) => url),
				hasSearched: found.length > 0,
				trouble: failed,
			};
		},
	};
}

interface GeminiChunk {
	promptFeedback?: { blockReason?: string };
	candidates?: {
		content?: { parts?: { text?: string; thought?: boolean }[] };
		groundingMetadata?: { webSearchQueries?: string[]; groundingChunks?: { web?: { uri?: string } }[] };
	}[];
}

function gemini(): Dialect {
	const found: Findings = { answer: "", sources: [], hasSearched: false };
	return {
		request: (payload: { config?: object }) => ({
			...payload,
			config: { ...payload.config, tools: [{ googleSearch: {} }] },
		}),
		observe({ candidates, promptFeedback }: GeminiChunk) {
			const { content, groundingMetadata: grounding } = candidates?.[0] ?? {};
			for (const { text = "", thought } of content?.parts ?? []) if (!thought) found.answer += text;
			found.sources.push(...(grounding?.groundingChunks ?? []).map(({ web }) => web?.uri));
			found.hasSearched ||= found.sources.length > 0 || Boolean(grounding?.webSearchQueries?.length);
			found.trouble ??= promptFeedback?.blockReason;
		},
		findings: () => found,
	};
}

/** By Pi's name for the API. */
export const DIALECTS: Record<string, () => Dialect> = {
	"openai-responses": responses,
	"openai-codex-responses": responses,
	"anthropic-messages": anthropic,
	"google-generative-ai": gemini,
};
