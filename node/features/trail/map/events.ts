// The system's news of changes in a project's folders: inotify on Linux, and FSEvents on macOS.
import { randomUUID } from "node:crypto";
import { type FSWatcher, mkdirSync, readFileSync, rmSync, statfsSync, watch, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { statePath } from "../../../core/paths.ts";

/** By folder, the names in it of which there is news. */
export type News = Map<string, Set<string>>;

/** Node does not tell when the kernel's queue, of 16,384 by default, overflows. It then reads all those in one go. */
const MOST_AT_ONCE = 4000;
const MOST_NAMES = 100_000;
const [MARK_TRIES, MARK_WAIT_MS] = [5, 200];
/** ext4, Btrfs, XFS, ZFS, F2FS, bcachefs, eCryptfs, tmpfs and OverlayFS. Others may be changed from another machine. */
const LOCAL = [0xef53, 0x9123683e, 0x58465342, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0xf15f, 0x01021994, 0x794c7630];

/** The watches that one project may have. Linux has one limit for all of a user's programs, at times only 8,192. */
function allowance(): number {
	try {
		return Number(readFileSync("/proc/sys/fs/inotify/max_user_watches", "utf8")) / 8;
	} catch {
		return Number.POSITIVE_INFINITY;
	}
}

export class Events {
	readonly #root: string;
	readonly #onNews: (name: string) => void;
	readonly #allowance = allowance();
	readonly #marks = statePath("trail-marks");
	/** On macOS one watch covers a tree, and each new one would restart the stream, with a gap. */
	readonly #isRecursive = process.platform === "darwin";
	readonly #watches = new Map<string, FSWatcher | undefined>();
	readonly #standing: FSWatcher[] = [];
	#news: News = new Map();
	#names = 0;
	#atOnce = 0;
	#isLost = false;
	#onMark?: (name: string) => void;

	constructor(root: string, onNews: (name: string) => void) {
		this.#root = root;
		this.#onNews = onNews;
	}

	/** Throws if the project cannot be watched. */
	open(): void {
		if (!this.#isRecursive && !LOCAL.includes(statfsSync(this.#root).type)) throw new Error("Not a local disk.");
		mkdirSync(this.#marks, { recursive: true, mode: 0o700 });
		this.#standing.push(this.#watch(this.#marks, false, (name) => this.#onMark?.(name)));
		if (this.#isRecursive)
			this.#standing.push(this.#watch(this.#root, true, (path) => this.#note(dirname(path), basename(path))));
	}

	/** Throws if the system has no watch left, or none to spare. */
	add(folder: string): void {
		if (this.#watches.size >= this.#allowance) throw new Error("The other watches are for other programs.");
		const start = () => this.#watch(join(this.#root, folder), false, (name) => this.#note(folder, name));
		try {
			this.#watches.set(folder, this.#isRecursive ? undefined : start());
		} catch (error) {
			// Its parent's watch tells when it is back, or can be read.
			if (!/^(ENOENT|ENOTDIR|EACCES)$/.test((error as NodeJS.ErrnoException).code ?? "")) throw error;
		}
	}

	remove(folder: string): void {
		this.#watches.get(folder)?.close();
		this.#watches.delete(folder);
	}

	/** All that has happened since the last call, or nothing if some of it may have been missed. */
	async take(): Promise<News | undefined> {
		const isWhole = (await this.#catchUp()) && !this.#isLost;
		const news = this.#news;
		[this.#news, this.#names] = [new Map(), 0];
		return isWhole ? news : undefined;
	}

	close(): void {
		for (const each of [...this.#standing.splice(0), ...this.#watches.values()]) each?.close();
		this.#watches.clear();
	}

	/** All of a process's watches share one queue, so news of a file that we make now comes after all earlier news. */
	async #catchUp(): Promise<boolean> {
		const mark = join(this.#marks, `${randomUUID()}.mark`);
		for (let tries = 0; tries < MARK_TRIES && !this.#isLost; tries++) {
			const { promise, resolve } = Promise.withResolvers<boolean>();
			this.#onMark = (name) => name === basename(mark) && resolve(true);
			try {
				writeFileSync(mark, "");
				rmSync(mark);
			} catch {
				return false;
			}
			const timer = setTimeout(resolve, MARK_WAIT_MS, false);
			const isSeen = await promise;
			clearTimeout(timer);
			if (isSeen) return true;
		}
		return false;
	}

	#watch(path: string, recursive: boolean, onName: (name: string) => void): FSWatcher {
		const lose = () => {
			this.#isLost = true;
		};
		return watch(path, { persistent: false, recursive }, (_kind, name) => {
			if (this.#atOnce++ === 0) setImmediate(() => (this.#atOnce = 0));
			if (!name || this.#atOnce > MOST_AT_ONCE || this.#names > MOST_NAMES) lose();
			else onName(name);
		}).on("error", lose);
	}

	#note(folder: string, name: string): void {
		if (!this.#watches.has(folder)) return;
		this.#onNews(name);
		const names = this.#news.get(folder) ?? new Set();
		if (names.has(name)) return;
		this.#news.set(folder, names.add(name));
		this.#names++;
	}
}
