// `:[range]Pi edit`: one request to the session's model, outside the conversation.
import type { Kit } from "../kit.ts";

export function rewrite(kit: Kit): void {
	const ended = new AbortController();
	kit.pi.on("session_start", (_event, ctx) => {
		// A Neovim that was busy at Pi's start is linked a little later.
		if (ctx.mode !== "tui" || !(kit.editor() || process.env.NVIM)) return;
		kit.pi.registerCommand("nvim-edit", {
			description: "Run by :[range]Pi edit {instruction}",
			handler: async (_args, ctx) => (await import("./run.ts")).run(kit, ctx, ended.signal),
		});
	});
	kit.pi.on("session_shutdown", () => ended.abort());
}
