// The indexer's process. It does one job at a time for the project in its argument, and ends with its parent.
import { getPriority, setPriority } from "node:os";
import { messageOf } from "../../../core/errors.ts";
import { type Job, type Progress, prune, update } from "./update.ts";

export type Report = { progress: Progress } | { changed: number } | { failure: string };

const root = process.argv[2] ?? "";
const send = (report: Report) => process.send?.(report);
let isPruned = false;

process.on("disconnect", () => process.exit());
process.on("message", async (job: Job) => {
	try {
		const changed = await update(root, job, (progress) => {
			// A job this long gives way to the editor.
			setPriority(Math.max(getPriority(), 10));
			send({ progress });
		});
		if (!isPruned) prune(root);
		isPruned = true;
		send({ changed });
	} catch (error) {
		send({ failure: messageOf(error) });
	}
});
