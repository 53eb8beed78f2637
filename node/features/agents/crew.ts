// A session's background jobs. It outlives /reload.
import { EventEmitter } from "node:events";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import PQueue from "p-queue";
import { messageOf } from "../../core/errors.ts";
import type { LiveSession } from "../../core/live-session.ts";
import type { Settings } from "../../core/settings-table.ts";
import type { Observer, Outcome } from "../delegation.ts";
import type { Job } from "./job.ts";
import type { Plan } from "./plan.ts";
import { reportOf } from "./report.ts";

const RESULT = "subagent-result";
/** Finished jobs stay in the list until there are more than this. */
const KEPT = 20;
const MOST_WAITING = 100;

export interface Enqueued {
	job: Job;
	onStart?(): Promise<void>;
	onEnd?(outcome: Outcome): Promise<void>;
}

/** "change" is emitted when a job changes state, and "progress" at anything that it does. */
export class Crew extends EventEmitter<{ change: []; progress: [] }> {
	readonly live: LiveSession;
	jobs: Job[] = [];
	/** Replaced at each reload, by the present extension's. */
	observers: readonly Observer[];
	readonly #queue = new PQueue();
	readonly #unfinished = new Set<Promise<unknown>>();

	constructor(live: LiveSession, observers: readonly Observer[]) {
		super();
		this.setMaxListeners(0);
		this.live = live;
		this.observers = observers;
		this.on("change", () =>
			live.setStatus("pinion-jobs", this.active.length > 0 ? `⏳ async: ${this.active.length}` : undefined),
		);
	}

	get active(): Job[] {
		return this.jobs.filter((job) => job.active);
	}

	/** Tells the observers of a child that is about to start. */
	async announce({ model, ...assignment }: Plan) {
		const ctx = await this.live.context();
		return (await Promise.all(this.observers.map((observe) => observe(assignment, ctx)))).filter(
			(each) => each !== undefined,
		);
	}

	charge({ kind, provider, model, usage, note }: Parameters<ExtensionAPI["appendUsage"]>[0]): void {
		this.live.session.sessionManager.appendUsage(kind, provider, model, usage, note);
	}

	/** Queues jobs. If they are to be `delivered`, the model gets their results together when the last has ended. */
	enqueue(batch: Enqueued[], settings: Settings, delivered: boolean): Promise<Outcome[]> {
		if (this.active.length + batch.length > MOST_WAITING)
			throw new Error(`At most ${MOST_WAITING} jobs can be queued or running.`);
		this.#queue.concurrency = settings.async_max_concurrent;
		const spent = this.jobs.filter((job) => !job.active).slice(0, -KEPT);
		this.jobs = [...this.jobs.filter((job) => !spent.includes(job)), ...batch.map(({ job }) => job)];
		this.emit("change");
		const runs = batch.map((each) => this.#run(each, settings.agent_time_limit_seconds));
		const done = Promise.all(runs).then(async (results) => {
			const reports = delivered ? await Promise.all(results.map(({ job, outcome }) => reportOf(job, outcome))) : [];
			if (delivered) this.live.deliver(RESULT, ["Background work has ended.", ...reports].join("\n\n"));
			return results.map(({ outcome }) => outcome);
		});
		this.#unfinished.add(done);
		return done.finally(() => this.#unfinished.delete(done));
	}

	/** Kills what runs, and waits until its results are on their way. */
	async end(): Promise<void> {
		for (const job of this.active) job.kill("Its session ended first.");
		await Promise.allSettled(this.#unfinished);
	}

	async #run({ job, onStart, onEnd }: Enqueued, limitSeconds: number): Promise<{ job: Job; outcome: Outcome }> {
		// A killed job leaves the queue at once, and one that runs keeps its place until it has wound down.
		const turn = Promise.withResolvers<void>();
		const over = Promise.withResolvers<void>();
		job.signal.addEventListener("abort", () => turn.resolve());
		void this.#queue.add(() => {
			turn.resolve();
			return over.promise;
		});
		await turn.promise;
		const outcome = await job.run(limitSeconds, onStart);
		over.resolve();
		await onEnd?.(outcome).catch((error) => this.live.notify(messageOf(error), "error"));
		return { job, outcome };
	}
}
