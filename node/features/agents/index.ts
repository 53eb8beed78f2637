// Subagents and background jobs. All but this file loads at first use.
import type { AgentSession, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { forProcess } from "../../core/lifetimes.ts";
import { textResult } from "../../core/tools.ts";
import { AGENTS, type Delegation, type LinkTask, type Observer, type Outcome } from "../delegation.ts";
import type { Kit } from "../kit.ts";
import type { Crew } from "./crew.ts";
import { listModels } from "./models.ts";
import { sessionOf, watchSessions } from "./parent.ts";
import { parameters } from "./schema.ts";

const crews = forProcess("agent-crews", () => new WeakMap<AgentSession, Crew>());

function existingCrew(ctx: ExtensionContext): Crew | undefined {
	const session = watchSessions().get(ctx.sessionManager);
	return session && crews.get(session);
}

/** `always` is a kit with no off switch: jobs that a reload finds running must be seen to their end. */
export function agents(kit: Kit, always: Kit, linkTask: LinkTask): Delegation {
	const { pi } = kit;
	const observers: Observer[] = [];
	let stopShowing: (() => void) | undefined;
	watchSessions();

	function adopt(crew: Crew): Crew {
		const show = () => {
			const { length } = crew.active;
			crew.parent.extensionRunner
				.getUIContext()
				.setStatus("pinion-jobs", length > 0 ? `⏳ async: ${length}` : undefined);
		};
		stopShowing?.();
		stopShowing = () => crew.off("change", show);
		crew.on("change", show).resume(observers);
		show();
		return crew;
	}

	async function crewOf(ctx: ExtensionContext): Promise<Crew> {
		const session = sessionOf(ctx);
		const { Crew } = await import("./crew.ts");
		return crews.get(session) ?? (crews.set(session, adopt(new Crew(session))).get(session) as Crew);
	}

	kit.tools.add({
		name: "subagent",
		label: "Subagent",
		namespace: AGENTS,
		// Its children's calls are recorded one by one.
		annotations: { readOnlyHint: true },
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
	kit.status((ctx) => {
		const jobs = existingCrew(ctx)?.active ?? [];
		const lines = jobs.map(
			(job) => `  ${job.name} (${job.state}, ${job.elapsed}): ${job.plans[0]?.task.replace(/\s+/g, " ").slice(0, 50)}`,
		);
		return [`Async jobs: ${jobs.length || "none"}`, ...lines];
	});

	// By this event the tools that children borrow are registered again.
	always.pi.on("resources_discover", (_event, ctx) => {
		const crew = existingCrew(ctx);
		if (crew) adopt(crew);
	});
	always.pi.on("session_shutdown", async ({ reason }, ctx) => {
		stopShowing?.();
		if (reason === "reload") existingCrew(ctx)?.suspend();
		else await existingCrew(ctx)?.end();
	});

	return {
		observe: (observer) => observers.push(observer),
		async start(ctx, name, assignment, { delivered }) {
			const [{ Job }, { plan }, crew] = await Promise.all([import("./job.ts"), import("./plan.ts"), crewOf(ctx)]);
			const job = new Job(crew, name, [await plan(kit, ctx, assignment)]);
			const [outcome] = await crew.enqueue([{ job }], kit.settings(ctx), delivered);
			return { ...(outcome as Outcome), interrupted: crew.ended };
		},
		async prompt(ctx, text) {
			const crew = await crewOf(ctx);
			const { parent } = crew;
			const outcome = await crew.whenIdle(async () => {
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
