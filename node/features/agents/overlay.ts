// /async-status

import { oneLine } from "../../transcript/sections.ts";
import { LONG_ROW, onRow } from "../../views/dialogs.ts";
import type { Cell, ListView, Style, Views } from "../../views/types.ts";
import { ticking } from "../ticking.ts";
import type { Crew } from "./crew.ts";
import type { Job, State } from "./job.ts";

const STYLES: Record<State, Style> = { queued: "muted", running: "accent", complete: "success", failed: "error" };

function cellsOf(job: Job): Cell[] {
	const [first] = job.plans;
	return [
		{ text: job.state, style: STYLES[job.state], spinner: job.state === "running" },
		job.name,
		// It grows between two measurings of the columns.
		job.elapsed.padStart("59m 59s".length),
		first?.task ?? "",
	];
}

function kill(jobs: readonly Job[]): void {
	for (const job of jobs) job.kill("The user killed it.");
}

export async function showJobs(views: Views, crew: Crew): Promise<void> {
	function watch(changed: () => void): () => void {
		const stopClock = ticking()(changed);
		crew.on("progress", changed).on("change", changed);
		return () => {
			stopClock();
			crew.off("progress", changed).off("change", changed);
		};
	}
	const list: ListView<Job> = {
		kind: "list",
		title: "Background jobs",
		fullScreen: true,
		empty: "No jobs have run in this session.",
		rows: () => crew.jobs,
		id: (job) => job.id,
		cells: cellsOf,
		preview: (job) => [
			{ text: `${job.id} (${job.figures})`, style: "muted" },
			...job.output
				.slice(-1000)
				.split("\n")
				.filter(Boolean)
				.slice(-3)
				.map((line) => oneLine(line, LONG_ROW)),
		],
		previewLines: 5,
		multiple: true,
		watch,
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "output" }, (job) =>
				views.show({
					kind: "text",
					title: () => `${job.name}: ${job.state} (${job.figures})`,
					text: () => job.output,
					tail: true,
					fullScreen: true,
					watch,
				}),
			),
			{ name: "kill", keys: ["x"], label: "kill", run: ({ targets }) => kill(targets) },
			{ name: "kill_all", keys: ["X"], label: "kill all", run: () => kill(crew.active) },
		],
	};
	await views.show(list);
}
