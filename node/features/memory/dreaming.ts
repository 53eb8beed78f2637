// /dream, /dream-auto and the moments at which a dream is considered.
import { existsSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { completing, type Kit } from "../kit.ts";
import type { WritePath } from "../write-path.ts";
import { changing } from "./changing.ts";
import type { Dreams } from "./dreams.ts";
import { dreamFile } from "./folder.ts";

/** Out of the way of the session's start, and of a prompt that was waiting for it. */
const AFTER_START_MS = 2000;

export function dreaming(kit: Kit, writePath: WritePath): void {
	const { pi } = kit;
	let starting: Promise<Dreams> | undefined;
	let timers: NodeJS.Timeout[] = [];
	let hasSettled = false;
	/** Whether to look for a first dream, and ask about it, when the agent next comes to rest. */
	let mayAsk: "about other sessions" | "about this one too" | undefined = "about other sessions";

	function dreams(ctx: ExtensionContext): Promise<Dreams> {
		starting ??= import("./dreams.ts").then(({ Dreams }) => new Dreams(kit, ctx, changing(kit, writePath, ctx)));
		return starting;
	}

	// An ended session is dreamt on at the next start, so that quitting waits for nothing.
	pi.on("session_start", (_event, ctx) => {
		if (!ctx.hasUI) return;
		const afterStart = async () => existsSync(dreamFile(ctx)) && (await dreams(ctx)).resume();
		async function afterInterval(): Promise<void> {
			if (!hasSettled) return;
			mayAsk = "about this one too";
			await (await dreams(ctx)).ifAgreed();
		}
		const every = kit.settings(ctx).dream_interval_hours * 3_600_000;
		timers = [setTimeout(afterStart, AFTER_START_MS).unref(), setInterval(afterInterval, every).unref()];
	});
	// The question comes as an answer ends: not before a first prompt, nor out of the blue, nor over a draft.
	pi.on("agent_settled", (_event, ctx) => {
		hasSettled = true;
		if (!mayAsk || !ctx.hasUI || ctx.ui.getEditorText() !== "") return;
		const withThisSession = mayAsk === "about this one too";
		mayAsk = undefined;
		void dreams(ctx).then((project) => project.ifUndecided({ withThisSession }));
	});
	pi.on("session_shutdown", async () => {
		for (const timer of timers) clearTimeout(timer);
		(await starting)?.end();
	});

	pi.registerCommand("dream", {
		description: "Turn new conversations into memories now, or undo the last such dream",
		getArgumentCompletions: completing("undo"),
		async handler(args, ctx) {
			if (args.trim() === "undo") return ctx.ui.notify(await (await dreams(ctx)).undo());
			if (args.trim()) throw new Error("Use /dream, or /dream undo.");
			const running = (await dreams(ctx)).now();
			// A run with no user ends with its command.
			if (!ctx.hasUI) await running;
		},
	});
	pi.registerCommand("dream-auto", {
		description: "Whether this project dreams by itself: on or off",
		getArgumentCompletions: completing("on", "off"),
		async handler(args, ctx) {
			const [word, project] = [args.trim().toLowerCase(), await dreams(ctx)];
			if (word && word !== "on" && word !== "off") throw new Error("Use /dream-auto on, or /dream-auto off.");
			if (word) await project.setAuto(word === "on");
			const state = {
				true: `on, with the session's model (now ${ctx.model?.id})`,
				false: "off",
				undefined: "not decided; you will be asked before the first",
			};
			ctx.ui.notify(`Automatic dreams in this project: ${state[`${project.auto}`]}.`);
		},
	});
}
