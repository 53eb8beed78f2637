// The custom entries that give a session's tree its landmarks. The first three are the ones that pi-navigator writes.
import type { CustomEntry, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";

export type Session = ExtensionContext["sessionManager"];

/** `{ prompt }`: a prompt for the next branch. */
export const TASK = "task";
/** Cancels the nearest task above it that is not cancelled yet. */
export const TASK_DONE = "task-done";
/** `{ returnTo, task? }`: starts a branch, and names the entries of its return point and its task. */
export const CHECKPOINT = "checkpoint";
/** Stands at a return point, since Pi cannot move to an empty session, and moves to before a message of the user's. */
export const RETURN_POINT = "pinion-return-point";
/** Saves a move: Pi reopens a session at the last entry of its file. */
export const POSITION = "pinion-position";
/** `{ session, start, end, files }`: the journal's reverts in that stretch of time were a restore of so many files. */
export const RESTORE = "pinion-restore";

export function isCustom(entry: SessionEntry | undefined, customType: string): entry is CustomEntry {
	return entry?.type === "custom" && entry.customType === customType;
}

export function isPrompt(entry: SessionEntry | undefined): boolean {
	return entry?.type === "message" && entry.message.role === "user";
}

/** A text in a custom entry's data, which any extension may have written. */
export function fieldOf(entry: SessionEntry | undefined, name: string): string | undefined {
	const value = entry?.type === "custom" ? Object(entry.data)[name] : undefined;
	return typeof value === "string" ? value : undefined;
}

/** The entry that a checkpoint returns to. A fork may have left it behind. */
export function returnPointOf(session: Session, entry: SessionEntry): SessionEntry | undefined {
	return isCustom(entry, CHECKPOINT) ? session.getEntry(fieldOf(entry, "returnTo") ?? "") : undefined;
}
