// Where a session stands among its branches and tasks. All of it is read from the entries.

import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import {
	CHECKPOINT,
	fieldOf,
	isCustom,
	isPrompt,
	returnPointOf,
	type Session,
	TASK,
	TASK_DONE,
} from "../../core/branches.ts";
import { countOf } from "../../core/words.ts";
import { textOf } from "../../transcript/messages.ts";
import { oneLine } from "../../transcript/sections.ts";

export interface Branch {
	checkpoint: SessionEntry;
	returnTo: SessionEntry;
}

/** The branches that are open, innermost first. A fresh branch has the outer ones only by way of its return point. */
export function openBranches(session: Session): Branch[] {
	const branches: Branch[] = [];
	const seen = new Set<SessionEntry>();
	let entry = session.getLeafEntry();
	while (entry && !seen.has(entry)) {
		seen.add(entry);
		const returnTo = returnPointOf(session, entry);
		if (returnTo) branches.push({ checkpoint: entry, returnTo });
		entry = returnTo ?? session.getEntry(entry.parentId ?? "");
	}
	return branches;
}

/**
 * The tasks that wait at the end of `path`, the next one last. Those of an outer branch wait for the return to it:
 * that they were done in here would be left behind with this branch, and they would run twice.
 */
export function pendingTasks(path: SessionEntry[]): { id: string; prompt: string }[] {
	const tasks = [];
	for (const entry of path) {
		const prompt = isCustom(entry, TASK) ? fieldOf(entry, "prompt") : undefined;
		if (prompt !== undefined) tasks.push({ id: entry.id, prompt });
		else if (isCustom(entry, TASK_DONE)) tasks.pop();
		else if (isCustom(entry, CHECKPOINT)) tasks.length = 0;
	}
	return tasks;
}

/** The last entry of `path` before the model is told anything. */
export function freshStart(path: SessionEntry[]): SessionEntry | undefined {
	const first = path.findIndex(({ type }) =>
		["message", "compaction", "branch_summary", "custom_message"].includes(type),
	);
	return first < 0 ? path.at(-1) : path[Math.max(0, first - 1)];
}

/** A branch is known by its task, or else by its first prompt. */
function nameOf(session: Session, path: SessionEntry[], { checkpoint }: Branch): string | undefined {
	const task = fieldOf(session.getEntry(fieldOf(checkpoint, "task") ?? ""), "prompt");
	const first = path.slice(path.indexOf(checkpoint)).find(isPrompt);
	return (
		task ?? (first?.type === "message" && first.message.role === "user" ? textOf(first.message.content) : undefined)
	);
}

/** The current branch, its depth and its tasks, in a line. It is empty on the main line with no task. */
export function describePosition(session: Session): string {
	const path = session.getBranch();
	const branches = openBranches(session);
	const tasks = pendingTasks(path).length;
	const parts = [];
	if (branches[0]) {
		const name = nameOf(session, path, branches[0]);
		parts.push(`Branch${name ? ` "${oneLine(name, 24)}"` : ""}, depth ${branches.length}`);
	}
	if (tasks > 0) parts.push(`${countOf(tasks, "task")} for /start-branch`);
	return parts.join(" · ");
}
