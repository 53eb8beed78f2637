import type { ExtensionAPI, ExtensionContext, RegisteredCommand } from "@earendil-works/pi-coding-agent";
import { childName } from "../core/children.ts";
import { type Consent, grantConsent, hasConsent } from "../core/consent.ts";
import { messageOf } from "../core/errors.ts";
import { statePath } from "../core/paths.ts";
import { readSettings } from "../core/settings.ts";
import type { Settings, SwitchKey } from "../core/settings-table.ts";
import { updateState } from "../core/state.ts";
import { Tools } from "../core/tools.ts";
import type { Editor } from "../editor/editor.ts";
import { currentEditor } from "../editor/link.ts";
import { Asked } from "../views/asked.ts";
import { choose } from "../views/dialogs.ts";
import { neovimViews } from "../views/neovim.ts";
import { plainViews } from "../views/plain.ts";
import { titleOf } from "../views/stage.ts";
import { tuiViews } from "../views/tui.ts";
import type { FormView, ShowOptions, Views } from "../views/types.ts";

/** A feature's lines in `/status`, such as "Tasks: 2 open". */
export type StatusSource = (ctx: ExtensionContext) => string[] | Promise<string[]>;

/** A feature's list beside the transcript in the browser. Row ids are unique among all features. */
export interface Board {
	title: string;
	rows: { id: string; text: string; state: string; kill?(): unknown }[];
}
type BoardSource = (ctx: ExtensionContext) => Board | undefined | Promise<Board | undefined>;

/** What another screen shows of a session, beside its transcript. */
export interface Overview {
	asked: Asked;
	boards: BoardSource[];
}

const askedByViews = new WeakMap<Views, Asked>();

/** A chat's open questions: ours, and those that the host draws for other extensions. */
export function askedIn(chatViews: Views): Asked {
	const asked = askedByViews.get(chatViews) ?? new Asked();
	askedByViews.set(chatViews, asked);
	return asked;
}

/** What every feature is handed. It lives as long as the extension instance. */
export interface Kit {
	/** A command registered here yields to another extension's of the same name. */
	pi: ExtensionAPI;
	tools: Pick<Tools, "add" | "check" | "vet" | "activate" | "limit" | "yielded" | "replaced" | "ours">;
	/** The user's Neovim, from `session_start` on. Ask each time: there may be none, and it can go away. */
	editor(): Editor | undefined;
	/** Drawn by Neovim, else by pi-tui, else as Pi's plain dialogs. They close with the session. */
	views(ctx: ExtensionContext): Views;
	/** The settings as they are now. Each bad value is reported once. */
	settings(ctx: ExtensionContext): Settings;
	/** Whether the user agrees to a project's record. Asks unless they have; with nobody to ask, the answer is no. */
	consent(ctx: ExtensionContext, consent: Consent, question: ConsentQuestion): Promise<boolean>;
	status(source: StatusSource): void;
	board(source: BoardSource): void;
}

type ConsentQuestion = ShowOptions & { title: string; message: string };

/** A command's `getArgumentCompletions`, for one word of a few. A whole word gets none, or Enter would choose one. */
export function completing(...words: string[]): (prefix: string) => { value: string; label: string }[] {
	return (prefix) =>
		words
			.filter((word) => word.startsWith(prefix) && !words.includes(prefix))
			.map((value) => ({ value, label: value }));
}

/** `views`, with all that it shows ending when `end` does. */
function until(end: AbortSignal, views: Views): Views {
	const bound = ({ signal }: ShowOptions = {}) => ({ signal: signal ? AbortSignal.any([signal, end]) : end });
	const pick = views.pick?.bind(views);
	return {
		show: (view, options) => views.show(view, bound(options)),
		form: (view, options) => views.form(view, bound(options)),
		pick: pick && ((title, labels, options) => pick(title, labels, bound(options))),
		panel(view) {
			const panel = views.panel(view);
			end.addEventListener("abort", panel.close);
			void panel.closed.then(() => end.removeEventListener("abort", panel.close));
			return panel;
		},
	};
}

/** `views`, with titles that name the subagent for which they are shown. */
function onBehalfOf(child: string | undefined, views: Views): Views {
	if (!child) return views;
	const named = <V extends Pick<FormView, "title">>(view: V): V => ({
		...view,
		title: () => `[${child}] ${titleOf(view)}`,
	});
	return {
		show: (view, options) => views.show(named(view), options),
		form: (view, options) => views.form(named(view), options),
		panel: (view) => views.panel(named(view)),
	};
}

/** A command whose failure is told as plain words. Pi would present it as a fault in the extension. */
function reporting(handler: RegisteredCommand["handler"]): RegisteredCommand["handler"] {
	return async (args, ctx) => {
		// The command may replace the session, and with it this context.
		const { hasUI, ui } = ctx;
		try {
			await handler(args, ctx);
		} catch (error) {
			if (!hasUI) throw error;
			ui.notify(messageOf(error), "error");
		}
	};
}

const MOST_NAMED = 5;

