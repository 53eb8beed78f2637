import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { truncateHead } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../../transcript/sections.ts";
import type { Outcome } from "../delegation.ts";
import type { Job } from "./job.ts";

const MOST_BYTES = 30_000;

/** An answer whole or, if it is long, its start and the path of a file with all of it. */
async function fitted(text: string): Promise<string> {
	const { truncated, content } = truncateHead(text, { maxBytes: MOST_BYTES });
	if (!truncated) return text;
	const file = join(await mkdtemp(join(tmpdir(), "pi-subagent-")), "answer.md");
	await writeFile(file, text);
	return `${content || text.slice(0, MOST_BYTES / 4).toWellFormed()}\n\n[Cut here. The whole answer is in ${file}]`;
}

/** What the parent's model is told of a job. */
export async function reportOf(job: Job, { ok, text }: Outcome): Promise<string> {
	const task = oneLine(job.plans[0]?.task ?? "", 120);
	// With no room for the file, the answer is better long than lost.
	const answer = await fitted(text).catch(() => text);
	return `## ${oneLine(job.name)}: ${ok ? "complete" : "FAILED"} (${job.figures})\nTask: ${task}\n\n${answer}`;
}
