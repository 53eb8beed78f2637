// Adds an OpenAI-compatible server to Pi's models.json.
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { displayPath } from "../../core/paths.ts";
import { isObject, updateState } from "../../core/state.ts";
import { ask } from "../../views/dialogs.ts";
import type { Chat } from "../chat.ts";

const TITLE = "Local endpoint";
const OLLAMA = "http://localhost:11434/v1";
const TIMEOUT_MS = 10_000;

/** An address as people type it: with no scheme, no `/v1`, or the path of a whole request. */
function baseUrlOf(typed: string): URL {
	const url = URL.parse(typed.includes("://") ? typed : `http://${typed}`);
	if (!url?.protocol.startsWith("http")) throw new Error(`That is not an address. It should look like ${OLLAMA}`);
	url.pathname = url.pathname.replace(/(\/chat\/completions|\/models)?\/*$/, "") || "/v1";
	return url;
}

/** The server's models, or nothing if it wants a key, or another one. */
async function listModels(baseUrl: URL, key: string | undefined): Promise<string[] | undefined> {
	const headers = key ? { authorization: `Bearer ${key}` } : undefined;
	try {
		const response = await fetch(`${baseUrl}/models`, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
		if (response.status === 401 || response.status === 403) return undefined;
		if (!response.ok) throw new Error(`HTTP status ${response.status}`);
		const { data } = (await response.json()) as { data: { id: string }[] };
		return data.map(({ id }) => id);
	} catch (error) {
		const reason = messageOf((error instanceof Error && error.cause) || error) || "no connection";
		throw new Error(`${baseUrl} did not list its models (${reason}). Is the server running?`);
	}
}

/** Asks for the address, saves the server's models, and returns the id of their provider. */
export async function addEndpoint(chat: Chat): Promise<string | undefined> {
	const { signal } = chat.stopper;
	const message = "The address of an OpenAI-compatible server. Leave it empty for Ollama's.";
	const typed = await ask(chat.views, { title: TITLE, message, placeholder: OLLAMA, signal });
	if (typed === undefined) return undefined;
	const baseUrl = baseUrlOf(typed.trim() || OLLAMA);
	let key: string | undefined;
	let ids = await listModels(baseUrl, key);
	while (!ids) {
		const request = key ? "The server refused that key. Try another." : "The server wants an API key.";
		key = (await ask(chat.views, { title: TITLE, message: request, secret: true, signal }))?.trim();
		if (!key) return undefined;
		ids = await listModels(baseUrl, key);
	}
	const id = baseUrl.host.replace(/\W+/g, "-");
	const file = join(getAgentDir(), "models.json");
	await updateState(file, (data) => {
		const providers = isObject(data.providers) ? data.providers : {};
		const known = isObject(providers[id]) ? providers[id] : {};
		const models: { id: string }[] = Array.isArray(known.models) ? known.models : [];
		const added = ids.filter((name) => !models.some((model) => model.id === name)).map((name) => ({ id: name }));
		// Pi offers a provider's models only when it has some key. A real one goes with the logins, which outrank this.
		const provider = { api: "openai-completions", apiKey: "none", ...known, baseUrl: baseUrl.href };
		data.providers = { ...providers, [id]: { ...provider, models: [...models, ...added] } };
	});
	const { modelRuntime } = chat.session;
	await modelRuntime.refresh({ allowNetwork: false });
	const secret = key;
	if (secret) await modelRuntime.login(id, "api_key", { prompt: async () => secret, notify: () => {} });
	chat.say(`Added ${baseUrl} to ${displayPath(file)}.`);
	return id;
}
