// /pidash and /pidiff. Until the user starts one, this only watches for the server's address.
import { existsSync, unwatchFile, watchFile } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Journal } from "../../workspace/journal/journal.ts";
import { completing, type Kit, type Overview } from "../kit.ts";
import { addressFile } from "./address.ts";
import type { Link } from "./link.ts";

const WATCH_MS = 1500;
const PAGES = { pidash: "your sessions", pidiff: "changes, with line comments," };

export function web(kit: Kit, overview: Overview, journal: (ctx: ExtensionContext) => Promise<Journal>): void {
	const { pi } = kit;
	let starting: Promise<Link> | undefined;
	let stopWatching: (() => void) | undefined;
	/** Other extensions' dialogs that are open. */
	let dialogs = 0;

	function link(ctx: ExtensionContext): Promise<Link> {
		starting ??= import("./link.ts").then(
			({ Link }) => new Link({ kit, overview, ctx, journal, hasDialog: () => dialogs > 0 }),
		);
		return starting;
	}

	for (const page of ["pidash", "pidiff"] as const) {
		pi.registerCommand(page, {
			description: `Show ${PAGES[page]} in a browser`,
			getArgumentCompletions: completing("start", "open", "stop", "restart", "status"),
			async handler(args, ctx) {
				if (!kit.settings(ctx)[`${page}_enable`])
					return ctx.ui.notify(`${page} is switched off by the setting ${page}_enable.`, "warning");
				if (!ctx.hasUI) throw new Error(`/${page} needs a session with a user.`);
				const { manage } = await import("./manage.ts");
				ctx.ui.notify(await manage(kit, ctx, await link(ctx), page, args.trim().toLowerCase() || "status"));
			},
		});
	}

	pi.on("resources_discover", (_event, ctx) => {
		const { pidash_enable, pidiff_enable } = kit.settings(ctx);
		if (stopWatching || !ctx.hasUI || !(pidash_enable || pidiff_enable)) return;
		const file = addressFile();
		const join = () => void (existsSync(file) && link(ctx).then((own) => own.server()));
		watchFile(file, { interval: WATCH_MS, persistent: false }, join);
		stopWatching = () => unwatchFile(file, join);
		join();
	});
	async function countDialog(change: number): Promise<void> {
		dialogs += change;
		(await starting)?.changed();
	}
	pi.on("ui_prompt_start", () => countDialog(1));
	pi.on("ui_prompt_end", () => countDialog(-1));
	pi.on("session_shutdown", async () => {
		stopWatching?.();
		(await starting)?.end();
	});
}
