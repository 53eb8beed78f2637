// A session's `nek image` jobs, which are kept only in memory.
import { randomUUID } from "node:crypto";
import { messageOf } from "../../../core/errors.ts";
import type { Hosted } from "../../../nek/protocol.ts";
import type { News } from "./follow-ups.ts";

const MAX_ACTIVE = 4;
const MAX_RECORDS = 32;

export interface Work {
	out: string;
	/** Makes the file, and describes it. */
	run(signal: AbortSignal): Promise<string>;
}

interface Job {
	id: string;
	out: string;
	status: "running" | "completed" | "failed" | "cancelled";
	result?: string;
	/** Present until the work has ended, which may be after it was cancelled. */
	stopper?: AbortController;
}

const describe = ({ id, out, status, result }: Job) =>
	`Image job ${id} for ${out}: ${status}.${result ? ` ${result}` : ""}`;

export class ImageJobs {
	readonly #tell: (news: News) => void;
	readonly #ended: AbortSignal;
	readonly #jobs = new Map<string, Job>();

	/** When `ended` aborts, so does every job, and nothing more is told. */
	constructor(tell: (news: News) => void, ended: AbortSignal) {
		this.#tell = tell;
		this.#ended = ended;
	}

	start(work: Work): Hosted {
		const active = [...this.#jobs.values()].filter(({ stopper }) => stopper);
		const rival = active.find(({ out }) => out === work.out);
		if (rival) throw new Error(`${rival.id} is already making ${work.out}. Give another path to --out.`);
		if (active.length >= MAX_ACTIVE) throw new Error(`${MAX_ACTIVE} jobs are active. Try again when one has ended.`);
		const stopper = new AbortController();
		const job: Job = { id: `image-${randomUUID()}`, out: work.out, status: "running", stopper };
		this.#jobs.set(job.id, job);
		const oldest = [...this.#jobs.values()].find(({ stopper }) => !stopper);
		if (oldest && this.#jobs.size > MAX_RECORDS) this.#jobs.delete(oldest.id);
		void this.#run(job, work, AbortSignal.any([stopper.signal, this.#ended]));
		return {
			output: `Started ${job.id}. ${job.out} does not exist yet. Go on: a message follows when the job ends.\n`,
		};
	}

	control(id: string, cancel: boolean): Hosted {
		const job = this.#jobs.get(id);
		if (!job) return { failure: `this session has no job ${JSON.stringify(id)}. Give an id that nek image printed.` };
		if (cancel && job.status === "running") {
			job.status = "cancelled";
			job.stopper?.abort();
		}
		return { output: `${describe(job)}\n` };
	}

	async #run(job: Job, work: Work, signal: AbortSignal): Promise<void> {
		try {
			// A write that had begun when the job was cancelled is not undone, and the record says so.
			Object.assign(job, { result: await work.run(signal), status: "completed" });
		} catch (error) {
			if (!signal.aborted) Object.assign(job, { result: messageOf(error), status: "failed" });
		}
		job.stopper = undefined;
		if (signal.aborted) return;
		const { id, out, status, result } = job;
		this.#tell({ content: describe(job), details: { id, out, status, result } });
	}
}
