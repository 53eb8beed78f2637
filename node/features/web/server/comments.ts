// Line comments, kept on disk for each worktree until a session has taken them.
import { hashOf } from "../../../core/hash.ts";
import { requireAtMost } from "../../../core/limits.ts";
import { statePath } from "../../../core/paths.ts";
import { readState, updateState } from "../../../core/state.ts";
import type { Comment } from "../wire.ts";
import type { Session } from "./hub.ts";

const MOST = { characters: 20_000, path: 4096, comments: 1000 };
const fileOf = (root: string): string => statePath("web", `comments-${hashOf(root)}.json`);
const sending = new Set<string>();

export const commentsOn = (root: string): Comment[] => Object.values(readState(fileOf(root))) as Comment[];

export async function keep(root: string, { id, file, line, side, quote, body }: Comment): Promise<Comment[]> {
	if (
		!/^[\da-f-]{36}$/.test(id) ||
		![file, quote, body].every((text) => typeof text === "string") ||
		!Number.isInteger(line)
	)
		throw new Error("That is not a comment.");
	requireAtMost(MOST.characters, "A comment", body);
	requireAtMost(MOST.path, "A path", file);
	await updateState(fileOf(root), (all) => {
		if (!all[id] && Object.keys(all).length >= MOST.comments)
			throw new Error(`At most ${MOST.comments} comments can wait. Send these first.`);
		all[id] = { id, file, line, side: side === "old" ? "old" : "new", quote: quote.slice(0, 300), body };
	});
	return commentsOn(root);
}

export async function discard(root: string, { id }: Comment): Promise<Comment[]> {
	await updateState(fileOf(root), (all) => delete all[id]);
	return commentsOn(root);
}

/** Waits until the session is idle and has taken them. One that was edited meanwhile stays. */
export async function publish(root: string, _params: unknown, session: Session): Promise<Comment[]> {
	const comments = commentsOn(root);
	if (sending.has(root)) throw new Error("The comments are already waiting for the agent to finish its turn.");
	if (comments.length === 0) return comments;
	const sections = comments.map(
		({ file, line, side, quote, body }) =>
			`${file}:${line}${side === "old" ? " (before the change)" : ""}\n> ${quote}\n\n${body}`,
	);
	sending.add(root);
	try {
		await session.ask("review", {
			text: [`I reviewed the changes in ${root}. Please address these comments.`, ...sections].join("\n\n"),
		});
		await updateState(fileOf(root), (all) => {
			for (const { id, body } of comments) if ((all[id] as Comment | undefined)?.body === body) delete all[id];
		});
	} finally {
		sending.delete(root);
	}
	return commentsOn(root);
}
