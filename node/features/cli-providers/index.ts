// Cursor's, Claude's and Gemini's command-line agents as Pi providers, for those who list them in `cli_agents`.
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { createAssistantMessageEventStream, lazyStream } from "@earendil-works/pi-ai";
import type { ExtensionContext, ProviderConfig } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { readSettings } from "../../core/settings.ts";
import { countOf } from "../../core/words.ts";
import type { Kit } from "../kit.ts";
import { type CliName, DIALECTS } from "./dialects.ts";
import { fetchModels, isFetched, knownModels } from "./models.ts";

/** The part of an editing session that records what happens during a call. */
interface Recorder {
	beginCall(id: string, ctx: ExtensionContext): Promise<void>;
	finishCall(id: string, ctx: ExtensionContext): Promise<unknown>;
}

/** Each program compacts its own conversation, and reports tokens summed over its steps, so Pi should not. */
const LIMITS = { contextWindow: 100_000_000, maxTokens: 32_768 };
const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** The settings that no project has a say in. */
const ownSettings = () => readSettings({ cwd: homedir(), isProjectTrusted: () => false }).values;

export function cliProviders(kit: Kit, recorder: (ctx: ExtensionContext) => Promise<Recorder>): void {
	const { pi } = kit;
	let live: ExtensionContext | undefined;

	function streamOf(name: CliName): ProviderConfig["streamSimple"] {
		return (model, { messages }, options) =>
			lazyStream(model, async () => {
				const ctx = live;
				if (!ctx) throw new Error("The session has ended.");
				const recording = async <T>(work: () => Promise<T>): Promise<T> => {
					if (!kit.settings(ctx).editing_enable) return work();
					const [journal, id] = [await recorder(ctx), randomUUID()];
					await journal.beginCall(id, ctx);
					return work().finally(() => journal.finishCall(id, ctx));
				};
				const unchecked = ownSettings().cli_skip_permissions;
				const turn = {
					dialect: DIALECTS[name],
					model,
					messages,
					cwd: ctx.cwd,
					unchecked,
					signal: options?.signal,
					recording,
				};
				const stream = createAssistantMessageEventStream();
				void (await import("./turn.ts")).answer(turn, stream);
				return stream;
			});
	}

	function register(name: CliName): number {
		const listed = knownModels(name).filter(({ id }) => id !== "default");
		const models = [{ id: "default", name: `${name}'s own choice` }, ...listed].map((model) => ({
			...LIMITS,
			id: `${name}:${model.id}`,
			name: model.name,
			reasoning: false,
			input: ["text" as const, "image" as const],
			cost: FREE,
		}));
		const id = `cli-${name}`;
		pi.registerProvider(id, {
			name: `${name} CLI`,
			api: id,
			baseUrl: `cli://${name}`,
			apiKey: "none",
			models,
			streamSimple: streamOf(name),
		});
		return models.length;
	}

	// Already now, so that a session can start with one of these models.
	for (const name of ownSettings().cli_agents) register(name);

	pi.on("session_start", (_event, ctx) => {
		live = ctx;
		for (const name of kit.settings(ctx).cli_agents) {
			register(name);
			// A failure here shows at the first prompt, or at a refresh.
			if (ctx.hasUI && !isFetched(name))
				fetchModels(name).then(
					() => live && register(name),
					() => {},
				);
		}
	});
	pi.on("session_shutdown", () => {
		live = undefined;
	});

	pi.registerCommand("external-ai-models-refresh", {
		description: "Fetch the models of the cursor, claude and gemini programs again",
		async handler(_args, ctx) {
			const refresh = (name: CliName) =>
				fetchModels(name).then(
					() => `${name}: ${countOf(register(name), "model")}`,
					(error) => `${name}: ${messageOf(error)}`,
				);
			const lines = await Promise.all(kit.settings(ctx).cli_agents.map(refresh));
			ctx.ui.notify(
				lines.join("\n") || "No program is set up. List cursor, claude or gemini in the cli_agents setting.",
			);
		},
	});
}
