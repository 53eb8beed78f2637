// What all sessions of a process share for one project: its store, and its snapshots.

import { homedir } from "node:os";
import { basename, dirname } from "node:path";
import PQueue from "p-queue";
import { messageOf } from "../../core/errors.ts";
import { askGit, gitRoot } from "../../core/git.ts";
import { hashOf } from "../../core/hash.ts";
import { type Held, hold } from "../../core/lifetimes.ts";
import { isInside, statePath } from "../../core/paths.ts";
import { realPath } from "../disk.ts";
import { prune } from "./prune.ts";
import { type Snapshot, Snapshots } from "./snapshots.ts";
import { Store } from "./store.ts";

/** How long calls wait for a first snapshot, counted from its start. */
const PATIENCE_MS = 10_000;
/** After a failure, how long until a snapshot is tried again. */
const RETRY_MS = 5 * 60_000;

/** The folder that snapshots cover: the work tree, unless that is a home folder or ignores `cwd`. */
export async function rootOf(cwd: string): Promise<string> {
	const [top, ignored] = await Promise.all([gitRoot(cwd), askGit(cwd, "check-ignore", ".")]);
	return top && !ignored && !isInside(top, realPath(homedir())) ? top : realPath(cwd);
}

export async function holdProject(cwd: string): Promise<Held<Project>> {
	const root = await rootOf(cwd);
	return hold(
		`journal:${root}`,
		() => new Project(root),
		(project) => project.close(),
	);
}

/** A snapshot, and a hold on the baseline that later ones must share with it. */
export interface Watch {
	/** The previous snapshot and a new one, which then takes its place. */
	step(): Promise<[Snapshot, Snapshot]>;
	release(): void;
}

export class Project {
	readonly root: string;
	readonly store: Store;
	readonly #snapshots: Snapshots;
	readonly #scans = new PQueue({ concurrency: 1 });
	#watches = 0;
	#isWarm = false;
	#busySince?: number;
	#failure?: { reason: string; time: number };

	constructor(root: string) {
		const name = `${basename(root).slice(0, 40)}-${hashOf(root, 16)}`;
		this.root = root;
		this.store = new Store(statePath("journal", name));
		this.#snapshots = new Snapshots(root, this.store);
	}

	/** Prunes, and takes the first snapshot, which reads every file, ahead of need. */
	warmUp(): void {
		if (this.#isWarm) return;
		this.#isWarm = true;
		void this.#scans.add(() => prune(dirname(this.store.folder)));
		this.#first().then(
			(watch) => watch.release(),
			// The first call that needs a snapshot says why there is none.
			() => {},
		);
	}

	/** Takes a snapshot. If that fails or takes too long, the error says why. */
	async watch(signal?: AbortSignal): Promise<Watch> {
		const taking = this.#first();
		const { promise: gaveUp, reject } = Promise.withResolvers<never>();
		const giveUp = () => reject(new Error("the first snapshot of the folder is not finished"));
		const timer = setTimeout(giveUp, Math.max(0, (this.#busySince ?? Date.now()) + PATIENCE_MS - Date.now()));
		signal?.addEventListener("abort", giveUp);
		try {
			return await Promise.race([taking, gaveUp]);
		} catch (error) {
			taking.then(
				(late) => late.release(),
				() => {},
			);
			throw error;
		} finally {
			clearTimeout(timer);
			signal?.removeEventListener("abort", giveUp);
		}
	}

	close(): void {
		this.#snapshots.close();
	}

	async #first(): Promise<Watch> {
		this.#busySince ??= Date.now();
		let latest = await this.#scans.add(async () => {
			try {
				if (this.#failure && Date.now() - this.#failure.time < RETRY_MS) throw new Error(this.#failure.reason);
				this.#failure = undefined;
				const snapshot = await (this.#watches > 0 ? this.#snapshots.takeNext() : this.#snapshots.takeFirst());
				this.#watches++;
				return snapshot;
			} catch (error) {
				if (this.#watches === 0) this.#failure ??= { reason: messageOf(error), time: Date.now() };
				throw error;
			} finally {
				this.#busySince = undefined;
			}
		});
		return {
			step: () =>
				this.#scans.add(async () => {
					const earlier = latest;
					latest = await this.#snapshots.takeNext(earlier);
					return [earlier, latest];
				}),
			release: () => void this.#watches--,
		};
	}
}
