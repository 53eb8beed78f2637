// Files follow the tree. It hangs on Pi's events, and so serves Pi's own /tree as well as our commands.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { requireLease } from "../../core/own-session.ts";
import type { Kit } from "../kit.ts";
import type { SessionFiles } from "./restorer.ts";

export interface Restore {
	/** Makes a move without the offer. */
	keepingFiles<T>(move: () => Promise<T>): Promise<T>;
}

export function restore(kit: Kit, filesOf: (ctx: ExtensionContext) => Promise<SessionFiles>): Restore {
	const { pi } = kit;
	let isKeeping = false;
	/** The entry that was picked. For a prompt that is not the new leaf, but its time is the one that counts. */
	let target: string | undefined;

	async function restorer(ctx: ExtensionContext) {
		const { Restorer } = await import("./restorer.ts");
		return new Restorer(kit, ctx, await filesOf(ctx));
	}

	pi.on("session_before_tree", ({ preparation }) => {
		target = isKeeping ? undefined : preparation.targetId;
	});
	pi.on("session_tree", async (_event, ctx) => {
		const entry = ctx.sessionManager.getEntry(target ?? "");
		if (!entry || !ctx.hasUI || !kit.settings(ctx).editing_enable) return;
		await (await restorer(ctx)).offer(Date.parse(entry.timestamp));
	});
	pi.registerCommand("undo-restore", {
		description: "Take back the last restore of files",
		async handler(_args, ctx) {
			await ctx.waitForIdle();
			requireLease(ctx.sessionManager.getSessionFile());
			await (await restorer(ctx)).undoLast();
		},
	});

	return {
		async keepingFiles(move) {
			isKeeping = true;
			try {
				return await move();
			} finally {
				isKeeping = false;
			}
		},
	};
}
