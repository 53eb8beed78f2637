// When dreams run: one at a time in a project, and by themselves only once the user has agreed.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { isAlive } from "../../core/processes.ts";
import { projectRoot } from "../../core/settings.ts";
import { readState, updateState } from "../../core/state.ts";
import { choose } from "../../views/dialogs.ts";
import type { Kit } from "../kit.ts";
import { apply, type Changes, describe, INSTRUCTIONS, parseSuggestions, revert } from "./dream-changes.ts";
import { type Passage, unread } from "./dream-sources.ts";
import { dreamFile, memoryFolder } from "./folder.ts";
import { lineOf } from "./recall.ts";
import { changeMemory, readMemory } from "./store.ts";
import { think } from "./thinking.ts";

export interface DreamState {
	/** Absent until the user has been asked. */
	auto?: boolean;
	/** The process that is dreaming. */
	dreamer?: number;
	/** The bytes of each session file that have been dreamt on. A dream that is interrupted leaves them as they were. */
	read?: Record<string, number>;
	last?: Changes;
}

const MOST_SHOWN = 400;

export class Dreams {
	readonly #kit: Kit;
	readonly #ctx: ExtensionContext;
	readonly #file: string;
	readonly #folder: string;
	readonly #ended = new AbortController();

	constructor(kit: Kit, ctx: ExtensionContext) {
		this.#kit = kit;
		this.#ctx = ctx;
		this.#file = dreamFile(ctx);
		this.#folder = memoryFolder(ctx);
	}

	get auto(): boolean | undefined {
		return (readState(this.#file) as DreamState).auto;
	}

	async setAuto(auto: boolean): Promise<void> {
		await this.#update((state) => Object.assign(state, { auto }));
	}

	/** Dreams if there is something new and the user wants that, asking them the first time. Never rejects. */
	async maybe({ withThisSession }: { withThisSession: boolean }): Promise<void> {
		try {
			const except = withThisSession ? undefined : this.#ctx.sessionManager.getSessionFile();
			if (this.auto === false || (await this.#unread(except)).length === 0) return;
			if (this.auto ?? (await this.#ask())) await this.#dream(except, false);
		} catch (error) {
			this.#tell(messageOf(error), "error");
		}
	}

	/** Never rejects. */
	now(): Promise<void> {
		return this.#dream(undefined, true).catch((error) => this.#tell(messageOf(error), "error"));
	}

	async undo(): Promise<string> {
		const { last } = readState(this.#file) as DreamState;
		if (!last) return "There is no dream to undo.";
		await changeMemory(this.#folder, (memory) => revert(memory, last));
		await this.#update((state) => delete state.last);
		return "The last dream's changes are undone.";
	}

	end(): void {
		this.#ended.abort();
	}

	#update<R>(change: (state: DreamState) => R): Promise<R> {
		return updateState(this.#file, change);
	}

	#tell(text: string, level: "info" | "warning" | "error" = "info"): void {
		if (!this.#ended.signal.aborted) this.#ctx.ui.notify(text, level);
	}

	#unread(except: string | undefined): Promise<Passage[]> {
		const { sessionManager, cwd } = this.#ctx;
		return unread(
			sessionManager.getSessionDir(),
			projectRoot(cwd),
			(readState(this.#file) as DreamState).read ?? {},
			except,
		);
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

	async #dream(except: string | undefined, asked: boolean): Promise<void> {
		const claimed = await this.#update(
			(state) => !(state.dreamer && isAlive(state.dreamer)) && Object.assign(state, { dreamer: process.pid }),
		);
		if (!claimed) return asked ? this.#tell("A dream is already running in this project.", "warning") : undefined;
		const { ui } = this.#ctx;
		try {
			const passages = await this.#unread(except);
			if (passages.length === 0)
				return asked
					? this.#tell("There is nothing new to dream on. A session counts from three new prompts.")
					: undefined;
			ui.setStatus("pinion-dream", "🌙 dreaming");
			this.#tell(await this.#consolidate(passages));
		} catch (error) {
			throw new Error(`The dream changed nothing: ${messageOf(error)}`);
		} finally {
			if (!this.#ended.signal.aborted) ui.setStatus("pinion-dream", undefined);
			await this.#update((state) => delete state.dreamer);
		}
	}

	async #consolidate(passages: Passage[]): Promise<string> {
		const { provider = "", id: model = "" } = this.#ctx.model ?? {};
		const known = readMemory(this.#folder)
			.entries.toSorted((a, b) => b.score - a.score)
			.slice(0, MOST_SHOWN)
			.map(lineOf);
		const content = ["# Memories", ...known, "", "# Conversations", ...passages.map(({ text }) => text)].join("\n");
		const { text, usage } = await think(this.#ctx, INSTRUCTIONS, content, this.#ended.signal);
		this.#kit.pi.appendUsage({ kind: "dream", provider, model, usage });
		const suggestions = parseSuggestions(text);
		const last = await changeMemory(this.#folder, (memory) => apply(memory, suggestions));
		await this.#update((state) =>
			Object.assign(state, {
				last,
				read: { ...state.read, ...Object.fromEntries(passages.map(({ file, end }) => [file, end])) },
			}),
		);
		const lines = describe(last);
		return [
			`A dream cost $${usage.cost.total.toFixed(4)} and changed ${lines.length > 0 ? "this. /dream undo takes it back." : "nothing."}`,
			...lines,
		].join("\n");
	}
}
