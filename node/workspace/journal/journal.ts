// One session's record of what it changed: exactly for the write path, and by snapshots around everything else.
import { messageOf } from "../../core/errors.ts";
import { commitOf } from "../../core/git.ts";
import { displayPath } from "../../core/paths.ts";
import { type Content, sameContent } from "../disk.ts";
import type { Plan } from "../plan.ts";
import type { Recorder } from "../workspace.ts";
import { activitySince, noteCommand, noteWrites } from "./activity.ts";
import { attribute, doubtOldFiles, doubtUnclaimed, type Running } from "./attribution.ts";
import type { Call } from "./claims.ts";
import { findMoves } from "./moves.ts";
import type { Project, Watch } from "./project.ts";
import { appendLog, type JournalRecord, logPath, type Origin, readLog } from "./records.ts";
import { compare, MAX_SNAPSHOT_FILE_MB } from "./snapshots.ts";

export interface JournalListener {
	changed(paths: string[]): void;
	/** Something could not be recorded, and so cannot be reverted. */
	warn(text: string): void;
}

/** The stretch of time in which at least one of the session's commands is running. */
interface Stretch {
	watch: Watch;
	start: number;
	head?: string;
	end(): void;
}

export class Journal {
	readonly project: Project;
	readonly #session: string;
	readonly #log: string;
	readonly #listener: JournalListener;
	/** Commands that run side by side share one stretch, so that none of their changes is recorded twice. */
	readonly #running = new Map<string, Running>();
	/** How many have ended and are being recorded. */
	#recording = 0;
	#stretch?: Promise<Stretch | undefined>;

	constructor(project: Project, session: string, listener: JournalListener) {
		this.project = project;
		this.#session = session;
		this.#log = logPath(project.store.folder, session);
		this.#listener = listener;
	}

	/** This session's records, or another's of the same project, oldest first. */
	records(session = this.#session): JournalRecord[] {
		return readLog(logPath(this.project.store.folder, session));
	}

	append(record: JournalRecord): void {
		if (record.changes.length > 0 || record.kind === "undone") appendLog(this.#log, record);
	}

	/** Records a commit of the write path. The old content is safe in the store before the write begins. */
	recorder(origin: Origin): Recorder {
		const { store } = this.project;
		const isRevert = origin.kind === "revert";
		return (all: Plan[]) => {
			const plans = all.filter(({ before, after }) => !sameContent(before, after));
			const save = () =>
				plans.map((plan) => {
					const { before, after } = (isRevert && plan.visible) || plan;
					return store.describe(plan.file.path, before, after);
				});
			// A revert may remove someone else's text, so it does not happen without a copy.
			const stored = isRevert ? save() : this.#attempt(save);
			return async () => {
				const changes = (stored ?? []).map((change) => ({ ...change, time: Date.now() }));
				const onDisk = plans.filter(({ landing }) => landing !== "buffer only");
				const writes = onDisk.map(({ file, before, after }) => ({ path: file.path, before, after }));
				this.#attempt(() => noteWrites(this.#session, writes));
				const joined = await findMoves(changes, store).catch(() => changes);
				this.#attempt(() => this.append({ ...origin, changes: joined }));
				this.#listener.changed(plans.map(({ file }) => file.path));
			};
		};
	}

	/** Records a formatter's change, if the file is one that the agent has changed, and says whether it is. */
	formatted(path: string, before: Content, after: Content): boolean {
		const isOurs = this.records().some(({ changes }) => changes.some((change) => change.path === path));
		if (isOurs)
			this.#attempt(() => this.append({ kind: "format", changes: [this.project.store.describe(path, before, after)] }));
		return isOurs;
	}

	/** To be awaited before a call that may write any file. */
	async begin(id: string, call: Call, signal?: AbortSignal): Promise<void> {
		const running = { ...call, since: Date.now() };
		this.#running.set(id, running);
		this.#stretch ??= this.#open(signal).catch((error) => this.#cannotRevert(error));
		await this.#stretch;
		running.since = Date.now();
	}

	/** Records what has changed since `begin`. `synced` resolves once every save of the user's so far has been told. */
	async finish(id: string, origin: Origin, synced: () => Promise<unknown>): Promise<void> {
		const stretch = await this.#stretch;
		const calls = [...this.#running.values()];
		this.#running.delete(id);
		this.#recording++;
		try {
			if (stretch) await this.#record(stretch, origin, calls, synced);
		} catch (error) {
			this.#cannotRevert(error);
		} finally {
			if (--this.#recording === 0 && this.#running.size === 0) {
				this.#stretch = undefined;
				this.#attempt(() => stretch?.end());
			}
		}
	}

	async #open(signal?: AbortSignal): Promise<Stretch> {
		const start = Date.now();
		const ended = noteCommand(this.#session, this.project.root, this.project.store);
		try {
			const [watch, head] = await Promise.all([this.project.watch(signal), commitOf(this.project.root, "HEAD")]);
			const end = () => {
				watch.release();
				ended();
			};
			return { watch, start, head, end };
		} catch (error) {
			ended();
			throw error;
		}
	}

	async #record(stretch: Stretch, origin: Origin, calls: Running[], synced: () => Promise<unknown>): Promise<void> {
		const { root, store } = this.project;
		const [end, goesOn] = [Date.now(), this.#running.size > 0];
		const snapshots = await stretch.watch.step();
		// Git moves HEAD after it has changed the files.
		const head = await commitOf(root, "HEAD");
		const [start, movedHead] = [stretch.start, head !== stretch.head];
		Object.assign(stretch, { start: end, head });
		await synced();
		const { differences, leftOut } = compare(...snapshots);
		const span = { session: this.#session, start, end, movedHead, goesOn, notes: activitySince(start, root) };
		const found = await findMoves(attribute(differences, span), store);
		const changes = doubtUnclaimed(doubtOldFiles(found, span), calls, span);
		this.append({ ...origin, changes });
		this.#listener.changed([...new Set(changes.flatMap(({ from, path }) => (from ? [from, path] : path))), ...leftOut]);
		if (leftOut.length === 0) return;
		const names =
			displayPath(leftOut[0] as string, root) + (leftOut.length > 1 ? ` and ${leftOut.length - 1} more` : "");
		this.#listener.warn(
			`${names} cannot be reverted: snapshots take readable files of up to ${MAX_SNAPSHOT_FILE_MB} MB.`,
		);
	}

	#cannotRevert(error: unknown): undefined {
		this.#listener.warn(`What commands change here cannot be reviewed or reverted: ${messageOf(error)}.`);
	}

	/** A journal that cannot be written stops no edit, but the user hears of it. */
	#attempt<T>(work: () => T): T | undefined {
		try {
			return work();
		} catch (error) {
			this.#listener.warn(`A change cannot be reverted, as the journal could not be written: ${messageOf(error)}`);
			return undefined;
		}
	}
}
