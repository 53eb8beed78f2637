// `:Pi review`. Each action works from the files as they are at that moment, never from what was last drawn.

import { randomUUID } from "node:crypto";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import PQueue from "p-queue";
import { messageOf } from "../../../core/errors.ts";
import { displayPath } from "../../../core/paths.ts";
import { countOf } from "../../../core/words.ts";
import type { Editor } from "../../../editor/editor.ts";
import type { ReviewItem, ReviewTarget } from "../../../editor/protocol/review.ts";
import { ask } from "../../../views/dialogs.ts";
import { type Trail, textOf, trailsOf } from "../../../workspace/journal/trail.ts";
import { bareLines } from "../../../workspace/lines.ts";
import { keep, newFirst, pending, revert } from "../../../workspace/pending.ts";
import type { Kit } from "../../kit.ts";
import type { EditingSession } from "../session.ts";
import { NO_EDITOR } from "../words.ts";
import { Comments } from "./comments.ts";
import { type Entry, entriesOf, entryAt, quote } from "./entries.ts";
import { toRevert } from "./uncertain.ts";
import { undoRevert } from "./undo.ts";
import { REVIEW_ARGUMENTS } from "./usage.ts";

type Scope = "turn" | "session";
type Verdict = "keep" | "revert";

const SCOPES = { turn: "the last turn", session: "this session" };
const PATIENT = { timeout: Number.POSITIVE_INFINITY };
/** How many reverts the model is told of one by one. */
const MAX_TOLD = 50;

export class Review {
	readonly #kit: Kit;
	readonly #session: EditingSession;
	readonly #id = randomUUID();
	readonly #comments = new Comments();
	readonly #steps = new PQueue({ concurrency: 1 });
	#scope: Scope = "turn";
	#trails: Trail[] = [];
	#entries: Entry[] = [];
	/** While the review is shown: what stops listening to it. */
	#listeners: (() => void)[] = [];

	constructor(kit: Kit, session: EditingSession) {
		this.#kit = kit;
		this.#session = session;
	}

	async command(args: string, ctx: ExtensionContext): Promise<void> {
		try {
			const target = await this.#editor.read("editor.review.target", {}, PATIENT);
			const answer = await this.#steps.add(() => this.#run(args, target ?? undefined, ctx));
			if (answer) ctx.ui.notify(answer, "info");
		} catch (error) {
			ctx.ui.notify(messageOf(error), "error");
		}
	}

