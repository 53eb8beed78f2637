import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { link } from "../../editor/link.ts";
import type { Kit } from "../kit.ts";
import type { Recorded } from "./changed.ts";

export function tree(kit: Kit, recordedOf: (ctx: ExtensionContext) => Promise<Recorded>): void {
	kit.pi.on("session_start", (_event, ctx) => {
		// A Neovim that was busy at Pi's start is linked a little later.
		if (!kit.editor() && !(ctx.mode === "tui" && process.env.NVIM)) return;
		// Pi's own UI keeps /tree for itself.
		kit.pi.registerCommand(link.hosted ? "tree" : "session-tree", {
			description: "Browse the session's tree, and jump to any point",
			async handler(_args, ctx) {
				const recorded = async () => (kit.settings(ctx).editing_enable ? recordedOf(ctx) : undefined);
				await (await import("./overlay.ts")).showTree(kit, ctx, recorded);
			},
		});
	});
}
