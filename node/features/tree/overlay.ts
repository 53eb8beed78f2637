import type { ExtensionCommandContext, SessionEntry, SessionManager } from "@earendil-works/pi-coding-agent";
import { isPrompt } from "../../core/branches.ts";
import { messageOf } from "../../core/errors.ts";
import { requireAtMost } from "../../core/limits.ts";
import { requireLease } from "../../core/own-session.ts";
import { countOf } from "../../core/words.ts";
import { oneLine } from "../../transcript/sections.ts";
import { ask, inform, onRow } from "../../views/dialogs.ts";
import type { Cell, ListView, Paragraph } from "../../views/types.ts";
import type { Kit } from "../kit.ts";
import { changedFiles, type Recorded } from "./changed.ts";
import { CONVERSATION, callsIn, describe, EVERYTHING, levelOf, PROMPTS, STEPS } from "./describe.ts";
import { layOut, type Row } from "./layout.ts";

interface Jump {
	entry: SessionEntry;
	summarize: boolean;
	customInstructions?: string;
}

const TABS = [
	{ label: "Conversation", level: CONVERSATION },
	{ label: "With tools", level: STEPS },
	{ label: "Prompts", level: PROMPTS },
	{ label: "Labels", level: -1 },
	{ label: "Everything", level: EVERYTHING },
];
/** Opening the journal may start git, which the first screen should not wait for. */
const FILES_DELAY_MS = 200;
const PREVIEW_CHARACTERS = 4000;
const MOST_LABEL_CHARACTERS = 1000;
const [WHO_WIDTH, TEXT_WIDTH, MARKS_WIDTH] = [7, 200, 22];

/** Each session's latest rows. Any change to a session, a label too, gives it a new last entry. */
const layouts = new WeakMap<object, { last?: SessionEntry; leaf: string | null; tab: number; rows: Row[] }>();

/** Of a line that a file has twice, Pi uses and counts only the last. */
function distinctEntries(session: ExtensionCommandContext["sessionManager"]): SessionEntry[] {
	const entries = session.getEntries();
	if (entries.length === (session as SessionManager).getEntryCount()) return entries;
	return entries.filter((entry) => session.getEntry(entry.id) === entry);
}

/** The session's tree as a list, whose result is the jump to make. */
class Overlay {
	readonly #kit: Kit;
	readonly #ctx: ExtensionCommandContext;
	#tab = 0;
	#entries: SessionEntry[] = [];
	#leaf: string | null = null;
	/** The id of the last row on the way to the leaf. */
	#here: string | undefined;
	#files = new Map<string, Set<string>>();
	#calls: Map<string, object> | undefined;
	readonly #searchable = new Map<SessionEntry, string>();

	constructor(kit: Kit, ctx: ExtensionCommandContext) {
		this.#kit = kit;
		this.#ctx = ctx;
		this.#reset();
	}

	get isEmpty(): boolean {
		return !this.#entries.some((entry) => levelOf(entry) < EVERYTHING);
	}

