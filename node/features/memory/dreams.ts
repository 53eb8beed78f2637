// When dreams run: one at a time in a project, and by themselves only once the user has agreed.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { isAlive } from "../../core/processes.ts";
import { projectRoot } from "../../core/settings.ts";
import { readState, updateState } from "../../core/state.ts";
import { choose } from "../../views/dialogs.ts";
import type { Kit } from "../kit.ts";
import type { Change } from "./changing.ts";
import { apply, type Changes, describe, INSTRUCTIONS, parseSuggestions, revert } from "./dream-changes.ts";
import { type Passage, unread } from "./dream-sources.ts";
import { dreamFile, memoryFolder } from "./folder.ts";
import { lineOf } from "./recall.ts";
import { readMemory } from "./store.ts";
import { think } from "./thinking.ts";

export interface DreamState {
	/** Absent until the user has been asked. */
	auto?: boolean;
	/** The process that is dreaming, and when it gives up. After that its id may be another process's. */
	dreamer?: { pid: number; until: number };
	/** Whether a dream that the user asked for was cut off. */
	owed?: boolean;
	/** The bytes of each session file that have been dreamt on. A dream that is interrupted leaves them as they were. */
	read?: Record<string, number>;
	last?: Changes;
}

interface Occasion {
	withThisSession: boolean;
	asked: boolean;
	/** Whether to say nothing if there is no dream after all. */
	quiet: boolean;
}

const MOST_SHOWN = 400;
const MOST_MINUTES = 15;

export class Dreams {
	readonly #kit: Kit;
	readonly #ctx: ExtensionContext;
	readonly #change: Change;
	readonly #file: string;
	readonly #folder: string;
	readonly #ended = new AbortController();

	constructor(kit: Kit, ctx: ExtensionContext, change: Change) {
		this.#change = change;
		this.#kit = kit;
		this.#ctx = ctx;
		this.#file = dreamFile(ctx);
		this.#folder = memoryFolder(ctx);
	}

	get auto(): boolean | undefined {
		return this.#state().auto;
	}

	async setAuto(auto: boolean): Promise<void> {
		await this.#update((state) => Object.assign(state, { auto }));
	}

