// The jobs of one scope. What they are is in one file, and how their runs went in another, outside the project.

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { isAliveSince } from "../../core/boot.ts";
import { type Consent, grantConsent, hasConsent } from "../../core/consent.ts";
import { messageOf } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import { requireAtMost, upTo } from "../../core/limits.ts";
import { isInside, resolvePath } from "../../core/paths.ts";
import { type JsonObject, readState, StateError, updateState } from "../../core/state.ts";
import type { Outcome } from "../delegation.ts";
import type { Place } from "./places.ts";
import { nextRun, type Schedule } from "./schedule.ts";

export const MOST_FAILURES = 3;
const MOST_JOBS = 200;
const MOST_CHARACTERS = 100_000;
const MOST_MB = 32;
const TEXTS = ["id", "description", "task", "cwd", "cron"];
const NUMBERS = ["intervalMs", "atHour", "atMinute", "nextRun"];

export interface Stored extends Schedule {
	id: string;
	description?: string;
	task: string;
	cwd?: string;
	nextRun?: number;
}

export interface Runs {
	nextRun?: number;
	lastRun?: number;
	/** The process that is running it now. */
	runner?: number;
	failures?: number;
	lastError?: string;
	cost?: number;
}

export interface Job {
	book: Book;
	/** Its record as the file has it, which tells it from another with the same id or none. */
	record: string;
	stored: Stored;
	runs: Runs;
	description: string;
	cwd: string;
	/** Why its record cannot be used. */
	problem?: string;
	state: "broken" | "needs consent" | "paused" | "running" | "scheduled";
}

/** What decides what a job runs, and when. */
function essence({ task, cwd, cron, intervalMs, atHour, atMinute }: Stored): object {
	return { task, cwd, cron, intervalMs, atHour, atMinute };
}

/** A record as people type it: a key in any case, a number in quotes, and null or "" for nothing. */
function storedOf(record: unknown): Stored {
	const fields = Object.entries(Object(record)).flatMap(([typed, value]): [string, unknown][] => {
		const key = [...TEXTS, ...NUMBERS].find((known) => known.toLowerCase() === typed.toLowerCase());
		if (!key || value === null || value === "") return [];
		if (typeof value === "object") return [[key, value]];
		return [[key, NUMBERS.includes(key) ? Number(value) : String(value)]];
	});
	return Object.fromEntries(fields) as unknown as Stored;
}

function problemOf(stored: Stored): string | undefined {
	if (stored.id === undefined) return "it needs an id";
	if (typeof stored.task !== "string" || !stored.task.trim()) return "it needs a task";
	try {
		requireAtMost(MOST_CHARACTERS, "a job", stored);
		nextRun(stored, Date.now());
		return undefined;
	} catch (error) {
		return messageOf(error).replace(/\.$/, "");
	}
}

export class Book {
	readonly scope: Place["scope"];
	readonly #root: string;
	readonly #file: string;
	readonly #runsFile: string;
	/** By record. The jobs are listed every few seconds, and a cron expression is slow to check. */
	readonly #problems = new Map<string, string | undefined>();

	constructor({ scope, root, file, runsFile }: Place) {
		this.scope = scope;
		this.#root = root;
		this.#file = file;
		this.#runsFile = runsFile;
	}

