import type { Api, Model } from "@earendil-works/pi-ai";
import { fuzzyFilter } from "@earendil-works/pi-tui";
import { choose } from "../../views/dialogs.ts";
import type { Chat } from "../chat.ts";

const nameOf = (model: Model<Api>): string => `${model.provider}/${model.id}`;

export function modelNames(chat: Chat): string[] {
	return chat.session.modelRuntime.getAvailableSnapshot().map(nameOf);
}

/** Lets the user pick one of `models`, which also becomes the default for new sessions. */
export async function pickModel(chat: Chat, models: readonly Model<Api>[]): Promise<void> {
	const { session } = chat;
	const choices = models.map((value) => ({
		label: nameOf(value),
		detail: value.name === value.id ? "" : value.name,
		value,
	}));
	const selected = models.find((model) => session.model && nameOf(model) === nameOf(session.model));
	const model = await choose(chat.views, { title: "Model", choices, selected, signal: chat.stopper.signal });
	if (!model) return;
	await session.setModel(model, { persist: true });
	chat.say(`Model: ${nameOf(model)}`);
}

export async function chooseModel(chat: Chat, query: string): Promise<void> {
	const { session } = chat;
	await session.modelRuntime.refresh({ allowNetwork: false });
	// Those of the `enabledModels` setting come first.
	const scoped = session.scopedModels.map(({ model }) => nameOf(model));
	const rank = (model: Model<Api>) => (scoped.includes(nameOf(model)) ? 0 : 1);
	const models = session.modelRuntime.getAvailableSnapshot().toSorted((a, b) => rank(a) - rank(b));
	if (models.length === 0) throw new Error("No model is available. /login sets one up.");
	const [exact, ...others] = models.filter((model) =>
		[nameOf(model), model.id].some((name) => name.toLowerCase() === query.toLowerCase()),
	);
	if (exact && others.length === 0) {
		await session.setModel(exact);
		return chat.say(`Model: ${nameOf(exact)}`);
	}
	const matches = fuzzyFilter(models, query, nameOf);
	if (matches.length === 0) throw new Error(`No model matches "${query}". /model lists them all.`);
	await pickModel(chat, matches);
}

export async function chooseThinking(chat: Chat, wanted: string): Promise<void> {
	const { session } = chat;
	const levels = session.getAvailableThinkingLevels();
	const choices = levels.map((value) => ({ label: value, value }));
	const level = wanted
		? levels.find((known) => known === wanted.toLowerCase())
		: await choose(chat.views, {
				title: "Thinking",
				choices,
				selected: session.thinkingLevel,
				signal: chat.stopper.signal,
			});
	if (wanted && !level) throw new Error(`This model has no thinking level "${wanted}". It has: ${levels.join(", ")}.`);
	if (!level) return;
	session.setThinkingLevel(level, { persist: !wanted });
	chat.say(`Thinking: ${level}`);
}
