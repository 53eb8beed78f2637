// One loopback server in place of OpenAI, Codex, Anthropic and Gemini, with replies in each one's documented shape.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { zstdDecompressSync } from "node:zlib";
import { onTestFinished } from "vitest";

/** A red picture of 2 by 1 pixels, and a GIF of one. */
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAADUlEQVR4nGP4z8AARAAI/gH/xp559wAAAABJRU5ErkJggg==";
export const GIF = "R0lGODlhAQABAIAAAP8AAAAAACH5BAAAAAAALAAAAAABAAEAAAICRAEAOw==";
export const KEY = "secret-key-123456";
const claims = { "https://api.openai.com/auth": { chatgpt_account_id: "account-1" } };
const TOKEN = `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.signature`;

/**
 * Gives the sandbox these logins, and leads all four providers here. Each request takes the next reply: a list of
 * events, `{ status, ...json }`, or a promise of either.
 */
export async function startProviders(box, ...logins) {
	const [script, requests] = [[], []];
	const server = createServer(async (request, response) => {
		const bytes = Buffer.concat(await request.toArray());
		const text = String(request.headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes);
		const body = request.headers["content-type"].includes("json") ? JSON.parse(text) : text;
		requests.push({ url: request.url, headers: request.headers, body, closed: once(response, "close") });
		const reply = await script.shift();
		const isStream = Array.isArray(reply);
		response.writeHead(reply.status ?? 200, { "content-type": isStream ? "text/event-stream" : "application/json" });
		const frame = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
		response.end(isStream ? reply.map(frame).join("") : JSON.stringify(reply));
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	onTestFinished(() => server.close().closeAllConnections());

	const models = join(box.agentDir, "models.json");
	const { providers } = JSON.parse(box.read(models));
	for (const name of ["openai", "openai-codex", "anthropic", "google"])
		providers[name] = { baseUrl: `http://127.0.0.1:${server.address().port}/${name}` };
	box.write(models, { providers });
	const credential = (name) =>
		name === "openai-codex"
			? { type: "oauth", access: TOKEN, refresh: "unused", expires: Date.now() + 1e9, accountId: "account-1" }
			: { type: "api_key", key: KEY };
	box.write(join(box.agentDir, "auth.json"), Object.fromEntries(logins.map((name) => [name, credential(name)])));
	return { requests, script: (...replies) => script.push(...replies) };
}

export function openAiAnswer(text, urls = [], part = { type: "output_text", text, annotations: [] }) {
	const items = [
		{ type: "web_search_call", id: "ws", status: "completed", action: { sources: urls.map((url) => ({ url })) } },
		{ type: "message", id: "msg", role: "assistant", status: "completed", content: [part] },
	];
	return [
		{ type: "response.created", response: { id: "r" } },
		...items.flatMap((item, output_index) => [
			{ type: "response.output_item.added", output_index, item },
			{ type: "response.output_item.done", output_index, item },
		]),
		{ type: "response.completed", response: { id: "r", status: "completed", output: [] } },
	];
}

/** Each block is its start, then its deltas. */
export function anthropicMessage(stop_reason, ...blocks) {
	return [
		{ type: "message_start", message: { id: "m", role: "assistant", content: [], usage: { input_tokens: 1 } } },
		...blocks.flatMap(([content_block, ...deltas], index) => [
			{ type: "content_block_start", index, content_block },
			...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
			{ type: "content_block_stop", index },
		]),
		{ type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 1 } },
		{ type: "message_stop" },
	];
}

export const geminiReply = (parts, more = {}) => ({
	candidates: [{ content: { role: "model", parts }, finishReason: "STOP", ...more }],
});