	/** Throws if the file cannot be read. A record that cannot be used is listed as broken. */
	list(): Job[] {
		const allRuns = readState(this.#runsFile);
		return this.#records(readState(upTo(MOST_MB, this.#file), "tasks")).map((record) => {
			const stored = storedOf(record);
			const runs: Runs = allRuns[this.#key(stored)] ?? {};
			const text = JSON.stringify(record);
			if (!this.#problems.has(text)) this.#problems.set(text, problemOf(stored));
			const problem = this.#problems.get(text);
			const folder = String(stored.cwd ?? ".");
			// An absolute folder that is gone is the project's old place. A job whose subfolder is gone must not run elsewhere.
			const cwd = isAbsolute(folder) && !existsSync(folder) ? this.#root : resolvePath(folder, this.#root);
			const description = String(stored.description ?? String(stored.task ?? "").slice(0, 60));
			return {
				book: this,
				record: text,
				stored,
				runs,
				description,
				cwd,
				problem,
				state: problem ? "broken" : this.#stateOf(stored, runs),
			};
		});
	}

	consentTo(stored: Stored): Consent {
		return { project: this.#root, kind: "cron", fields: essence(stored) };
	}

	async add(fields: Omit<Stored, "id">, cwd: string): Promise<Stored> {
		const folder = isInside(this.#root, cwd) ? relative(this.#root, cwd) || "." : cwd;
		const stored = { id: randomUUID(), scope: this.scope, cwd: folder, ...fields, createdAt: Date.now() };
		const problem = problemOf(stored);
		if (problem) throw new Error(`That job cannot be scheduled: ${problem}.`);
		if (this.scope === "project") await grantConsent(this.consentTo(stored));
		await this.#change((records) => {
			if (records.length >= MOST_JOBS) throw new Error(`There are already ${MOST_JOBS} jobs.`);
			return [...records, stored];
		});
		return stored;
	}

	async remove({ stored, record }: Job): Promise<void> {
		await this.#change((records) => records.filter((other) => JSON.stringify(other) !== record));
		await updateState(this.#runsFile, (all) => delete all[this.#key(stored)]);
	}

	/** Sets each job's first time if it has none, or takes its run if that is due and nobody has. Gives those taken. */
	claim(jobs: Job[]): Promise<Job[]> {
		return updateState(this.#runsFile, (all) =>
			jobs.filter(({ stored }) => {
				const [runs, now] = [this.#runsIn(all, stored), Date.now()];
				const next = nextRun(stored, now);
				runs.nextRun ??= typeof stored.nextRun === "number" ? Math.min(stored.nextRun, next) : next;
				if (runs.nextRun > now || this.#stateOf(stored, runs) !== "scheduled") return false;
				Object.assign(runs, { runner: process.pid, lastRun: now, nextRun: next });
				return true;
			}),
		);
	}

	finish({ stored }: Job, { ok, text, cost, interrupted }: Outcome): Promise<Runs> {
		return this.#note(stored, (runs) => {
			const now = Date.now();
			// Times that came while it ran are skipped.
			const next = (runs.nextRun ?? 0) > now ? runs.nextRun : nextRun(stored, now);
			const failures = ok ? 0 : (runs.failures ?? 0) + (interrupted ? 0 : 1);
			return Object.assign(runs, {
				runner: undefined,
				nextRun: next,
				failures,
				lastError: ok ? undefined : text.slice(0, 500),
				cost: (runs.cost ?? 0) + cost,
			});
		});
	}

	async resume({ stored }: Job): Promise<void> {
		await this.#note(stored, (runs) => Object.assign(runs, { failures: 0, nextRun: nextRun(stored, Date.now()) }));
	}

	#stateOf(stored: Stored, runs: Runs): Job["state"] {
		if (this.scope === "project" && !hasConsent(this.consentTo(stored))) return "needs consent";
		if (isAliveSince(runs.runner, runs.lastRun)) return "running";
		return (runs.failures ?? 0) >= MOST_FAILURES ? "paused" : "scheduled";
	}

	/** A job whose schedule or task was edited by hand starts afresh. */
	#key(stored: Stored): string {
		return `${stored.id}-${hashOf(JSON.stringify(essence(stored)), 8)}`;
	}

	#records({ version = 1, ...rest }: JsonObject): unknown[] {
		// Jobs under another key, or one job alone, must not read as none.
		const tasks = Object.keys(rest).length > 0 ? rest.tasks : [];
		if (Number(version) !== 1) throw new StateError(this.#file, `its version is ${version}, and only 1 is known`);
		if (!Array.isArray(tasks)) throw new StateError(this.#file, 'it has no list named "tasks"');
		if (tasks.length > MOST_JOBS) throw new StateError(this.#file, `it has over ${MOST_JOBS} jobs`);
		return tasks;
	}

	async #change(change: (records: unknown[]) => unknown[]): Promise<void> {
		await updateState(
			upTo(MOST_MB, this.#file),
			(data) => Object.assign(data, { version: 1, tasks: change(this.#records(data)) }),
			{
				listKey: "tasks",
			},
		);
	}

	#runsIn(all: JsonObject, stored: Stored): Runs {
		const key = this.#key(stored);
		all[key] ??= {};
		return all[key] as Runs;
	}

	#note<R>(stored: Stored, change: (runs: Runs) => R): Promise<R> {
		return updateState(this.#runsFile, (all) => change(this.#runsIn(all, stored)));
	}
}
