import { isDeepStrictEqual } from "node:util";
import type { ExtensionAPI, ExtensionContext, ToolInfo } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { TOOL_SEARCH } from "../../core/tools.ts";
import { lastEntry, type Names, readDefaults, sessionSelection } from "./profiles.ts";
import { isT3Session, isT3Tool } from "./t3.ts";

/** Pi records the active tools in the session, so what a selection did to them is recorded too, to be undone later. */
const HELD_ENTRY = "pinion-tools-held";
export const CODEMODE = "codemode";

/** Whether one of `names` lets the model reach a tool that is not declared. */
function isReachable({ exposure }: ToolInfo, names: ReadonlySet<string>): boolean {
	if (exposure === "codemode" && names.has(CODEMODE)) return true;
	return (exposure === "deferred" || exposure === "codemode") && names.has(TOOL_SEARCH);
}

/** The selection in force, and what it has done to Pi's active tools. */
export class Selection {
	readonly #pi: ExtensionAPI;
	#names: ReadonlySet<string> | undefined;
	#inT3 = false;
	/** The tools that it has switched off, and on. */
	#off = new Set<string>();
	#on = new Set<string>();

	constructor(pi: ExtensionAPI) {
		this.#pi = pi;
	}

	get size(): number | undefined {
		return this.#names?.size;
	}

	allows(name: string): boolean {
		return !this.#names || this.#names.has(name) || (this.#inT3 && isT3Tool(name));
	}

	/** What the model could use with no selection. */
	runtimeDefault(): string[] {
		const active = this.#withoutSelection();
		const reachable = this.#pi.getAllTools().filter((tool) => isReachable(tool, active));
		return [...active, ...reachable.map((tool) => tool.name)];
	}

	/** Applies the strongest scope's selection. Pi has just `restored` the active tools at a start or a move in the tree. */
	recompute(ctx: ExtensionContext, { restored = false } = {}): void {
		this.#inT3 = isT3Session(ctx);
		const branch = ctx.sessionManager.getBranch();
		// Elsewhere none applies, but what one did to this session earlier is still undone.
		const names = ctx.mode === "tui" || this.#inT3 ? this.#read(ctx, sessionSelection(branch)) : undefined;
		if (restored) {
			const { off, on } = lastEntry(branch, HELD_ENTRY);
			this.#off = new Set([...this.#off, ...(Array.isArray(off) ? off : [])]);
			this.#on = new Set([...this.#on, ...(Array.isArray(on) ? on : [])]);
		}
		const next = names && new Set(names);
		// While it stays the same, a selected tool that its own extension has switched off stays off.
		if (restored || !isDeepStrictEqual(next, this.#names)) this.#apply(next);
	}

	/** Switches off what others have switched on against the selection. */
	prune(): void {
		const active = this.#pi.getActiveTools();
		const excluded = active.filter((name) => !this.allows(name));
		for (const name of excluded) this.#off.add(name);
		if (excluded.length > 0) this.#pi.setActiveTools(active.filter((name) => this.allows(name)));
	}

	record(ctx: ExtensionContext): void {
		const held = { off: [...this.#off].sort(), on: [...this.#on].sort() };
		const before = { off: [], on: [], ...lastEntry(ctx.sessionManager.getBranch(), HELD_ENTRY) };
		if (!isDeepStrictEqual(held, before)) this.#pi.appendEntry(HELD_ENTRY, held);
	}

	#read(ctx: ExtensionContext, ofSession: Names): Names {
		try {
			const defaults = readDefaults(ctx.model);
			return ofSession ?? defaults.model ?? defaults.global;
		} catch (error) {
			ctx.ui.notify(`Tool defaults could not be read: ${messageOf(error)}`, "error");
			return ofSession ?? (this.#names && [...this.#names]);
		}
	}

	#withoutSelection(): Set<string> {
		return new Set([...this.#pi.getActiveTools().filter((name) => !this.#on.has(name)), ...this.#off]);
	}

	#apply(names: ReadonlySet<string> | undefined): void {
		const own = this.#withoutSelection();
		const untouched = !names && this.#off.size + this.#on.size === 0;
		this.#names = names;
		if (untouched) return;
		// A selected tool that is loaded on demand stays so.
		const needsDeclaring = (tool: ToolInfo) =>
			names?.has(tool.name) && !own.has(tool.name) && !isReachable(tool, names) && !(this.#inT3 && isT3Tool(tool.name));
		const added = this.#pi.getAllTools().filter(needsDeclaring);
		this.#on = new Set(added.map((tool) => tool.name));
		this.#off = new Set([...own].filter((name) => !this.allows(name)));
		this.#pi.setActiveTools([...own, ...this.#on].filter((name) => this.allows(name)));
	}
}