	/** Takes in new records, if the review is shown. */
	async refresh(): Promise<void> {
		if (this.#listeners.length === 0 || !this.#kit.editor()) return;
		// A step under way may be waiting for the user's comment, which must not hold up the end of the turn.
		const isBusy = this.#steps.pending > 0;
		const redrawn = this.#steps.add(async () => {
			await this.#load();
			this.#draw();
		});
		if (isBusy) redrawn.catch(() => {});
		else await redrawn;
	}

	close(): void {
		if (this.#listeners.length > 0) this.#kit.editor()?.post("editor.review.close", { id: this.#id });
		for (const stop of this.#listeners.splice(0)) stop();
		this.#scope = "turn";
	}

	get #editor(): Editor {
		const editor = this.#kit.editor();
		if (!editor) throw new Error(NO_EDITOR);
		return editor;
	}

	/** Does what `args` ask, and gives what to tell the user. */
	async #run(args: string, target: ReviewTarget | undefined, ctx: ExtensionContext): Promise<string | undefined> {
		const [, verb = "", rest = ""] = args.trim().match(/^(\S*)\s*(.*)$/s) ?? [];
		const words = `${verb} ${rest}`.trim();
		if (verb === "comment") return this.#comment(await this.#entryAt(target), rest, ctx);
		if (words && !REVIEW_ARGUMENTS.some(({ value }) => value === words)) {
			throw new Error(`Review has no "${words}". It has: ${REVIEW_ARGUMENTS.map(({ value }) => value).join(", ")}.`);
		}
		switch (verb) {
			case "keep":
			case "revert": {
				const chosen = await this.#choose(verb, rest, target, ctx);
				return chosen && this.#decide(verb, rest, chosen);
			}
			case "undo":
				return this.#undo();
			case "send":
				return this.#send();
			case "diff":
				return this.#compare(target);
			case "conflict":
				return (await this.#editor.change("editor.conflicts.show", {}, PATIENT)) ? undefined : "There is no conflict.";
			case "close":
				return void this.close();
			default:
				return this.#open(verb === "session" ? "session" : "turn", ctx);
		}
	}

	async #open(scope: Scope, ctx: ExtensionContext): Promise<string> {
		this.close();
		this.#scope = scope;
		await this.#load();
		const files = new Set(this.#entries.map(({ item }) => item.path));
		if (files.size === 0) return `Nothing to review in ${SCOPES[scope]}.`;
		const [editor, id] = [this.#editor, this.#id];
		const say = (text: string | undefined) => text && editor.post("editor.review.say", { text });
		const step = (work: () => Promise<string | undefined>) => this.#steps.add(work).catch(messageOf).then(say);
		this.#listeners = [
			editor.on("review.key", (key) => key.id === id && step(() => this.#run(key.args, key.target, ctx))),
			editor.on("review.edited", (edit) => edit.id === id && step(() => this.#relook(edit.path))),
			editor.on("review.closed", (closed) => closed.id === id && this.close()),
		];
		const title = `Pi review: ${SCOPES[scope]}`;
		await editor.change("editor.review.open", { id, title, items: this.#items() }, PATIENT);
		return `Reviewing ${countOf(this.#entries.length, "change")} in ${countOf(files.size, "file")} from ${SCOPES[scope]}.`;
	}

	async #load(): Promise<void> {
		const { journal, recorded } = this.#session;
		await recorded;
		const all = journal.records();
		const last = all.findLast((record) => record.kind === "agent")?.turn;
		const records = all.filter(
			(record) => this.#scope === "session" || record.kind !== "agent" || record.turn === last,
		);
		this.#trails = await trailsOf(records, journal.project.store);
		this.#entries = await this.#look(this.#trails);
	}

	async #look(trails: Trail[]): Promise<Entry[]> {
		const changes = await pending(trails, this.#session.workspace);
		return changes.flatMap((change) => entriesOf(change, this.#session.cwd));
	}

	/** Follows the user's typing in one file. */
	async #relook(path: string): Promise<undefined> {
		const fresh = await this.#look(this.#trails.filter((trail) => trail.path === path));
		this.#entries = [...this.#entries.filter(({ item }) => item.path !== path), ...fresh];
		this.#draw();
	}

	#items(): ReviewItem[] {
		const comments = this.#comments.on(this.#entries);
		const items = this.#entries.map((entry) => {
			const note = comments.get(entry);
			return note ? { ...entry.item, note, text: `${entry.item.text}  [${note}]` } : entry.item;
		});
		return items.sort((a, b) => a.path.localeCompare(b.path));
	}

	#draw(): void {
		this.#editor.post("editor.review.update", { id: this.#id, items: this.#items() });
	}

	async #entryAt(target: ReviewTarget | undefined): Promise<Entry> {
		await this.#load();
		const entry = target && entryAt(this.#entries, target);
		if (!entry) throw new Error("The cursor is on none of the agent's changes.");
		return entry;
	}

	async #inFile(target: ReviewTarget | undefined): Promise<[Entry, ...Entry[]]> {
		await this.#load();
		const [first, ...others] = this.#entries.filter(({ item }) => item.path === target?.path);
		if (!first) throw new Error("The cursor is in no file that the agent changed.");
		return [first, ...others];
	}

	/** The entries that an action on a hunk, a file or all is for, unless the user thinks better of it. */
	async #choose(
		verdict: Verdict,
		extent: string,
		target: ReviewTarget | undefined,
		ctx: ExtensionContext,
	): Promise<Entry[] | undefined> {
		if (extent === "") return [await this.#entryAt(target)];
		if (extent === "all") await this.#load();
		const entries = extent === "all" ? this.#entries : await this.#inFile(target);
		return verdict === "keep" ? entries : toRevert(entries, this.#session.cwd, this.#kit.views(ctx));
	}

	async #decide(verdict: Verdict, extent: string, chosen: Entry[]): Promise<string> {
		const { journal, cwd } = this.#session;
		const open = chosen.filter((entry) => verdict === "keep" || !entry.isOverwritten);
		const done: Entry[] = [];
		const failures: string[] = [];
		const origin = { kind: "revert", batch: randomUUID() } as const;
		const byFile = [...Map.groupBy(open, ({ change }) => change)].sort(([a], [b]) => newFirst(a, b));
		for (const [change, entries] of byFile) {
			const [entry] = entries;
			try {
				if (verdict === "revert") await revert(this.#session, change, extent ? undefined : entry?.hunk, origin);
				else if (extent || !entry?.isOverwritten) keep(journal, change, extent ? undefined : entry?.hunk);
				else continue;
				done.push(...entries);
			} catch (error) {
				failures.push(`${displayPath(change.path, cwd)} was not changed: ${messageOf(error)}`);
			}
		}
		if (verdict === "revert" && done.length > 0) this.#tellReverted(done);
		await this.#load();
		this.#draw();
		const left = this.#entries.length;
		if (left === 0 && this.#comments.size === 0) this.close();
		const why = extent === "all" && failures.length === 0 ? ", uncertain or not the agent's" : "";
		const state = left > 0 ? `${left} left${why}` : "none left";
		return [
			`${verdict === "keep" ? "Kept" : "Reverted"} ${countOf(done.length, "change")}; ${state}.`,
			...failures,
		].join("\n");
	}

	async #undo(): Promise<string> {
		const undone = await undoRevert(this.#session);
		if (!undone) return "There is no revert to undo.";
		const { restored, copies } = undone;
		const name = (path: string) => displayPath(path, this.#session.cwd);
		const names = restored.slice(0, MAX_TOLD).map(name).join(", ");
		if (names) this.#tellModel([`The user took back their revert in ${names}.`]);
		await this.#load();
		this.#draw();
		const notes = copies.map(({ path, copy }) => `${name(path)} has changed since. What it held is in ${copy}`);
		return [`Undid the revert in ${countOf(restored.length, "file")}.`, ...notes].join("\n");
	}

	#tellReverted(reverted: Entry[]): void {
		const told = reverted.slice(0, MAX_TOLD).map((entry) => quote(entry, this.#session.cwd));
		const rest = reverted.length > MAX_TOLD ? [`And ${reverted.length - MAX_TOLD} more.`] : [];
		this.#tellModel(["The user reverted these changes of yours, which are no longer in the files:", ...told, ...rest]);
	}

	#tellModel(content: string[]): void {
		const message = { customType: "pinion-review", content: content.join("\n\n"), display: false };
		this.#kit.pi.sendMessage(message, { triggerTurn: false });
	}

	async #comment(entry: Entry, given: string, ctx: ExtensionContext): Promise<string | undefined> {
		const { cwd } = this.#session;
		const value = this.#comments.on(this.#entries).get(entry);
		const title = `Comment on ${displayPath(entry.item.path, cwd)}:${entry.item.lnum}`;
		const text = given || (await ask(this.#kit.views(ctx), { title, value }));
		if (text === undefined) return undefined;
		this.#comments.set(entry, quote(entry, cwd), value, text);
		this.#draw();
		return `${countOf(this.#comments.size, "comment")} to send with :Pi review send`;
	}

	#send(): string | undefined {
		if (this.#comments.size === 0) return "There are no comments to send.";
		this.#kit.pi.sendUserMessage(this.#comments.take(), { deliverAs: "followUp" });
		this.close();
		return undefined;
	}

	async #compare(target: ReviewTarget | undefined): Promise<undefined> {
		const [{ change }] = await this.#inFile(target);
		const before = textOf(change.without, change.file.buffer?.encoding);
		if (!before) throw new Error("This file has no lines to compare.");
		const view = {
			path: change.path,
			lnum: target?.lnum ?? 1,
			title: "before",
			lines: bareLines(before.text),
		};
		await this.#editor.change("editor.compare.open", view, PATIENT);
	}
}
