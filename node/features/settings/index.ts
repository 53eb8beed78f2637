import { completing, type Kit } from "../kit.ts";

export function settings(kit: Kit): void {
	kit.pi.registerCommand("pi-config-settings", {
		description: "Edit the settings of this project, or your global ones",
		getArgumentCompletions: completing("project", "global"),
		async handler(args, ctx) {
			const scope = args.trim().toLowerCase() || "project";
			if (scope !== "project" && scope !== "global") {
				return ctx.ui.notify("Usage: /pi-config-settings [project|global]", "error");
			}
			const { editSettings } = await import("./editor.ts");
			await editSettings(kit.views(ctx), ctx, scope);
		},
	});
}
