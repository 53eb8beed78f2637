// Subagents and background jobs. All but this file loads at first use.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { findLive, requireLive } from "../../core/live-session.ts";
import { textResult } from "../../core/tools.ts";
import { AGENTS, type Delegation, type LinkTask, type Observer, type Outcome } from "../delegation.ts";
import type { Kit } from "../kit.ts";
import type { Crew } from "./crew.ts";
import { listModels } from "./models.ts";
import { parameters } from "./schema.ts";

const KEY = "crew";
const existingCrew = (ctx: ExtensionContext) => findLive(ctx)?.find<Crew>(KEY);

export function agents(kit: Kit, linkTask: LinkTask): Delegation {
	const { pi } = kit;
	const observers: Observer[] = [];

	async function crewOf(ctx: ExtensionContext): Promise<Crew> {
		const live = requireLive(ctx);
		const { Crew } = await import("./crew.ts");
		return live.keep(KEY, () => new Crew(live, observers));
	}

	kit.tools.add({
		name: "subagent",
		label: "Subagent",
		namespace: AGENTS,
		description:
			"Delegate to an agent with a context of its own: one (agent, task), several at once (tasks) or in turn (chain). " +
			"Built in: worker (any work), scout (finds code), planner, test-runner, and the reviewers " +
			"code-reviewer-{quality,guidelines,security,docs,spec}. An unknown name lists the user's and the project's too.",
		parameters,
		async execute(_id, input, signal, onUpdate, ctx) {
			const [{ subagent }, crew] = await Promise.all([import("./subagent.ts"), crewOf(ctx)]);
			return subagent(kit, crew, linkTask, { input, ctx, signal, onUpdate });
		},
	});
	kit.tools.add({
		name: "list_models",
		label: "List models",
		namespace: AGENTS,
		annotations: { readOnlyHint: true },
		description: "List the provider/model pairs that a subagent can use.",
		parameters: Type.Object({ provider: Type.Optional(Type.String()) }),
		execute: async (_id, { provider }, _signal, _onUpdate, ctx) => textResult(listModels(ctx, provider)),
	});
	pi.registerCommand("async-status", {
		description: "Watch or kill background jobs",
		handler: async (_args, ctx) => (await import("./overlay.ts")).showJobs(kit.views(ctx), await crewOf(ctx)),
	});
	kit.board((ctx) => ({
		title: "Jobs",
		rows: (existingCrew(ctx)?.jobs ?? []).map((job) => ({
			id: job.id,
			text: job.name,
			state: job.state,
			kill: job.active ? () => job.kill("The user killed it.") : undefined,
		})),
	}));
	kit.status((ctx) => {
		const jobs = existingCrew(ctx)?.active ?? [];
		const lines = jobs.map(
			(job) => `  ${job.name} (${job.state}, ${job.elapsed}): ${job.plans[0]?.task.replace(/\s+/g, " ").slice(0, 50)}`,
		);
		return [`Async jobs: ${jobs.length || "none"}`, ...lines];
	});

	pi.on("session_start", (_event, ctx) => {
		Object.assign(existingCrew(ctx) ?? {}, { observers });
	});

	return {
		observe: (observer) => observers.push(observer),
		async start(ctx, name, assignment, { delivered }) {
			const [{ Job }, { plan }, crew] = await Promise.all([import("./job.ts"), import("./plan.ts"), crewOf(ctx)]);
			const job = new Job(crew, name, [await plan(kit, ctx, assignment)]);
			const [outcome] = await crew.enqueue([{ job }], kit.settings(ctx), delivered);
			return { ...(outcome as Outcome), interrupted: crew.live.ended };
		},
		async prompt(ctx, text) {
			const live = requireLive(ctx);
			const parent = live.session;
			const outcome = await live.whenIdle(async () => {
				const [before, count] = [parent.getSessionStats().cost, parent.messages.length];
				await parent.prompt(text, { source: "extension", streamingBehavior: "followUp" });
				const last = parent.messages.slice(count).findLast((message) => message.role === "assistant");
				return {
					ok: last?.stopReason !== "error",
					text: last?.errorMessage ?? "",
					cost: parent.getSessionStats().cost - before,
				};
			});
			return outcome ?? { ok: false, text: "Its session ended first.", cost: 0, interrupted: true };
		},
	};
}
