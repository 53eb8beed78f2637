// Most of a first prompt's time goes into loading and compiling code, so one is rehearsed while a session waits for it.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { streamSimple } from "@earendil-works/pi-ai/compat";
import { type AgentSession, type ModelRuntime, SessionManager } from "@earendil-works/pi-coding-agent";
import { bareSession } from "./bare-session.ts";
import { withoutProxy } from "./http.ts";

/** The APIs that talk to nothing but a model's base URL. Others may look for cloud credentials first. */
const SELF_CONTAINED = [
	"anthropic-messages",
	"google-generative-ai",
	"openai-codex-responses",
	"openai-completions",
	"openai-responses",
];

const rehearsed = new Set<string>();

/** A `fetch` that only ever reaches this process, whose answer is an empty stream. */
async function fetchFromSelf(_url: unknown, init?: RequestInit): Promise<Response> {
	// An `import` of it would also load Node's own copy of the HTTP library.
	const { createServer } = process.getBuiltinModule("node:http");
	const server = createServer((_request, response) => response.setHeader("connection", "close").end());
	await once(server.listen(0, "127.0.0.1"), "listening");
	const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
	return fetch(url, { ...init, ...withoutProxy() }).finally(() => server.close());
}

/** Has no credentials and no address to go to, whichever way the provider's code makes its request. */
const streamNowhere: ModelRuntime["streamSimple"] = (model, context) =>
	streamSimple({ ...model, provider: "none", baseUrl: "data:text/event-stream,", headers: undefined }, context, {
		apiKey: "none",
		maxRetries: 0,
		fetch: fetchFromSelf,
	});

export async function warmUp(parent: AgentSession): Promise<void> {
	const { model } = parent;
	if (!model || !SELF_CONTAINED.includes(model.api) || rehearsed.has(model.api)) return;
	rehearsed.add(model.api);
	const cwd = parent.sessionManager.getCwd();
	const session = await bareSession(parent, {
		cwd,
		model,
		sessionManager: SessionManager.inMemory(cwd),
		modelRuntime: Object.assign(Object.create(parent.modelRuntime), { streamSimple: streamNowhere }),
	});
	session.setAutoRetryEnabled(false);
	session.setAutoCompactionEnabled(false);
	await session.prompt("-").finally(() => session.dispose());
}
