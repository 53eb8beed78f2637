import type { AuthEvent, AuthPrompt, AuthType } from "@earendil-works/pi-ai";
import { ask, choose } from "../../views/dialogs.ts";
import type { Chat } from "../chat.ts";
import { refreshModels } from "../runtime.ts";
import { addEndpoint } from "./endpoint.ts";
import { pickModel } from "./models.ts";

class Cancelled extends Error {}

export function providerIds(chat: Chat): string[] {
	return chat.session.modelRuntime.getProviders().map(({ id }) => id);
}

async function answer(chat: Chat, title: string, prompt: AuthPrompt, stopped: AbortSignal): Promise<string> {
	const common = { title, message: prompt.message, signal: AbortSignal.any([stopped, prompt.signal ?? stopped]) };
	const value = await (prompt.type === "select"
		? choose(chat.views, {
				...common,
				choices: prompt.options.map(({ id, label, description }) => ({ label, detail: description, value: id })),
				selected: prompt.default,
			})
		: ask(chat.views, { ...common, placeholder: prompt.placeholder, secret: prompt.type !== "text" }));
	if (value === undefined) throw new Cancelled();
	return value.trim();
}

function announce(chat: Chat, event: AuthEvent): void {
	if (event.type === "auth_url") {
		chat.say(`Sign in at this address. ${event.instructions ?? ""}\n${event.url}`);
		chat.editor.post("chat.remote.browse", { url: event.url });
	} else if (event.type === "device_code") {
		chat.say(`Enter the code ${event.userCode} at\n${event.verificationUri}`);
		chat.editor.post("chat.remote.browse", { url: event.verificationUri });
	} else {
		const links = event.type === "info" ? (event.links ?? []) : [];
		chat.say([event.message, ...links.map(({ url }) => url)].join("\n"));
	}
}

/** Runs a provider's own sign-in, and returns its id if that ended well. */
async function signIn(chat: Chat, id: string, name: string, type: AuthType): Promise<string | undefined> {
	const { modelRuntime, settingsManager } = chat.session;
	const { signal } = chat.stopper;
	const interaction = {
		signal,
		prompt: (prompt: AuthPrompt) => answer(chat, name, prompt, signal),
		notify: (event: AuthEvent) => announce(chat, event),
	};
	try {
		const options = { getDeviceId: () => settingsManager.getOrCreateDeviceId() };
		await chat.during("Signing in…", modelRuntime.login(id, type, interaction, options));
	} catch (error) {
		if (error instanceof Cancelled || signal.aborted) return undefined;
		throw error;
	}
	chat.say(`Signed in to ${name}.`);
	await refreshModels(chat.runtime.services, [id]);
	return id;
}

export async function login(chat: Chat, args: string): Promise<void> {
	const { modelRuntime } = chat.session;
	const hadModel = chat.hasModel;
	// Anything after the provider's name may be a key, and is neither used nor shown.
	const wanted = args.split(/\s/)[0]?.toLowerCase();
	const providers = modelRuntime.getProviders().filter(({ id }) => !wanted || id === wanted);
	if (providers.length === 0) throw new Error("There is no provider of that name. /login lists them all.");
	const ways = (type: AuthType, detail: string) =>
		providers
			.filter(({ auth }) => (type === "oauth" ? auth.oauth : auth.apiKey?.login))
			.sort((a, b) => a.name.localeCompare(b.name))
			.map(({ id, name }) => ({
				label: name,
				detail: modelRuntime.hasConfiguredAuth(id) ? `${detail} (set up)` : detail,
				value: () => signIn(chat, id, name, type),
			}));
	const endpoint = {
		label: "Local endpoint",
		detail: "Ollama, LM Studio, vLLM or the like",
		value: () => addEndpoint(chat),
	};
	const choices = [...ways("oauth", "account"), ...(wanted ? [] : [endpoint]), ...ways("api_key", "API key")];
	if (choices.length === 0) throw new Error(`${wanted} takes its credentials from the environment.`);
	const start =
		choices.length === 1
			? choices[0]?.value
			: await choose(chat.views, { title: "Sign in", choices, signal: chat.stopper.signal });
	const provider = await start?.();
	if (!provider || hadModel) return;
	const models = modelRuntime.getAvailableSnapshot().filter((model) => model.provider === provider);
	if (models.length === 0) throw new Error("That provider offers no model yet.");
	await pickModel(chat, models);
}

export async function logout(chat: Chat, wanted: string): Promise<void> {
	const { modelRuntime } = chat.session;
	const stored = (await modelRuntime.listCredentials()).map(({ providerId }) => providerId);
	if (stored.length === 0)
		throw new Error("No login is stored. Keys from the environment or models.json are not logins.");
	const choices = stored.map((id) => ({ label: modelRuntime.getProvider(id)?.name ?? id, value: id }));
	const id = stored.includes(wanted) ? wanted : await choose(chat.views, { title: "Sign out of", choices });
	if (!id) return;
	await modelRuntime.logout(id);
	chat.say(`Signed out of ${modelRuntime.getProvider(id)?.name ?? id}.`);
}

/** Leads to a usable model, by way of signing in if need be, and says whether there now is one. */
export async function setUpModel(chat: Chat): Promise<boolean> {
	// The user may have signed in elsewhere since this session began.
	await chat.session.modelRuntime.refresh({ allowNetwork: false });
	const models = chat.session.modelRuntime.getAvailableSnapshot();
	if (!chat.hasModel) await (models.length > 0 ? pickModel(chat, models) : login(chat, ""));
	if (!chat.hasModel) chat.say("Your prompt was not sent, since there is no model to send it to.", "warning");
	return chat.hasModel;
}
