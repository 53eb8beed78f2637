import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type ChooseOptions, choose } from "../views/dialogs.ts";
import type { Views } from "../views/types.ts";

/** Picks one of the models that the user is signed in to. The session's model stays as it is. */
export async function chooseModel(
	views: Views,
	ctx: ExtensionContext,
	dialog: Omit<ChooseOptions<never>, "choices">,
): Promise<Model<Api> | undefined> {
	await ctx.modelRegistry.refresh({ allowNetwork: false });
	const models = ctx.modelRegistry.getAvailable();
	if (models.length === 0) {
		ctx.ui.notify("No model is available. Sign in with /login.", "warning");
		return undefined;
	}
	return choose(views, {
		...dialog,
		choices: models.map((value) => ({ label: `${value.provider}/${value.id}`, detail: value.name, value })),
		selected: models.find(({ provider, id }) => provider === ctx.model?.provider && id === ctx.model.id),
	});
}
