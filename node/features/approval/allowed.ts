// What the user has chosen to always allow.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hashOf } from "../../core/hash.ts";
import { statePath } from "../../core/paths.ts";
import { readState, updateState } from "../../core/state.ts";
import { onRow } from "../../views/dialogs.ts";
import type { Views } from "../../views/types.ts";

/** The one rule that ends with the session. The others are a command or a tool's name, and hold for the project. */
export const EDITS = "Every edit in this session";

const rulesIn = ({ allowed }: Record<string, unknown>): string[] => (Array.isArray(allowed) ? allowed.map(String) : []);

export class Allowed {
	#edits = false;

	all(ctx: ExtensionContext): string[] {
		return [...(this.#edits ? [EDITS] : []), ...rulesIn(readState(this.#file(ctx)))];
	}

	async set(rule: string, isAllowed: boolean, ctx: ExtensionContext): Promise<void> {
		if (rule === EDITS) {
			this.#edits = isAllowed;
			return;
		}
		await updateState(this.#file(ctx), (data) => {
			const others = rulesIn(data).filter((other) => other !== rule);
			Object.assign(data, { project: ctx.cwd, allowed: isAllowed ? [...others, rule] : others });
		});
	}

	/** `/approvals` */
	async show(views: Views, ctx: ExtensionContext): Promise<void> {
		await views.show<string, void>({
			kind: "list",
			title: "Always allowed",
			empty: "Nothing is always allowed here.",
			rows: () => this.all(ctx),
			id: (rule) => rule,
			cells: (rule) => [rule],
			preview: (rule) => rule,
			actions: [onRow({ name: "delete", keys: ["d"], label: "ask again" }, (rule) => this.set(rule, false, ctx))],
		});
	}

	#file({ cwd }: ExtensionContext): string {
		return statePath("approvals", `${hashOf(cwd, 32)}.json`);
	}
}
