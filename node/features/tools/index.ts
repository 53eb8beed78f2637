import type { Kit } from "../kit.ts";
import { enforce } from "./enforcement.ts";
import { Selection } from "./selection.ts";
import { adoptLegacyLaunch, isT3Session } from "./t3.ts";

export function toolSelection(kit: Kit): void {
	const { pi } = kit;
	const selection = new Selection(pi);
	adoptLegacyLaunch();
	kit.tools.limit((name) => selection.allows(name));

	// Every extension has registered its tools by then.
	pi.on("resources_discover", (_event, ctx) => selection.recompute(ctx, { restored: true }));
	pi.on("session_tree", (_event, ctx) => selection.recompute(ctx, { restored: true }));
	pi.on("model_select", (_event, ctx) => selection.recompute(ctx));
	pi.on("before_agent_start", (_event, ctx) => {
		if (isT3Session(ctx)) selection.recompute(ctx);
	});
	// A reload keeps the active tools, but not this instance.
	pi.on("session_shutdown", (event, ctx) => {
		if (event.reason === "reload") selection.record(ctx);
	});
	enforce(kit, selection);

	pi.registerCommand("tools", {
		description: "Choose the tools for this session, for a model or for all",
		async handler(_args, ctx) {
			if (ctx.mode !== "tui") return ctx.ui.notify("/tools is available in interactive TUI mode only.", "warning");
			const { configureTools } = await import("./command.ts");
			await configureTools(kit, selection, ctx);
		},
	});

	kit.status(() => (selection.size === undefined ? [] : [`Tool selection: ${selection.size} allowed by /tools`]));
}
