// The indexer's process. It does one job at a time for the project in its argument, and ends with its parent.
import { availableParallelism, getPriority, setPriority } from "node:os";
import { messageOf } from "../../../core/errors.ts";
import { Indexer } from "./indexer.ts";
import type { Reading } from "./store.ts";
import { index, type Job, type Progress, prune, sizeOf, update } from "./update.ts";

export type Report = { progress: Progress } | { finished: true } | { failure: string };

const SHARED_BYTES = 3_000_000;

const root = process.argv[2] ?? "";
const send = (report: Report) => process.send?.(report);
let isPruned = false;

function report(done: number, total: number): void {
	// A job this long gives way to the editor.
	setPriority(Math.max(getPriority(), 10));
	send({ progress: { done, total } });
}

/** Most of the work is reading trees, on one thread, so a second process takes half of a large job. */
async function read(files: Reading[]): Promise<void> {
	const isLarge = files.reduce((sum, file) => sum + sizeOf(file), 0) > SHARED_BYTES && availableParallelism() > 1;
	if (!isLarge) return index(root, files, (done) => report(done, files.length));
	const half = (parity: number) => files.filter((_, place) => place % 2 === parity);
	const second = new Indexer(root);
	let theirs = 0;
	const outcomes = await Promise.allSettled([
		index(root, half(0), (ours) => report(ours + theirs, files.length)),
		second.run({ share: half(1) }, ({ done }) => (theirs = done)),
	]);
	second.stop();
	for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

process.on("disconnect", () => process.exit());
process.on("message", async ({ share, ...job }: Job) => {
	try {
		await (share ? index(root, share, (done) => report(done, share.length)) : update(root, job, read));
		if (!isPruned) prune(root);
		isPruned = true;
		send({ finished: true });
	} catch (error) {
		send({ failure: messageOf(error) });
	}
});
