// `/repair`, and damaged session files.
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { linesOf } from "../../core/session-lines.ts";
import { choose } from "../../views/dialogs.ts";
import type { Kit } from "../kit.ts";
import { mendFirstFile } from "./first-file.ts";
import { describeDamage, prepare, repairOpen } from "./mend.ts";
import { pairCalls } from "./pairing.ts";
import { reports } from "./reports.ts";

/** Providers word it in many ways, so it is the branch's own faults that decide. */
const REJECTED = /\b4(00|22)\b|tool|function/i;

/** Whether Pi has taken every line as an entry, and found each parent. That spares parsing the file again. */
function looksWhole({ sessionManager }: ExtensionContext, bytes: Buffer): boolean {
	const entries = sessionManager.getEntries();
	const isLinked = entries.every(({ id, parentId }) => id && (!parentId || sessionManager.getEntry(parentId)));
	return isLinked && [...linesOf(bytes)].length === entries.length + 1;
}

export function repair(kit: Kit): void {
	const { pi } = kit;
	pi.on("session_start", mendFirstFile());

	pi.registerCommand("repair", {
		description: "Mend tool calls and results that make the provider reject this session",
		handler: (_args, ctx) => repairOpen(ctx),
	});

	pi.on("session_before_switch", ({ targetSessionFile }, ctx) => {
		if (!targetSessionFile) return undefined;
		try {
			const report = prepare(targetSessionFile, ctx.cwd, ctx.sessionManager.getSessionFile());
			if (report) reports.set(resolve(targetSessionFile), report);
			return undefined;
		} catch (error) {
			// On a cycle of parents, Pi would never come back.
			ctx.ui.notify(`That session was not opened. ${messageOf(error)}`, "error");
			return { cancel: true };
		}
	});

	// This follows `session_start`, which reading the file should not hold up.
	pi.on("resources_discover", async ({ reason }, ctx) => {
		const path = ctx.sessionManager.getSessionFile();
		if (!path || reason === "reload") return;
		let report = reports.get(path);
		reports.delete(path);
		// A new session has no file yet.
		const bytes = report ? undefined : await readFile(path).catch(() => undefined);
		if (bytes && !looksWhole(ctx, bytes)) report = describeDamage(path, ctx);
		if (report && ctx.hasUI) ctx.ui.notify(report, "warning");
		else if (report) console.error(report);
	});

	pi.on("agent_settled", (_event, ctx) => {
		const path = ctx.sessionManager.getBranch();
		const last = path.findLast((entry) => entry.type === "message")?.message;
		if (last?.role !== "assistant" || last.stopReason !== "error" || !REJECTED.test(last.errorMessage ?? "")) return;
		if (!ctx.hasUI || pairCalls(path).mends.length === 0) return;
		const message =
			"The provider rejected this session, whose tool calls and results do not match. /repair mends that.";
		ctx.ui.notify(message, "warning");
		const choices = [
			{ label: "Repair it, and keep a backup", value: true },
			{ label: "Not now", value: false },
		];
		// The turn ends without waiting for the answer, and only a command may reload the session.
		void choose(kit.views(ctx), { title: "Repair this session?", message, choices }).then(
			(agreed) => agreed && pi.sendUserMessage("/repair", { expandPromptTemplates: true }),
		);
	});
}