	view(recorded: () => Promise<Recorded | undefined>): ListView<Row, Jump> {
		const views = this.#kit.views(this.#ctx);
		const turnTab = (name: string, key: string, by: number) => ({
			name,
			keys: [key],
			label: by > 0 ? "show" : undefined,
			run: ({ row, select }: { row?: Row; select(id: string): void }) => {
				this.#tab = (this.#tab + by + TABS.length) % TABS.length;
				this.#reset();
				select(this.#nearest(row?.entry) ?? "");
			},
		});
		return {
			kind: "list",
			title: "Session tree",
			tabs: () => ({ labels: TABS.map(({ label }) => label), active: this.#tab }),
			rows: () => this.#rows,
			id: ({ entry }) => entry.id,
			cells: (row) => this.#cells(row),
			widths: () => [
				this.#rows.reduce((most, { graph }) => Math.max(most, graph.length), 1),
				WHO_WIDTH,
				TEXT_WIDTH,
				MARKS_WIDTH,
			],
			filter: (rows, query) => this.#search(rows, query),
			preview: ({ entry }) => this.#preview(entry),
			previewLines: 8,
			selected: this.#here,
			watch: (changed) => {
				// Neovim opens the window meanwhile.
				setImmediate(() => this.#rows);
				const timer = setTimeout(async () => {
					await this.#loadFiles(recorded);
					if (this.#files.size > 0) changed();
				}, FILES_DELAY_MS);
				return () => clearTimeout(timer);
			},
			actions: [
				onRow({ name: "accept", keys: ["<CR>"], label: "jump" }, ({ entry }, { close }) =>
					close({ entry, summarize: false }),
				),
				onRow({ name: "summarize", keys: ["<C-s>"], label: "jump with summary" }, async ({ entry }, { close }) => {
					const message =
						"The model sums up the branch that you leave. Add what it should dwell on, or just press Enter.";
					const focus = await ask(views, { title: "Jump with a summary", message });
					if (focus !== undefined) close({ entry, summarize: true, customInstructions: focus.trim() || undefined });
				}),
				onRow({ name: "label", keys: ["<C-l>"], label: "label" }, async ({ entry }) => {
					const value = this.#ctx.sessionManager.getLabel(entry.id);
					const label = (await ask(views, { title: "Label", placeholder: "None", value }))?.trim();
					if (label === undefined || label === (value ?? "")) return;
					requireAtMost(MOST_LABEL_CHARACTERS, "A label", label);
					requireLease(this.#ctx.sessionManager.getSessionFile());
					this.#kit.pi.setLabel(entry.id, label || undefined);
					this.#reset();
				}),
				onRow({ name: "open", keys: ["<C-o>"], label: "read" }, ({ entry }) => {
					const { who, text } = this.#describe(entry);
					return inform(views, { title: who, text, filetype: "markdown" });
				}),
				turnTab("next_tab", "<Tab>", 1),
				turnTab("previous_tab", "<S-Tab>", -1),
			],
		};
	}

	async #loadFiles(recorded: () => Promise<Recorded | undefined>): Promise<void> {
		const { sessionManager, ui } = this.#ctx;
		try {
			const found = await recorded();
			if (found) this.#files = changedFiles(sessionManager, found);
		} catch (error) {
			ui.notify(`The tree cannot show changed files: ${messageOf(error)}`, "warning");
		}
	}

	get #rows(): Row[] {
		const [session, leaf, tab, last] = [this.#ctx.sessionManager, this.#leaf, this.#tab, this.#entries.at(-1)];
		const known = layouts.get(session);
		if (known && known.last === last && known.leaf === leaf && known.tab === tab) return known.rows;
		const rows = layOut(this.#entries, leaf, (entry) => this.#shows(entry));
		layouts.set(session, { last, leaf, tab, rows });
		return rows;
	}

	#reset(): void {
		const session = this.#ctx.sessionManager;
		[this.#entries, this.#leaf] = [distinctEntries(session), session.getLeafId()];
		this.#here = this.#nearest(session.getLeafEntry());
	}

	#shows(entry: SessionEntry): boolean {
		return levelOf(entry) <= (TABS[this.#tab]?.level ?? 0) || this.#ctx.sessionManager.getLabel(entry.id) !== undefined;
	}

	/** The id of the row that is an entry's own, or else the nearest above it. */
	#nearest(start: SessionEntry | undefined): string | undefined {
		let entry = start;
		while (entry && !this.#shows(entry)) entry = this.#ctx.sessionManager.getEntry(entry.parentId ?? "");
		return entry?.id;
	}

	#describe(entry: SessionEntry) {
		return describe(entry, () => {
			this.#calls ??= callsIn(this.#ctx.sessionManager.getEntries());
			return this.#calls;
		});
	}

	#filesOf(entry: SessionEntry): string[] {
		const id = entry.type === "message" && entry.message.role === "toolResult" ? entry.message.toolCallId : entry.id;
		return [...(this.#files.get(id) ?? [])];
	}

	#cells(row: Row): Cell[] {
		const { who, text, style } = this.#describe(row.entry);
		const label = this.#ctx.sessionManager.getLabel(row.entry.id);
		const files = this.#filesOf(row.entry).length;
		const marks = [row.entry.id === this.#here && "◀ here", label && `[${label}]`, files > 0 && countOf(files, "file")];
		return [
			{ text: row.graph, style: row.isActive ? "accent" : "muted" },
			{ text: who, style: "muted" },
			{ text: oneLine(text, TEXT_WIDTH), style },
			{ text: marks.filter(Boolean).join(" "), style: "warning" },
		];
	}

	#preview(entry: SessionEntry): Paragraph[] {
		const { text } = this.#describe(entry);
		const files = this.#filesOf(entry);
		const label = this.#ctx.sessionManager.getLabel(entry.id);
		// The first use of `Intl` would take as long as the rest of the opening.
		const when = new Date(entry.timestamp).toString().slice(0, "Mon Jan 01 2000 00:00".length);
		const facts = [when, label && `[${label}]`, isPrompt(entry) && "a jump puts it back for editing"];
		return [
			{ text: facts.filter(Boolean).join(" · "), style: "muted" },
			...(files.length > 0 ? [{ prefix: "Changed: ", text: files.join(", "), style: "warning" } as const] : []),
			text.length > PREVIEW_CHARACTERS ? `${text.slice(0, PREVIEW_CHARACTERS).toWellFormed()}…` : text,
		];
	}

	/** The rows that have every word, in their text, label or files. They keep the tree's order. */
	#search(rows: readonly Row[], query: string): Row[] {
		const words = query.toLowerCase().trim().split(/\s+/);
		return rows.filter(({ entry }) => {
			const text = this.#searchable.get(entry) ?? this.#describe(entry).text.toLowerCase();
			this.#searchable.set(entry, text);
			const marks = [this.#ctx.sessionManager.getLabel(entry.id), ...this.#filesOf(entry)].join(" ").toLowerCase();
			return words.every((word) => text.includes(word) || marks.includes(word));
		});
	}
}

export async function showTree(
	kit: Kit,
	ctx: ExtensionCommandContext,
	recorded: () => Promise<Recorded | undefined>,
): Promise<void> {
	const overlay = new Overlay(kit, ctx);
	if (overlay.isEmpty) return ctx.ui.notify("This session has no messages yet.", "info");
	const jump = await kit.views(ctx).show(overlay.view(recorded));
	if (!jump) return;
	const { entry, ...options } = jump;
	if (!ctx.isIdle()) ctx.ui.notify("The jump waits until the agent has finished, or you abort it.", "info");
	await ctx.waitForIdle();
	await ctx.navigateTree(entry.id, options);
}