/** Names what other extensions have taken over, the first time that this user meets it. */
async function tellOfYielded(yielded: Map<string, string>, ui: ExtensionContext["ui"]): Promise<void> {
	const notices = [...Map.groupBy(yielded.keys(), (name) => yielded.get(name))].map(([owner, names]) => {
		const rest = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
		return `pinion.nvim leaves ${names.slice(0, MOST_NAMED).join(", ")}${rest} to ${owner}.`;
	});
	const fresh = await updateState(statePath("notices.json"), (told) => {
		const untold = notices.filter((notice) => !told[notice]);
		for (const notice of untold) told[notice] = true;
		return untold;
	});
	if (fresh.length > 0) ui.notify(fresh.join("\n"), "info");
}

/** What the features of one extension instance share, and from which each gets its kit. */
export class Kits {
	readonly tools: Tools;
	readonly statusSources: StatusSource[] = [];
	readonly overview: Overview;
	readonly #pi: ExtensionAPI;
	readonly #chatViews: Views | undefined;
	readonly #ended = new AbortController();
	#reported = new Set<string>();
	#ownViews: Views | undefined;
	/** The settings at the session's start, which decide what is switched on. */
	#atStart: Settings | undefined;

	constructor(pi: ExtensionAPI, chatViews?: Views) {
		this.#pi = pi;
		this.#chatViews = chatViews;
		this.overview = { asked: chatViews ? askedIn(chatViews) : new Asked(), boards: [] };
		this.tools = new Tools(pi);
		pi.on("session_start", (_event, ctx) => {
			this.#atStart = this.#settings(ctx);
			// Neovim starts to note when the user types, so that a first question knows whether it would interrupt.
			this.#views(ctx);
		});
		pi.on("resources_discover", async (_event, ctx) => {
			if (ctx.hasUI && this.tools.yielded.size > 0) await tellOfYielded(this.tools.yielded, ctx.ui);
		});
		pi.on("session_shutdown", () => this.#ended.abort());
	}

	/** A feature's kit. While its switch is off, nothing that it registers takes effect. */
	for(key?: SwitchKey): Kit {
		const { tools } = this;
		const isOn = () => !key || this.#atStart?.[key] !== false;
		const whenOn =
			<A extends unknown[], R>(run: (...args: A) => R) =>
			(...args: A) =>
				isOn() ? run(...args) : undefined;
		const on = this.#pi.on as (event: string, handler: (...args: unknown[]) => unknown) => unknown;
		return {
			pi: {
				...this.#pi,
				on: ((event, handler) => on(event, whenOn(handler))) satisfies typeof on as ExtensionAPI["on"],
				registerCommand: (name, command) =>
					tools.addCommand(name, { ...command, handler: reporting(command.handler) }, isOn),
			},
			tools: {
				add: (tool) => tools.add(whenOn((ctx: ExtensionContext) => (typeof tool === "function" ? tool(ctx) : tool))),
				check: (stage, check) => tools.check(stage, whenOn(check)),
				vet: (event, ctx, stages) => tools.vet(event, ctx, stages),
				activate: (namespace) => tools.activate(namespace),
				limit: (allows) => tools.limit(allows),
				yielded: tools.yielded,
				replaced: tools.replaced,
				ours: tools.ours,
			},
			editor: currentEditor,
			views: (ctx) => onBehalfOf(childName(ctx), this.overview.asked.including(this.#views(ctx))),
			settings: (ctx) => this.#settings(ctx),
			consent: (ctx, consent, question) => this.#consent(ctx, consent, question),
			status: (source) => this.statusSources.push((ctx) => (isOn() ? source(ctx) : [])),
			board: (source) => this.overview.boards.push(whenOn(source)),
		};
	}

	#views(ctx: ExtensionContext): Views {
		if (this.#chatViews) return until(this.#ended.signal, this.#chatViews);
		const isTui = ctx.hasUI && ctx.mode === "tui";
		const editor = isTui ? currentEditor() : undefined;
		this.#ownViews ??= isTui ? tuiViews(ctx.ui) : plainViews(ctx.ui);
		return until(this.#ended.signal, editor ? neovimViews(editor) : this.#ownViews);
	}

	#settings(ctx: ExtensionContext): Settings {
		const { values, problems } = readSettings(ctx);
		const fresh = problems.filter((problem) => !this.#reported.has(problem));
		this.#reported = new Set(problems);
		if (fresh.length > 0 && ctx.hasUI) ctx.ui.notify(fresh.join("\n"), "error");
		else if (fresh.length > 0) console.error(fresh.join("\n"));
		return values;
	}

	async #consent(ctx: ExtensionContext, consent: Consent, question: ConsentQuestion): Promise<boolean> {
		if (hasConsent(consent)) return true;
		const choices = [
			{ label: "No", value: false },
			{ label: "Yes, and remember it", value: true },
		];
		if (!(await choose(this.overview.asked.including(this.#views(ctx)), { ...question, choices }))) return false;
		await grantConsent(consent);
		return true;
	}
}
