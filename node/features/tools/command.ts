// The screens of /tools: scope, model, action, selector. Esc goes back one, and Ctrl+C closes them all.
import type { ExtensionContext, ToolInfo } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { type Choice, choose } from "../../views/dialogs.ts";
import type { Kit } from "../kit.ts";
import { chooseModel } from "../models.ts";
import {
	type ModelName,
	type Names,
	readDefaults,
	SESSION_ENTRY,
	saveDefault,
	sessionEntry,
	sessionSelection,
} from "./profiles.ts";
import type { Selection } from "./selection.ts";
import { BUILT_IN, type Row, selectorView } from "./selector.ts";

type Scope = "session" | "global" | "model";

const SCOPES: Choice<Scope>[] = [
	{ label: "Session only", detail: "outranks both defaults", value: "session" },
	{ label: "Global default", detail: "for every session", value: "global" },
	{ label: "Model default", detail: "outranks the global one", value: "model" },
];
const SOURCES: Record<string, string> = { builtin: BUILT_IN, sdk: "SDK custom tools", "": "unknown" };

function rowsOf({ pi, tools }: Kit): Row[] {
	const discoveryOf = ({ name, sourceInfo: { source = "" } }: ToolInfo) => {
		if (tools.replaced.has(name)) return BUILT_IN;
		// Pi calls ours "inline" in the chat and "cli" in a terminal.
		return tools.ours.has(name) ? "pinion.nvim" : (SOURCES[source] ?? source.replace(/^extension:/, ""));
	};
	return pi
		.getAllTools()
		.filter((tool) => tool.exposure !== "hidden")
		.map((tool) => ({ name: tool.name, discovery: discoveryOf(tool), description: tool.description }))
		.sort((a, b) => a.name.localeCompare(b.name));
}

export async function configureTools(kit: Kit, selection: Selection, ctx: ExtensionContext): Promise<void> {
	const views = kit.views(ctx);
	const finished = new AbortController();
	const screen = { signal: finished.signal, onQuit: () => finished.abort() };

	/** What a scope has saved, and what it would inherit. */
	function namesIn(scope: Scope, model: ModelName | undefined): { own: Names; inherited: Names } {
		const defaults = readDefaults(model ?? ctx.model);
		if (scope === "global") return { own: defaults.global, inherited: undefined };
		if (scope === "model") return { own: defaults.model, inherited: defaults.global };
		return { own: sessionSelection(ctx.sessionManager.getBranch()), inherited: defaults.model ?? defaults.global };
	}

	async function edit(scope: Scope, title: string, model?: ModelName): Promise<void> {
		async function save(names: Names): Promise<void> {
			if (scope === "session") kit.pi.appendEntry(SESSION_ENTRY, sessionEntry(names));
			else await saveDefault(model, names);
			selection.recompute(ctx);
			ctx.ui.notify(`${title}: ${names ? "tool selection saved" : "the selection was removed"}.`, "info");
		}
		const choices = [
			{ label: "Edit selection", value: "edit" },
			{ label: scope === "global" ? "Use Pi runtime default" : "Use inherited defaults", value: "inherit" },
		];
		while (!finished.signal.aborted) {
			const action = await choose(views, { title, choices, ...screen });
			if (!action) return;
			if (action === "inherit") return save(undefined).then(screen.onQuit);
			const { own, inherited } = namesIn(scope, model);
			const rows = rowsOf(kit);
			const registered = new Set(rows.map((row) => row.name));
			const unavailable = own?.filter((name) => !registered.has(name)) ?? [];
			const view = selectorView({
				scope: title,
				rows,
				enabled: own ?? inherited ?? selection.runtimeDefault(),
				note: unavailable.length > 0 ? `${unavailable.length} unavailable kept` : undefined,
				save: (names) => save([...names, ...unavailable]),
			});
			if (await views.show(view)) finished.abort();
		}
	}

	async function editModels(): Promise<void> {
		while (!finished.signal.aborted) {
			const model = await chooseModel(views, ctx, { title: "Model default", ...screen });
			if (!model) return;
			await edit("model", `Model default (${model.provider}/${model.id})`, model);
		}
	}

	try {
		for (let scope: Scope | undefined; !finished.signal.aborted; ) {
			scope = await choose(views, { title: "Tools setup", choices: SCOPES, selected: scope, ...screen });
			if (!scope) return;
			await (scope === "model" ? editModels() : edit(scope, scope === "global" ? "Global default" : "Session only"));
		}
	} catch (error) {
		ctx.ui.notify(`/tools: ${messageOf(error)}`, "error");
	}
}
