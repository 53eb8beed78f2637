import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as delay } from "node:timers/promises";

/** The text of a message in a request, whether it is a string or a list of parts. */
export function textOf(message) {
	return typeof message.content === "string"
		? message.content
		: (message.content ?? []).map((p) => p.text ?? "").join("");
}

/** A reply that calls one tool. */
export const call = (name, args = {}) => ({ calls: [{ name, args }] });

/** A promise with an `open()`, to hold a reply at a chosen point. */
export function gate() {
	const { promise, resolve } = Promise.withResolvers();
	return Object.assign(promise, { open: resolve });
}

/**
 * A scripted OpenAI-compatible server on loopback. Each request takes the next reply of the script, or "ok". A reply is
 * - a string;
 * - `{ thinking?, text?, calls?: [{ name, args }], argumentsBy?, usage?, cut? }`, where `text` may list pieces, pauses
 *   in milliseconds and promises to wait for, `argumentsBy` streams each call in pieces of that length, and
 *   `cut` drops the connection in place of finishing;
 * - `{ status, error }`, for an HTTP failure;
 * - or a function from the request's body to one of those.
 * Like a real model it calls only declared tools: for any other, the request fails and `faults` says so.
 */
export async function startModel() {
	const script = [];
	const requests = [];
	const faults = [];
	let callCount = 0;

	async function answer(body, response, intercepted) {
		let reply = intercepted ?? script.shift() ?? "ok";
		if (typeof reply === "function") reply = await reply(body);
		if (typeof reply === "string") reply = { text: reply };
		const declared = (body.tools ?? []).map((tool) => tool.function.name);
		const unknown = reply.calls?.find(({ name }) => !declared.includes(name));
		if (unknown) {
			faults.push(`The script calls ${unknown.name}, but the request declares only ${declared.join(", ")}`);
			reply = { status: 400, error: faults.at(-1) };
		}
		if (reply.status) {
			response.writeHead(reply.status, { "content-type": "application/json" });
			return response.end(JSON.stringify({ error: { message: reply.error } }));
		}
		response.writeHead(200, { "content-type": "text/event-stream" });
		const send = (delta, finish_reason = null, usage = undefined) =>
			response.write(
				`data: ${JSON.stringify({ id: "reply", model: body.model, choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`,
			);
		send({ role: "assistant" });
		for (const [field, pieces] of Object.entries({ reasoning_content: reply.thinking, content: reply.text })) {
			for (const piece of [pieces ?? []].flat()) {
				if (typeof piece === "string") send({ [field]: piece });
				else await (typeof piece === "number" ? delay(piece) : piece);
			}
		}
		for (const [index, { name, args }] of (reply.calls ?? []).entries()) {
			const [first, ...rest] = JSON.stringify(args).match(new RegExp(`.{1,${reply.argumentsBy ?? ""}}`, "gs"));
			const fn = { name, arguments: first };
			send({ tool_calls: [{ index, id: `call_${++callCount}`, type: "function", function: fn }] });
			for (const piece of rest) send({ tool_calls: [{ index, function: { arguments: piece } }] });
		}
		if (reply.cut) return response.socket?.end();
		send({}, reply.calls ? "tool_calls" : "stop", reply.usage ?? { prompt_tokens: 1000, completion_tokens: 100 });
		response.end("data: [DONE]\n\n");
	}

	const server = createServer(async (request, response) => {
		if (request.method === "GET") return response.end(JSON.stringify({ data: [{ id: "one" }, { id: "two" }] }));
		const raw = Buffer.concat(await request.toArray().catch(() => []));
		if (raw.length === 0) return;
		const body = JSON.parse(raw.toString());
		Object.assign(body, { bytes: raw.length, headers: request.headers });
		const intercepted = model.intercept?.(body);
		if (!intercepted) requests.push(body);
		await answer(body, response, intercepted);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");

	const model = {
		/** May answer a request in the script's place, which also keeps it out of `requests`. */
		intercept: undefined,
		url: `http://127.0.0.1:${server.address().port}/v1`,
		/** The body of each request so far, with its `bytes` and `headers`. */
		requests,
		faults,
		script: (...replies) => script.push(...replies),
		/** The texts with this role ("user", "tool", ...) in the latest request. */
		sent: (role) => (requests.at(-1)?.messages ?? []).filter((message) => message.role === role).map(textOf),
		close() {
			server.closeAllConnections();
			server.close();
		},
	};
	return model;
}
