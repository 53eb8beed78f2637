// One session's way to the write path and the journal. It lives as long as the extension instance.

import { randomUUID } from "node:crypto";
import { type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import type { Held } from "../../core/lifetimes.ts";
import { displayPath } from "../../core/paths.ts";
import { countOf } from "../../core/words.ts";
import { type Buffers, buffersOf, type Formatted } from "../../workspace/buffers.ts";
import { realPath } from "../../workspace/disk.ts";
import type { Call } from "../../workspace/journal/claims.ts";
import { Journal } from "../../workspace/journal/journal.ts";
import { holdProject, type Project } from "../../workspace/journal/project.ts";
import type { Origin } from "../../workspace/journal/records.ts";
import { contentWith, type Edit, type Plan } from "../../workspace/plan.ts";
import { Reading } from "../../workspace/reading.ts";
import { Workspace } from "../../workspace/workspace.ts";
import type { Kit } from "../kit.ts";
import type { WriteGuard } from "../write-path.ts";

export class EditingSession {
	readonly workspace = new Workspace(() => this.#buffers());
	readonly reading = new Reading();
	readonly journal: Journal;
	/** The session's folder, spelt as the journal's paths are. */
	readonly cwd: string;
	readonly #kit: Kit;
	readonly #ctx: ExtensionContext;
	readonly #project: Held<Project>;
	readonly #guards: WriteGuard[];
	readonly #warned = new Set<string>();
	/** The calls that are running between snapshots, each with the files in which it has met unsaved text. */
	readonly #calls = new Map<string, Set<string>>();
	#followed?: Buffers;
	#turn = randomUUID();
	#recorded: Promise<void> = Promise.resolve();

	static async start(kit: Kit, ctx: ExtensionContext, guards: WriteGuard[]): Promise<EditingSession> {
		return new EditingSession(kit, ctx, await holdProject(ctx.cwd), guards);
	}

	private constructor(kit: Kit, ctx: ExtensionContext, project: Held<Project>, guards: WriteGuard[]) {
		this.#guards = guards;
		this.#kit = kit;
		this.#ctx = ctx;
		this.#project = project;
		this.cwd = realPath(ctx.cwd);
		this.journal = new Journal(project.value, ctx.sessionManager.getSessionId(), {
			changed: (paths) => {
				for (const path of paths) kit.editor()?.post("editor.events.fire", { name: "FileChanged", data: { path } });
			},
			warn: (text) => {
				if (!this.#warned.has(text)) ctx.ui.notify(text, "warning");
				this.#warned.add(text);
			},
		});
		this.#buffers();
	}

	/**
	 * Makes a tool call's edits, all or none, and records them as the agent's. It refuses to replace text of the user's
	 * that the model has not read. Open the files with `workspace`, inside `retryingStale`.
	 */
	async commit(edits: Edit[], call: string | undefined, ctx: ExtensionContext): Promise<Plan[]> {
		const texts = edits.filter((edit) => "text" in edit);
		for (const { file, text } of texts) this.reading.check(file, text);
		for (const guard of this.#guards) await guard(edits, call, ctx);
		const plans = await this.workspace.commit(edits, this.journal.recorder(this.#origin(call, ctx)));
		for (const { file, text } of texts) this.reading.wrote(file, text);
		return plans;
	}

	/** Notes lines of a file that the model was shown other than by `read`. */
	async shown(path: string, text: string): Promise<void> {
		this.reading.saw(await this.workspace.openOne(realPath(path)), text);
	}

	/** Takes in a formatter's work, and says whether the journal has a new record. */
	formatted({ file, before, after }: Formatted): boolean {
		this.reading.formatted(file.path, before, after);
		return this.journal.formatted(file.path, contentWith(file, before), contentWith(file, after));
	}

	warmUp(): void {
		this.journal.project.warmUp();
	}

	async beginCall(call: string, ctx: ExtensionContext, what: Omit<Call, "cwd"> = { name: "the model" }): Promise<void> {
		this.#buffers();
		this.#calls.set(call, new Set());
		await this.journal.begin(call, { ...what, cwd: this.cwd }, ctx.signal);
	}

	/** Resolves once the journal has the changes of every call that has ended. */
	get recorded(): Promise<void> {
		return this.#recorded;
	}

	/**
	 * Brings buffers up to date, and gives what the model should be told, if anything. The call's changes are recorded
	 * beside the model's next request, which does not depend on them.
	 */
	async finishCall(call: string, ctx: ExtensionContext): Promise<string | undefined> {
		const conflicts = this.#calls.get(call);
		if (!conflicts) return undefined;
		const follow = async () => this.#buffers()?.follow();
		this.#recorded = Promise.allSettled([
			this.#recorded,
			this.journal.finish(call, this.#origin(call, ctx), follow),
		]).then(() => {});
		await follow().finally(() => this.#calls.delete(call));
		if (conflicts.size === 0) return undefined;
		const names = [...conflicts].map((path) => displayPath(path, this.cwd)).join(", ");
		return `The user has unsaved text on lines that this changed in ${names}. There their text stays, and their next save will replace the change.`;
	}

	async finishTurn(): Promise<void> {
		await this.#recorded;
		const records = this.journal.records().filter((record) => record.kind === "agent" && record.turn === this.#turn);
		this.#turn = randomUUID();
		this.#warned.clear();
		const changes = records.flatMap((record) => record.changes);
		const files = [...Map.groupBy(changes, ({ path }) => path).values()];
		if (files.length === 0) return;
		const doubted = files.filter((steps) => steps.some(({ uncertain }) => uncertain)).length;
		const doubt = doubted > 0 ? ` (${doubted} uncertain)` : "";
		const where = this.#kit.editor() ? " See :Pi review or :Pi nvim-changed-files" : "";
		this.#ctx.ui.notify(`Changed ${countOf(files.length, "file")}${doubt}.${where}`, "info");
	}

	/** Takes over the records of the entries that a fork shares with the session it came from. */
	inherit(ctx: ExtensionContext, parentFile: string | undefined): void {
		if (!parentFile) return;
		for (const record of this.journal.records(SessionManager.open(parentFile).getSessionId())) {
			const isShared = record.kind !== "agent" || (record.entry && ctx.sessionManager.getEntry(record.entry));
			if (isShared) this.journal.append(record);
		}
	}

	async close(): Promise<void> {
		this.#calls.clear();
		await this.#recorded;
		this.#listenTo(undefined);
		await this.#project.release();
	}

	/** While a tool runs, the leaf is the assistant's message that called it, or an entry just after. */
	#origin(call: string | undefined, ctx: ExtensionContext): Origin {
		return { kind: "agent", turn: this.#turn, entry: ctx.sessionManager.getLeafId() ?? undefined, call };
	}

	readonly #onSaved = (path: string, before: Buffer | undefined): void => this.reading.userSaved(path, before);

	readonly #onConflict = (path: string): void => {
		for (const conflicts of this.#calls.values()) conflicts.add(path);
	};

	#listenTo(buffers: Buffers | undefined): void {
		this.#followed?.off("saved", this.#onSaved).off("conflict", this.#onConflict);
		this.#followed = buffers?.on("saved", this.#onSaved).on("conflict", this.#onConflict);
	}

	/** The editor can come, go and be replaced. */
	#buffers(): Buffers | undefined {
		const editor = this.#kit.editor();
		const buffers = editor && buffersOf(editor);
		if (buffers !== this.#followed) this.#listenTo(buffers);
		return buffers;
	}
}
