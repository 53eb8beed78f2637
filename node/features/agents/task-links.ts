// The tasks that follow the jobs of one call. One that several jobs share is completed only when they all are.
import type { LinkTask } from "../delegation.ts";

type SetStatus = ReturnType<LinkTask>;

interface Links {
	start(): Promise<void>;
	end(ok: boolean): Promise<void>;
}

/** Gives the function that links one more job to tasks. Link every job before any starts. */
export function taskLinks(find: (id: string) => SetStatus): (ids: (string | undefined)[]) => Links {
	const known = new Map<string, { setStatus: SetStatus; jobs: number; failed: boolean }>();
	return (ids) => {
		const tasks = [...new Set(ids)].flatMap((id) => {
			if (!id || id === "-1") return [];
			const task = known.get(id) ?? { setStatus: find(id), jobs: 0, failed: false };
			known.set(id, task);
			task.jobs++;
			return task;
		});
		return {
			async start() {
				for (const task of tasks) await task.setStatus("in_progress");
			},
			async end(ok) {
				for (const task of tasks) {
					task.failed ||= !ok;
					if (--task.jobs === 0) await task.setStatus(task.failed ? "pending" : "completed");
				}
			},
		};
	};
}
