// What cron_manage and /cron do.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { displayPath } from "../../core/paths.ts";
import { choose, onRow } from "../../views/dialogs.ts";
import type { ListView } from "../../views/types.ts";
import type { Board, Kit } from "../kit.ts";
import { ticking } from "../ticking.ts";
import type { Job } from "./book.ts";
import { isCommand } from "./command.ts";
import type { Input } from "./index.ts";
import { describe, nextRun } from "./schedule.ts";
import type { Scheduler } from "./scheduler.ts";

const shortId = ({ stored }: Job): string => String(stored.id ?? "-").slice(0, 6);
const when = (time: number): string =>
	new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

function factsOf({ runs, state, problem }: Job): string {
	if (problem) return problem;
	const next = state === "scheduled" && runs.nextRun ? `, next ${when(runs.nextRun)}` : "";
	const past = runs.lastRun ? `last run ${when(runs.lastRun)}` : "not run yet";
	return `${past}${next}, $${(runs.cost ?? 0).toFixed(4)} in all${runs.lastError ? `; ${runs.lastError}` : ""}`;
}

export function summary(scheduler: Scheduler): string[] {
	const { jobs, problems } = scheduler.list();
	const line = (job: Job) =>
		`  ${shortId(job)} ${job.description} (${describe(job.stored)}, ${job.book.scope}, ${job.state}; ${factsOf(job)})`;
	return [`Crons: ${jobs.length || "none"}`, ...jobs.map(line), ...problems];
}

export function board(scheduler: Scheduler): Board {
	const row = (job: Job) => ({
		id: `cron ${job.book.scope} ${job.stored.id}`,
		text: `${job.description} (${describe(job.stored)})`,
		state: job.state,
	});
	return { title: "Crons", rows: scheduler.list().jobs.map(row) };
}

export async function remove(scheduler: Scheduler, typed: string): Promise<string> {
	const id = typed.replace(/^(session|persist):/, "").toLowerCase();
	const { jobs, problems } = scheduler.list();
	const idOf = ({ stored }: Job) => String(stored.id ?? "").toLowerCase();
	const near = jobs.filter((job) => id && idOf(job).startsWith(id));
	const exact = near.filter((job) => idOf(job) === id);
	const [job, ...others] = exact.length > 0 ? exact : near;
	if (!job) throw new Error([`No cron job has the id "${typed}".`, ...problems].join("\n"));
	if (others.length > 0)
		throw new Error(`Several cron jobs' ids begin with "${typed}". Give more of it, or use /cron list-all.`);
	await job.book.remove(job);
	await scheduler.check();
	return `Removed the cron job "${job.description}".`;
}

export async function manage(
	pi: ExtensionAPI,
	scheduler: Scheduler,
	input: Input,
	ctx: ExtensionContext,
): Promise<string> {
	if (input.action === "list") return summary(scheduler).join("\n");
	if (input.action === "remove") return remove(scheduler, input.id ?? "");
	const { task = "", description = task.slice(0, 60), interval_seconds, at_hour, at_minute, cron } = input;
	isCommand(pi, task);
	if (at_minute !== undefined && at_hour === undefined) throw new Error("at_minute needs at_hour.");
	if ([cron || undefined, interval_seconds, at_hour].filter((given) => given !== undefined).length > 1)
		throw new Error("Give only one of cron, interval_seconds and at_hour.");
	if (!ctx.hasUI && !input.persist)
		throw new Error("This session ends with its answer, so only a job with persist would ever run.");
	const intervalMs = interval_seconds === undefined ? undefined : interval_seconds * 1000;
	const schedule = {
		cron: cron || undefined,
		intervalMs,
		atHour: at_hour,
		atMinute: at_hour === undefined ? undefined : (at_minute ?? 0),
	};
	const stored = await scheduler.books[input.persist ? "project" : "session"].add(
		{ description, task, ...schedule },
		ctx.cwd,
	);
	await scheduler.check();
	return `Scheduled ${stored.id.slice(0, 6)} "${description}", ${describe(stored)}, for this ${input.persist ? "project" : "session"}. First run: ${when(nextRun(stored, Date.now()))}.`;
}

export async function showJobs(kit: Kit, ctx: ExtensionContext, scheduler: Scheduler, all: boolean): Promise<void> {
	let showsAll = all || !scheduler.list().jobs.some(({ book }) => book.scope === "project");
	async function enable(job: Job): Promise<void> {
		const message = `Schedule: ${describe(job.stored)}\nFolder: ${displayPath(job.cwd)}\nIt runs unattended, at your cost:\n\n${job.stored.task}`;
		const question = { title: `Run "${job.description}"?`, message };
		if (job.state === "paused" || (await kit.consent(ctx, job.book.consentTo(job.stored), question)))
			await job.book.resume(job);
		await scheduler.check();
	}
	async function discard(job: Job): Promise<void> {
		const choices = [
			{ label: "Remove it", value: true },
			{ label: "Keep it", value: false },
		];
		const question = { title: `Remove "${job.description}"?`, message: String(job.stored.task ?? ""), choices };
		if (await choose(kit.views(ctx), question)) await job.book.remove(job);
		await scheduler.check();
	}
	const list: ListView<Job> = {
		kind: "list",
		title: "Cron jobs",
		tabs: () => ({ labels: ["Project", "Project and session"], active: showsAll ? 1 : 0 }),
		empty: "No jobs here. /cron followed by a schedule in your own words adds one.",
		rows: () => scheduler.list().jobs.filter(({ book }) => showsAll || book.scope === "project"),
		id: (job) => job.record,
		cells: (job) => [
			{ text: shortId(job), style: "muted" },
			{ text: job.state, style: job.state === "scheduled" || job.state === "running" ? "success" : "warning" },
			describe(job.stored),
			job.description,
		],
		preview: (job) => [`${job.book.scope}; ${factsOf(job)}`, { text: String(job.stored.task), style: "muted" }],
		previewLines: 4,
		status: () => scheduler.list().problems.map((text) => ({ text, style: "error" })),
		watch: ticking(),
		actions: [
			onRow(
				{ name: "accept", keys: ["<CR>"], label: "let it run" },
				enable,
				({ state }) => state === "needs consent" || state === "paused",
			),
			onRow({ name: "delete", keys: ["x"], label: "remove" }, discard),
			{ name: "scope", keys: ["<Tab>"], label: "scope", run: () => (showsAll = !showsAll) },
		],
	};
	await kit.views(ctx).show(list);
}
