import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Tools } from "./core/tools.ts";
import { currentEditor, link, linkToParentNeovim } from "./editor/link.ts";
import { editing } from "./features/editing/index.ts";
import type { Kit } from "./features/kit.ts";
import { lease } from "./features/lease/index.ts";

/** Every feature, wired together. */
export function features(pi: ExtensionAPI): void {
	pi.on("session_start", async (_event, ctx) => {
		if (ctx.mode === "tui") await linkToParentNeovim();
	});
	const kit: Kit = { pi, tools: new Tools(pi), editor: currentEditor };
	lease(kit);
	editing(kit);
}

/** The Pi package's entry. Of several installed copies only the first loads, and in our host none: it has its own. */
export default function pinion(pi: ExtensionAPI): void {
	const roll = { answered: link.hosted };
	pi.events.emit("pinion:roll-call", roll);
	if (roll.answered) return;
	pi.events.on("pinion:roll-call", (later) => Object.assign(later as object, { answered: true }));
	features(pi);
}
