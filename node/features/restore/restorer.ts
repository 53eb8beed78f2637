import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { RESTORE } from "../../core/branches.ts";
import { messageOf } from "../../core/errors.ts";
import { displayPath } from "../../core/paths.ts";
import { countOf } from "../../core/words.ts";
import { choose } from "../../views/dialogs.ts";
import { trailsOf } from "../../workspace/journal/trail.ts";
import { certainOf, type Files, type PendingFile, pending, revertEach } from "../../workspace/pending.ts";
import type { Kit } from "../kit.ts";
import { changesIn, restoresOf, type Stretch } from "./history.ts";

export interface SessionFiles extends Files {
	/** The session's folder, spelt as the journal's paths are. */
	cwd: string;
}

/** What restoring would do to a file. */
function effectOf({ kind, hunks, detail, origin }: PendingFile, cwd: string): string {
	if (kind === "added") return "is deleted";
	if (kind === "deleted") return "comes back";
	if (kind === "renamed") return `moves back to ${displayPath(origin, cwd)}`;
	const lines = (side: "added" | "removed") => hunks.reduce((sum, hunk) => sum + hunk[side].length, 0);
	return hunks.length > 0 ? `+${lines("removed")} -${lines("added")}` : `(${detail})`;
}

/** Takes back the agent's changes of a stretch of time. */
export class Restorer {
	readonly #kit: Kit;
	readonly #ctx: ExtensionContext;
	readonly #files: SessionFiles;

	constructor(kit: Kit, ctx: ExtensionContext, files: SessionFiles) {
		this.#kit = kit;
		this.#ctx = ctx;
		this.#files = files;
	}

	/** Asks whether to make the files what they were at `time`, if they were any different. */
	async offer(time: number): Promise<void> {
		const { all, certain, notes } = await this.#survey({ start: time + 1, end: Infinity });
		if (all.length === 0) return this.#tell(notes);
		const { cwd } = this.#files;
		const doubted = all.filter(({ uncertain }) => uncertain);
		const lineOf = (change: PendingFile) =>
			`  ${displayPath(change.path, cwd)}  ${effectOf(change, cwd)}${change.uncertain ? `  (${change.uncertain})` : ""}`;
		const listed = (heading: string, changes: PendingFile[]) =>
			changes.length > 0 ? [heading, "", ...changes.map(lineOf), ""] : [];
		const choices = [
			{ label: "Conversation only", value: undefined },
			...(certain.length > 0 ? [{ label: `Restore ${countOf(certain.length, "file")}`, value: certain }] : []),
			...(doubted.length > 0
				? [{ label: `Restore ${countOf(all.length, "file")}, uncertain changes too`, value: all }]
				: []),
		];
		const chosen = await choose(this.#kit.views(this.#ctx), {
			title: "Restore the files too?",
			message: [
				...listed("They were different at this point. A restore keeps your own edits.", certain),
				...listed("Uncertain, since another program or person may have changed them:", doubted),
				...notes,
			]
				.join("\n")
				.trimEnd(),
			choices,
		});
		if (!chosen) return;
		const left = chosen === all ? [] : this.#note("Changes that may not be the agent's stay in", doubted);
		await this.#takeBack(chosen, [...notes, ...left], "/undo-restore takes that back.");
	}

	/** That is a restore too, so doing it twice changes nothing. */
	async undoLast(): Promise<void> {
		const last = restoresOf(this.#ctx.sessionManager).at(-1);
		if (!last) return this.#ctx.ui.notify("No restore to undo.", "warning");
		const { certain, notes } = await this.#survey(last);
		if (certain.length === 0) return this.#ctx.ui.notify("Nothing is left of the last restore.", "info");
		await this.#takeBack(certain, notes, "They are as before the last restore.");
	}

	async #survey(stretch: Stretch): Promise<{ all: PendingFile[]; certain: PendingFile[]; notes: string[] }> {
		const { journal, workspace } = this.#files;
		const records = changesIn(stretch, journal.records(), restoresOf(this.#ctx.sessionManager));
		const files = records.length > 0 ? await pending(await trailsOf(records, journal.project.store), workspace) : [];
		const all = files.filter(({ kind }) => kind !== "unchanged");
		const overwritten = files.filter(({ overwritten }) => overwritten.length > 0);
		return {
			all,
			certain: certainOf(all),
			notes: this.#note("Lines that you have rewritten since stay in", overwritten),
		};
	}

	#note(words: string, files: PendingFile[]): string[] {
		return files.length > 0
			? [`${words}: ${files.map(({ path }) => displayPath(path, this.#files.cwd)).join(", ")}`]
			: [];
	}

	async #takeBack(changes: PendingFile[], notes: string[], closing: string): Promise<void> {
		const start = Date.now();
		const failures = (await revertEach(this.#files, changes)).map(
			([path, error]) => `${displayPath(path, this.#files.cwd)} was not restored: ${messageOf(error)}`,
		);
		const files = changes.length - failures.length;
		const session = this.#ctx.sessionManager.getSessionId();
		if (files > 0) this.#kit.pi.appendEntry(RESTORE, { session, start, end: Date.now(), files });
		const done = files > 0 ? [`Restored ${countOf(files, "file")}. ${closing}`] : [];
		this.#tell([...done, ...notes, ...failures], failures.length > 0 ? "warning" : "info");
	}

	/** Later, since a move ends by drawing the conversation afresh. */
	#tell(lines: string[], level: "info" | "warning" = "info"): void {
		const { ui } = this.#ctx;
		if (lines.length > 0) setImmediate(() => ui.notify(lines.join("\n"), level));
	}
}
