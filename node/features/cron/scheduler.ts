// Every Pi in a project watches the clock, and whichever claims a run under the lock does it. None is the leader.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { countOf } from "../../core/words.ts";
import type { Delegation, Outcome } from "../delegation.ts";
import { Book, type Job, MOST_FAILURES } from "./book.ts";
import { isCommand } from "./command.ts";
import { placesOf } from "./places.ts";

/** The longest sleep, which bounds how late a dead runner, a consent given elsewhere or a changed clock is noticed. */
const RECHECK_MS = 5000;

export class Scheduler {
	readonly books: { project: Book; session: Book };
	readonly #pi: ExtensionAPI;
	readonly #ctx: ExtensionContext;
	readonly #delegation: Delegation;
	readonly #told = new Set<string>();
	#timer: NodeJS.Timeout | undefined;
	#stopped = false;

	constructor(pi: ExtensionAPI, ctx: ExtensionContext, delegation: Delegation) {
		const { project, session } = placesOf(ctx);
		this.books = { project: new Book(project), session: new Book(session) };
		this.#pi = pi;
		this.#ctx = ctx;
		this.#delegation = delegation;
	}

	/** The jobs of both scopes, and why a scope could not be read. */
	list(): { jobs: Job[]; problems: string[] } {
		const problems: string[] = [];
		const jobs = Object.values(this.books).flatMap((book) => {
			try {
				return book.list();
			} catch (error) {
				problems.push(messageOf(error));
				return [];
			}
		});
		return { jobs, problems };
	}

	/** Starts what is due, and sleeps until the next. Never rejects. */
	async check(): Promise<void> {
		if (this.#stopped || !this.#ctx.hasUI) return;
		const isDue = (job: Job) => job.state === "scheduled" && (job.runs.nextRun ?? 0) <= Date.now();
		for (const [book, due] of Map.groupBy(this.list().jobs.filter(isDue), (job) => job.book)) {
			try {
				for (const job of await book.claim(due)) void this.#run(job);
			} catch (error) {
				this.#tell(messageOf(error), "error");
			}
		}
		if (this.#stopped) return;
		const { jobs, problems } = this.list();
		this.#show(jobs, problems);
		const times = jobs.flatMap(({ state, runs }) =>
			state === "scheduled" && runs.nextRun ? runs.nextRun - Date.now() : [],
		);
		clearTimeout(this.#timer);
		// A time in the past here is a claim that failed, which is not tried again at full speed.
		const wait = Math.min(RECHECK_MS, ...times.map((time) => (time > 0 ? time : RECHECK_MS / 10)));
		if (jobs.length > 0) this.#timer = setTimeout(() => this.check(), wait).unref();
	}

	stop(): void {
		this.#stopped = true;
		clearTimeout(this.#timer);
	}

	#show(jobs: Job[], problems: string[]): void {
		this.#ctx.ui.setStatus("pinion-crons", jobs.length > 0 ? `⏰ ${countOf(jobs.length, "cron")}` : undefined);
		for (const problem of problems) this.#tell(problem, "error");
		for (const { description, problem } of jobs)
			if (problem) this.#tell(`The cron job "${description}" cannot run: ${problem}.`, "error");
		if (jobs.some(({ state }) => state === "needs consent"))
			this.#tell("This project has cron jobs that run only once you agree: /cron list", "info");
	}

	/** Says each thing once. */
	#tell(text: string, level: "info" | "error"): void {
		if (!this.#stopped && !this.#told.has(text)) this.#ctx.ui.notify(text, level);
		this.#told.add(text);
	}

	/** A run can outlive this scheduler, across a reload. */
	async #run(job: Job): Promise<void> {
		const { stored, description, cwd } = job;
		const work = async () =>
			isCommand(this.#pi, stored.task)
				? this.#delegation.prompt(this.#ctx, stored.task)
				: this.#delegation.start(
						this.#ctx,
						`Cron: ${description}`,
						{ agent: "worker", task: stored.task, cwd },
						{ delivered: true },
					);
		const outcome = await work().catch((error): Outcome => ({ ok: false, text: messageOf(error), cost: 0 }));
		// A session's jobs have gone with it.
		if (outcome.interrupted && job.book.scope === "session") return;
		try {
			const { failures = 0, lastRun } = await job.book.finish(job, outcome);
			if (failures >= MOST_FAILURES) {
				const when = new Date(lastRun ?? 0).toLocaleTimeString();
				this.#tell(
					`The cron job "${description}" is paused after ${failures} failures in a row, the last at ${when}: ${outcome.text}\n/cron list-all resumes it.`,
					"error",
				);
			}
		} catch (error) {
			this.#tell(messageOf(error), "error");
		}
		await this.check();
	}
}
