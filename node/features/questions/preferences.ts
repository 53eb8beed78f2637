// Which model extracts questions from a message.
import { join } from "node:path";
import { getSupportedThinkingLevels, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import { type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Check } from "typebox/value";
import { upTo } from "../../core/limits.ts";
import { readState, updateState } from "../../core/state.ts";
import { choose } from "../../views/dialogs.ts";
import type { Views } from "../../views/types.ts";
import { chooseModel } from "../models.ts";

const Extraction = Type.Union([
	Type.Object({ mode: Type.Literal("session") }),
	Type.Object({
		mode: Type.Literal("dedicated"),
		provider: Type.String(),
		modelId: Type.String(),
		thinkingLevel: Type.String(),
	}),
]);
export type Extraction = Static<typeof Extraction>;

const MOST_MB = 1;
const file = () => upTo(MOST_MB, join(getAgentDir(), "pi-rich-questions.json"));

/** Undefined before the first set-up. */
export function readExtraction(): Extraction | undefined {
	const { version, extraction } = readState(file());
	return version === 1 && Check(Extraction, extraction) ? extraction : undefined;
}

export async function saveExtraction(extraction: Extraction): Promise<void> {
	await updateState(file(), (data) => Object.assign(data, { version: 1, extraction }));
}

export async function chooseExtraction(views: Views, ctx: ExtensionContext): Promise<Extraction | undefined> {
	const mode = await choose<Extraction["mode"]>(views, {
		title: "Rich questions setup",
		message: "A model reads the last answer to find its questions. That is one request to its provider.",
		choices: [
			{ label: "Session model with low extraction thinking (recommended)", value: "session" },
			{ label: "Dedicated extraction model", value: "dedicated" },
		],
	});
	if (mode !== "dedicated") return mode && { mode };
	const model = await chooseModel(views, ctx, { title: "Extraction model" });
	if (!model) return undefined;
	const isLow = (level: ModelThinkingLevel) => Number(level === "low");
	const levels = getSupportedThinkingLevels(model).toSorted((a, b) => isLow(b) - isLow(a));
	const thinkingLevel = await choose(views, {
		title: "Extraction thinking level",
		choices: levels.map((value) => ({
			label: value,
			value,
			detail: isLow(value) ? "recommended: quick and cheap" : "",
		})),
	});
	return thinkingLevel && { mode, provider: model.provider, modelId: model.id, thinkingLevel };
}
