// The subagent tool.

import type { AgentToolResult, AgentToolUpdateCallback, ExtensionContext } from "@earendil-works/pi-coding-agent";
import PQueue from "p-queue";
import { messageOf } from "../../core/errors.ts";
import { requireAtMost } from "../../core/limits.ts";
import { textResult } from "../../core/tools.ts";
import { oneLine } from "../../transcript/sections.ts";
import { type LinkTask, REVIEWERS } from "../delegation.ts";
import type { Kit } from "../kit.ts";
import type { Crew, Enqueued } from "./crew.ts";
import { Job } from "./job.ts";
import { type Plan, plan } from "./plan.ts";
import { reportOf } from "./report.ts";
import type { Input, Step } from "./schema.ts";
import { taskLinks } from "./task-links.ts";

/** How many children of one waiting call run at a time. */
const AT_ONCE = 4;
const MOST_CHARACTERS = 1_000_000;
const PROGRESS_MS = 200;

export interface Call {
	input: Input;
	ctx: ExtensionContext;
	signal: AbortSignal | undefined;
	onUpdate: AgentToolUpdateCallback | undefined;
}

/** The call's steps, each with the call's own values where it has none. */
function stepsOf({ agent, task, tasks, chain, cwd, model, persistSession, estimatedSeconds, name }: Input): Step[] {
	const single = agent && task ? [{ agent, task, name }] : [];
	const modes = [single, tasks ?? [], chain ?? []].filter((steps) => steps.length > 0);
	if (modes.length !== 1) throw new Error("Give exactly one of: agent with task, tasks, or chain.");
	return modes.flat().map((step) => ({ cwd, model, persistSession, estimatedSeconds, ...step }));
}

function kill(crew: Crew, wanted: string): string {
	const matches = ({ id, name, plans }: Job) =>
		wanted === "all" || name === wanted || id.startsWith(wanted) || plans.some(({ agent }) => agent === wanted);
	const jobs = crew.active.filter(matches);
	if (jobs.length === 0)
		throw new Error(
			`No running job matches "${wanted}". Running: ${crew.active.map(({ name }) => name).join(", ") || "none"}.`,
		);
	for (const job of jobs) job.kill("It was killed on request.");
	return `Killed ${jobs.map(({ name }) => name).join(", ")}.`;
}

const isReviewer = ({ agent }: Step): boolean => REVIEWERS.includes(agent.toLowerCase());

function isBackground(input: Input, steps: Step[], limit: number): boolean {
	if (input.async || input.fireAndForget || steps.some(isReviewer)) return true;
	const estimates = steps.map((step) => step.estimatedSeconds ?? Number.NaN);
	const total = input.chain?.length
		? (input.estimatedSeconds ?? estimates.reduce((a, b) => a + b))
		: Math.max(...estimates);
	if (Number.isNaN(total)) throw new Error("Give estimatedSeconds, or set async.");
	return total >= limit;
}

async function waitFor(
	crew: Crew,
	batch: Enqueued[],
	limitSeconds: number,
	{ signal, onUpdate }: Call,
): Promise<AgentToolResult> {
	const abort = () => {
		for (const { job } of batch) job.kill("It was aborted.");
	};
	if (signal?.aborted) abort();
	signal?.addEventListener("abort", abort);
	const line = ({ job }: Enqueued) =>
		oneLine(`${job.name}: ${job.state} ${job.elapsed} ${job.active ? job.doing : ""}`, 100);
	const progress = setInterval(() => onUpdate?.(textResult(batch.map(line).join("\n"))), PROGRESS_MS);
	const run =
		({ job, onStart, onEnd }: Enqueued) =>
		async () => {
			const outcome = await job.run(limitSeconds, onStart);
			await onEnd?.(outcome).catch((error) => crew.live.notify(messageOf(error), "error"));
			return { ok: outcome.ok, report: await reportOf(job, outcome) };
		};
	try {
		const results = await new PQueue({ concurrency: AT_ONCE }).addAll(batch.map(run));
		return { ...textResult(results.map(({ report }) => report).join("\n\n")), isError: results.every(({ ok }) => !ok) };
	} finally {
		clearInterval(progress);
		signal?.removeEventListener("abort", abort);
	}
}

export async function subagent(kit: Kit, crew: Crew, linkTask: LinkTask, call: Call): Promise<AgentToolResult> {
	const { input, ctx } = call;
	requireAtMost(MOST_CHARACTERS, "A call to subagent", input);
	if (input.asyncKill) return textResult(kill(crew, input.asyncKill));
	const steps = stepsOf(input);
	const isChain = Boolean(input.chain?.length);
	if (isChain && steps.some(isReviewer)) throw new Error("Reviewers run side by side: put them in tasks, not chain.");
	const settings = kit.settings(ctx);
	// A run with no user ends with its answer, and would take its background jobs with it.
	const background = isBackground(input, steps, settings.sync_agent_max_seconds) && ctx.hasUI;
	const plans: Plan[] = [];
	for (const step of steps) plans.push(await plan(kit, ctx, { ...step, cwd: step.cwd ?? ctx.cwd }, input.agentScope));

	const work = isChain
		? [{ name: input.name, taskIds: steps.map(({ taskId }) => taskId), plans }]
		: steps.map(({ name, taskId }, index) => ({ name, taskIds: [taskId], plans: plans.slice(index, index + 1) }));
	const link = taskLinks((id) => linkTask(ctx, id));
	const batch = work.map(({ name, taskIds, plans: own }): Enqueued => {
		const job = new Job(crew, name || own.map(({ agent }) => agent).join(" → "), own as [Plan]);
		const tasks = link([input.taskId, ...taskIds]);
		return {
			job,
			onStart: tasks.start,
			async onEnd({ ok, text }) {
				if (background && input.fireAndForget)
					await crew.live.notify(`${job.name} ${ok ? "has finished." : `failed: ${text}`}`, ok ? "info" : "error");
				await tasks.end(ok);
			},
		};
	});
	if (!background) return waitFor(crew, batch, settings.agent_time_limit_seconds, call);
	void crew.enqueue(batch, settings, !input.fireAndForget);
	const sequel = input.fireAndForget
		? "No result will be sent to you."
		: "The result will arrive as a message. Do not wait or poll for it.";
	return textResult(
		`Started in the background: ${batch.map(({ job }) => `${job.name} (${job.id})`).join(", ")}. ${sequel}`,
	);
}