	/** At a session's start: the dream of the session before, or one that was cut off. */
	resume(): Promise<void> {
		return this.#reporting(async () => {
			const { auto, owed = false } = this.#state();
			if (auto || owed) await this.#dream({ withThisSession: owed, asked: owed, quiet: true });
		});
	}

	ifAgreed(): Promise<void> {
		return this.#reporting(async () => this.auto && this.#dream({ withThisSession: true, asked: false, quiet: true }));
	}

	/** Asks whether to dream automatically, if that is open and there is something to dream on. */
	ifUndecided({ withThisSession }: { withThisSession: boolean }): Promise<void> {
		return this.#reporting(async () => {
			const occasion = { withThisSession, asked: false, quiet: true };
			if (this.auto !== undefined || (await this.#unread(occasion)).length === 0) return;
			// The user may have begun to type while the sessions were read.
			if (this.#ctx.ui.getEditorText() === "" && (await this.#ask())) await this.#dream(occasion);
		});
	}

	now(): Promise<void> {
		return this.#reporting(() => this.#dream({ withThisSession: true, asked: true, quiet: false }));
	}

	async undo(): Promise<string> {
		const { last } = this.#state();
		if (!last) return "There is no dream to undo.";
		await this.#change((memory) => revert(memory, last));
		await this.#update((state) => delete state.last);
		return "The last dream's changes are undone.";
	}

	end(): void {
		this.#ended.abort();
	}

	#state(): DreamState {
		return readState(this.#file);
	}

	/** Never rejects, since timers start dreams and nothing waits for them. */
	async #reporting(work: () => Promise<unknown>): Promise<void> {
		await work().catch((error) => this.#tell(messageOf(error), "error"));
	}

	#update<R>(change: (state: DreamState) => R): Promise<R> {
		return updateState(this.#file, change);
	}

	#tell(text: string, level: "info" | "warning" | "error" = "info"): void {
		if (!this.#ended.signal.aborted) this.#ctx.ui.notify(text, level);
	}

	#unread({ withThisSession, asked }: Occasion): Promise<Passage[]> {
		const { sessionManager, cwd } = this.#ctx;
		return unread({
			folder: sessionManager.getSessionDir(),
			root: projectRoot(cwd),
			read: this.#state().read ?? {},
			except: withThisSession ? undefined : sessionManager.getSessionFile(),
			asked,
		});
	}

	async #ask(): Promise<boolean> {
		const { model } = this.#ctx;
		const message = `A dream sends this project's new conversations to ${model?.provider}/${model?.id} in one request, at your cost, and keeps what is worth remembering. It runs after a session, and every few hours.`;
		const choices = [
			{ label: "No, only when I run /dream", value: false },
			{ label: "Yes, in this project", value: true },
		];
		const auto = await choose(this.#kit.views(this.#ctx), { title: "Dream automatically?", message, choices });
		if (auto !== undefined) await this.setAuto(auto);
		return auto ?? false;
	}

	async #dream(occasion: Occasion): Promise<void> {
		const { ui } = this.#ctx;
		const { asked, quiet } = occasion;
		const limit = MOST_MINUTES * 60_000;
		const claimed = await this.#update((state) => {
			if (state.dreamer && state.dreamer.until > Date.now() && isAlive(state.dreamer.pid)) return false;
			return Object.assign(state, { dreamer: { pid: process.pid, until: Date.now() + limit }, owed: asked });
		});
		if (!claimed) return quiet ? undefined : this.#tell("A dream is already running in this project.", "warning");
		let report: string | undefined;
		try {
			const passages = await this.#unread(occasion);
			if (passages.length > 0) {
				ui.setStatus("pinion-dream", "🌙 dreaming");
				report = await this.#consolidate(passages, AbortSignal.any([this.#ended.signal, AbortSignal.timeout(limit)]));
			} else if (!quiet) report = "There is nothing new to dream on.";
		} catch (error) {
			throw new Error(`The dream changed nothing: ${messageOf(error)}`);
		} finally {
			const isCutOff = this.#ended.signal.aborted;
			if (!isCutOff) ui.setStatus("pinion-dream", undefined);
			await this.#update((state) => {
				delete state.dreamer;
				if (!isCutOff) delete state.owed;
			});
		}
		// Told last, so that whoever reads it can dream again at once.
		if (report) this.#tell(report);
	}

	async #consolidate(passages: Passage[], signal: AbortSignal): Promise<string> {
		const { provider = "", id: model = "" } = this.#ctx.model ?? {};
		const known = readMemory(this.#folder)
			.entries.toSorted((a, b) => b.score - a.score)
			.slice(0, MOST_SHOWN)
			.map(lineOf);
		const content = ["# Memories", ...known, "", "# Conversations", ...passages.map(({ text }) => text)].join("\n");
		const { text, usage } = await think(this.#ctx, INSTRUCTIONS, content, signal);
		this.#kit.pi.appendUsage({ kind: "dream", provider, model, usage });
		const suggestions = parseSuggestions(text);
		const last = await this.#change((memory) => apply(memory, suggestions));
		const lines = describe(last);
		await this.#update((state) =>
			Object.assign(state, {
				owed: false,
				last: lines.length > 0 ? last : state.last,
				read: { ...state.read, ...Object.fromEntries(passages.map(({ file, end }) => [file, end])) },
			}),
		);
		const cost = `$${usage.cost.total.toFixed(4)}`;
		return lines.length > 0
			? [`A dream made these changes, for ${cost}:`, ...lines, "/dream undo takes them back."].join("\n")
			: `A dream found nothing to change, for ${cost}.`;
	}
}
