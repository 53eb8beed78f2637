// A session's background jobs. It outlives /reload, and so reaches Pi through the session, never through a `ctx`.
import { EventEmitter } from "node:events";
import type { AgentSession, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import PQueue from "p-queue";
import { messageOf } from "../../core/errors.ts";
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
	readonly parent: AgentSession;
	jobs: Job[] = [];
	observers: readonly Observer[] = [];
	ended = false;
	#reloaded = Promise.withResolvers<void>();
	readonly #queue = new PQueue();
	readonly #unfinished = new Set<Promise<unknown>>();
	readonly #undelivered: string[] = [];
	#lane: Promise<unknown> = Promise.resolve();

	constructor(parent: AgentSession) {
		super();
		this.setMaxListeners(0);
		this.parent = parent;
		this.#reloaded.resolve();
	}

	/** Resolved, except while the parent's extensions are being replaced. */
	get ready(): Promise<void> {
		return this.#reloaded.promise;
	}

	get active(): Job[] {
		return this.jobs.filter((job) => job.active);
	}

	suspend(): void {
		this.#reloaded = Promise.withResolvers();
	}

	resume(observers: readonly Observer[]): void {
		this.observers = observers;
		this.#reloaded.resolve();
	}

	/** Tells the observers of a child that is about to start. */
	async announce({ model, ...assignment }: Plan) {
		await this.ready;
		const ctx = this.parent.extensionRunner.createContext();
		return (await Promise.all(this.observers.map((observe) => observe(assignment, ctx)))).filter(
			(each) => each !== undefined,
		);
	}

	charge({ kind, provider, model, usage, note }: Parameters<ExtensionAPI["appendUsage"]>[0]): void {
		this.parent.sessionManager.appendUsage(kind, provider, model, usage, note);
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
			if (delivered) this.#deliver(await Promise.all(results.map(({ job, outcome }) => reportOf(job, outcome))));
			return results.map(({ outcome }) => outcome);
		});
		this.#unfinished.add(done);
		return done.finally(() => this.#unfinished.delete(done));
	}

	/** Runs `start`, which begins a turn, when nothing else is going on. An abort empties Pi's own queue, but not this. */
	whenIdle<T>(start: () => Promise<T>): Promise<T | undefined> {
		const result = this.#lane.then(async () => {
			let reloaded: Promise<void>;
			do {
				reloaded = this.ready;
				await Promise.all([reloaded, this.parent.waitForIdle()]);
			} while (!this.ended && (!this.parent.isIdle || reloaded !== this.ready));
			return this.ended ? undefined : start();
		});
		this.#lane = result.catch(() => {});
		return result;
	}

	async notify(text: string, level: "info" | "error"): Promise<void> {
		await this.ready;
		if (!this.ended) this.parent.extensionRunner.getUIContext().notify(text, level);
	}

	/** Kills what runs, and leaves in the session whatever the model has not been told. */
	async end(): Promise<void> {
		this.ended = true;
		this.#reloaded.resolve();
		for (const job of this.active) job.kill("Its session ended first.");
		await Promise.allSettled(this.#unfinished);
		await this.#send(false);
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
		await onEnd?.(outcome).catch((error) => this.notify(messageOf(error), "error"));
		return { job, outcome };
	}

	#deliver(reports: string[]): void {
		this.#undelivered.push(...reports);
		this.whenIdle(() => this.#send(true)).catch((error) => this.notify(messageOf(error), "error"));
	}

	async #send(triggerTurn: boolean): Promise<void> {
		const reports = this.#undelivered.splice(0);
		if (reports.length === 0) return;
		const content = `Background work has ended.\n\n${reports.join("\n\n")}`;
		await this.parent.sendCustomMessage({ customType: RESULT, content, display: true }, { triggerTurn });
	}
}
