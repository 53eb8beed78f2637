// Tells the user which of their changes a session that another Pi has open did not take.
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { forProcess } from "../../core/lifetimes.ts";
import { oneLine } from "../../transcript/sections.ts";

const MOST_CHARACTERS = 60;

/** What the session that comes next has to say, by its file. */
const lastWords = forProcess("unsaved-changes", () => new Map<string | undefined, string>());

function nameOf(entry: SessionEntry): string[] {
	if (entry.type === "session_info") return [`the name "${entry.name ?? ""}"`];
	if (entry.type === "model_change") return [`the model ${entry.provider}/${entry.modelId}`];
	if (entry.type === "thinking_level_change") return [`the thinking level ${entry.thinkingLevel}`];
	const message = entry.type === "message" ? entry.message : undefined;
	return message?.role === "bashExecution" ? [`the output of !${oneLine(message.command, MOST_CHARACTERS)}`] : [];
}

export const describeKept = (kept: SessionEntry[]): string => [...new Set(kept.flatMap(nameOf))].join(", ");

const dropped = (kept: SessionEntry[]) => `Not saved, since another Pi had that session open: ${describeKept(kept)}.`;

/** After Pi's screen has gone, and as a failure, for which `:Pi terminal` keeps its window. */
export function tellAtExit(kept: SessionEntry[]): void {
	process.once("exit", () => {
		console.error(dropped(kept));
		process.exitCode = 1;
	});
}

export function tellNextSession(kept: SessionEntry[], file: string | undefined): void {
	lastWords.set(file, dropped(kept));
}

export function tellOfLastSession(ctx: ExtensionContext): void {
	const file = ctx.sessionManager.getSessionFile();
	const words = lastWords.get(file);
	lastWords.delete(file);
	if (words) ctx.ui.notify(words, "warning");
}
