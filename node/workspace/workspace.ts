// The one write path. With no options it needs neither Pi nor Neovim, and edits the disk alone.
import type { Buffers } from "./buffers.ts";
import { type Content, NEW_FILE_MODE, readContent, sameContent, writeContent } from "./disk.ts";
import { type Edit, type OpenFile, openFile, type Plan, planEdit } from "./plan.ts";
import { noteWrites, putBackTorn, type Write } from "./torn.ts";

/** A file or buffer changed between `open` and `commit`. Nothing was written. */
export class Stale extends Error {}

/** Is shown the plans before anything is written, and returns what to call once all of it is. */
export type Recorder = (plans: Plan[]) => () => Promise<void>;

const ATTEMPTS = 8;
/** Neovim updates its buffers in one step, during which it takes no keys. */
const MOST_SAVED_AT_ONCE = 20;

/** Runs work that opens and commits files, and starts it over when they changed meanwhile. */
export async function retryingStale<T>(work: () => Promise<T>): Promise<T> {
	for (let attempt = 1; ; attempt++) {
		try {
			return await work();
		} catch (error) {
			if (!(error instanceof Stale) || attempt === ATTEMPTS) throw error;
		}
	}
}

function stale(plans: Plan[]): Stale {
	return new Stale(`${plans.map(({ file }) => file.path).join(", ")} kept changing, so nothing was written.`);
}

/** Past the first few, unmodified buffers follow their files afterwards, one at a time. */
function planAll(edits: Edit[]): Plan[] {
	const plans = edits.map(planEdit);
	const saved = plans.filter(({ landing }) => landing === "saved buffer");
	for (const plan of saved.slice(MOST_SAVED_AT_ONCE)) plan.update = undefined;
	return plans;
}

const writeOf = ({ file, disk }: Plan): Write => ({ path: file.path, before: file.disk, after: disk });

/** Writes to the disk, and adds to `undo` what takes each write back. */
function writeAll(plans: Plan[], undo: (() => void)[]): void {
	const moved = plans.filter(({ file }) => !sameContent(readContent(file.path), file.disk));
	if (moved.length > 0) throw stale(moved);
	for (const { file, disk } of plans) {
		writeContent(file.path, file.disk, disk);
		undo.unshift(() => writeContent(file.path, disk, file.disk));
	}
}

export class Workspace {
	readonly #buffers: () => Buffers | undefined;

	constructor(buffers: () => Buffers | undefined = () => undefined) {
		this.#buffers = buffers;
	}

	/** Files as the user sees them now. A path that is a link means the link itself: `realPath` gives its file. */
	async open(paths: string[]): Promise<OpenFile[]> {
		const buffers = new Map((await this.#buffers()?.open(paths))?.map((buffer) => [buffer.path, buffer]));
		return paths.map((path) => {
			const [buffer, found] = [buffers.get(path), readContent(path)];
			if (!buffer) return openFile(path, found);
			// Neovim's own reading of the disk is of the same instant as its buffer.
			const disk: Content | undefined = buffer.disk && { bytes: buffer.disk, mode: found?.mode ?? NEW_FILE_MODE };
			return openFile(path, disk, buffer);
		});
	}

	async openOne(path: string): Promise<OpenFile> {
		return (await this.open([path]))[0] as OpenFile;
	}

	/** Makes all of these edits, at most one for a file, or none. Throws `Stale` if a file has changed since `open`. */
	async commit(edits: Edit[], record?: Recorder): Promise<Plan[]> {
		let plans = planAll(edits);
		const buffers = this.#buffers();
		buffers?.requireMergeable(plans.map(({ file }) => file.path));
		const written = record?.(plans);
		const open = plans.filter((plan) => plan.update);
		const undo: (() => void)[] = [];
		const forget = noteWrites(plans.map(writeOf));
		try {
			writeAll(
				plans.filter((plan) => !plan.update),
				undo,
			);
			if (open.length > 0 && !(await this.#throughEditor(open, buffers))) {
				writeAll(open, undo);
				plans = plans.map((plan) => ({ ...plan, landing: "disk" }));
			}
		} catch (error) {
			for (const step of undo) step();
			throw error;
		} finally {
			forget();
		}
		await written?.();
		const behind = plans.filter(({ file, update }) => file.buffer && !update);
		const removed = behind.flatMap(({ file, disk }) => (disk ? [] : file.path));
		if (behind.length > 0)
			await buffers?.follow(
				behind.map(({ file }) => file.path),
				removed,
			);
		await buffers?.finishSaves(
			behind.flatMap(({ file, landing }) => (landing === "saved buffer" && file.buffer) || []),
		);
		// The user may have opened one meanwhile, or have it open through a plugin or another hard link.
		if (open.length < plans.length) buffers?.followLater();
		return plans;
	}

	/** Whether Neovim made the edits. If not, none of them has unsaved text. */
	async #throughEditor(plans: Plan[], buffers: Buffers | undefined): Promise<boolean> {
		const paths = plans.map(({ file }) => file.path);
		const asked = Date.now();
		const applied = await buffers?.apply(
			paths,
			plans.flatMap(({ update }) => update ?? []),
		);
		// Neovim may have died in the middle of a file.
		if (applied === undefined) putBackTorn(plans.map(writeOf), asked);
		if (applied === false || (!applied && plans.some(({ file }) => file.buffer?.modified))) throw stale(plans);
		return applied === true;
	}
}
