import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** The models that a child can use. Other agents' programs run their own tools, which no gate of ours would see. */
export function delegableModels(ctx: ExtensionContext): Model<Api>[] {
	return ctx.modelRegistry.getAvailable().filter(({ provider }) => !/^(acpx|cli)-/.test(provider));
}

export function listModels(ctx: ExtensionContext, provider?: string): string {
	const all = Map.groupBy(delegableModels(ctx), (model) => model.provider);
	const wanted = [...all].filter(([name]) => !provider || name.toLowerCase() === provider.toLowerCase());
	if (wanted.length === 0)
		throw new Error(`No such provider has a model. There are: ${[...all.keys()].join(", ") || "none"}.`);
	return wanted.map(([name, models]) => models.map(({ id }) => `${name}/${id}`).join("\n")).join("\n\n");
}
