// Reads, mends and saves without a pause, so that nothing in this process can add to the file in between.

import { constants, copyFileSync, readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import writeFileAtomic from "write-file-atomic";
import { requireLease } from "../../core/own-session.ts";
import { displayPath, isSameFile } from "../../core/paths.ts";
import { countOf } from "../../core/words.ts";
import type { Mend } from "./pairing.ts";
import { SessionFile } from "./session-file.ts";

const MOST_NAMED = 10;
const MOST_GIB = 1;
const DONE: Record<Mend["fault"], string> = {
	unanswered: "added an error result to a call that had none",
	orphaned: "took out a result that had no call",
	doubled: "took out a second result",
	late: "moved a late result to its call",
};

function read(path: string, cwd: string): SessionFile {
	if (statSync(path).size > MOST_GIB * 2 ** 30)
		throw new Error(`A session file of over ${MOST_GIB} GiB is too large to check. Turn repair_enable off to open it.`);
	// Pi names a file after its time and its session's id.
	const id = basename(path, ".jsonl").replace(/^[^_]*_/, "");
	return new SessionFile(readFileSync(path), { id, cwd });
}

/** Gives the sentence that says where the copy is. */
function backUp(path: string): string {
	const backup = `${path}.${Date.now()}.bak`;
	copyFileSync(path, backup, constants.COPYFILE_EXCL);
	return `Backup: ${displayPath(backup)}`;
}

function save(path: string, file: SessionFile): string {
	const backup = backUp(path);
	writeFileAtomic.sync(path, file.toBytes());
	return backup;
}

function describeSkipped({ skipped }: SessionFile): string[] {
	if (skipped.length === 0) return [];
	const numbers = skipped.slice(0, MOST_NAMED).join(", ") + (skipped.length > MOST_NAMED ? ", …" : "");
	return [`Skipped ${countOf(skipped.length, "damaged line")} of the session file: line ${numbers}.`];
}

/** Makes a file one that Pi can open whole. Gives what to tell the user, if anything was done. */
export function prepare(path: string, cwd: string, openFile?: string): string | undefined {
	if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
	const file = read(path, cwd);
	if (file.fixes.size === 0) {
		return file.isOld && file.skipped.length > 0 ? [...describeSkipped(file), backUp(path)].join("\n") : undefined;
	}
	const lease = requireLease(path);
	try {
		const done = `To open the damaged session, pinion ${[...file.fixes].join(", and ")}.`;
		return [...describeSkipped(file), done, save(path, file)].join("\n");
	} finally {
		if (!isSameFile(path, openFile ?? "")) lease?.release();
	}
}

/** What is wrong with the file of a session that is open already, if anything. */
export function describeDamage(path: string, ctx: ExtensionContext): string {
	const file = read(path, ctx.cwd);
	const advice = file.fixes.size > 0 ? ["/repair mends the file, and brings back whatever the damage hides."] : [];
	return [...describeSkipped(file), ...advice].join("\n");
}

export async function repairOpen(ctx: ExtensionCommandContext): Promise<void> {
	const path = ctx.sessionManager.getSessionFile();
	const size = path ? statSync(path, { throwIfNoEntry: false })?.size : undefined;
	if (!path || !size) return ctx.ui.notify(size === 0 ? "Session file is empty" : "No session file found", "warning");
	if (!ctx.isIdle()) return ctx.ui.notify("Wait for the agent to finish, or abort it, before /repair.", "warning");
	requireLease(path);
	const file = read(path, ctx.cwd);
	const mends = file.pair(ctx.sessionManager.getLeafId()).map(({ tool, fault }) => `${tool}: ${DONE[fault]}`);
	const done = [...Map.groupBy([...mends, ...file.fixes], String)].map(
		([words, { length }]) => `- ${words}${length > 1 ? ` (${length} times)` : ""}`,
	);
	if (done.length === 0) {
		return ctx.ui.notify(
			["Session is clean — no orphaned tool calls found", ...describeSkipped(file)].join("\n"),
			"info",
		);
	}
	const report = ["Repaired the session:", ...done, save(path, file)].join("\n");
	// As a warning, since Pi's own UI writes "Resumed session" over a plain notice.
	const { cancelled } = await ctx.switchSession(path, { withSession: async ({ ui }) => ui.notify(report, "warning") });
	if (cancelled) ctx.ui.notify(`${report}\nThe reload was cancelled: resume this session before you go on.`, "warning");
}
