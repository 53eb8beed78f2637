// Reviews by subagents, and the gate that can hold commits back until one is clean.
import { type ExtensionContext, isToolCallEventType } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { messageOf } from "../../core/errors.ts";
import { textResult } from "../../core/tools.ts";
import { link } from "../../editor/link.ts";
import { type Delegation, REVIEWERS } from "../delegation.ts";
import type { Kit } from "../kit.ts";
import type { ReviewLoop } from "./loop.ts";

const WRITERS = ["bash", "edit", "write"];

export function reviewLoop(kit: Kit, delegation: Delegation): void {
	const { pi } = kit;
	let starting: Promise<ReviewLoop> | undefined;
	let live: ExtensionContext | undefined;

	function loop(): Promise<ReviewLoop> {
		starting ??= import("./loop.ts").then(({ ReviewLoop }) => new ReviewLoop(kit));
		return starting;
	}

	/** A review can end after a reload, when this instance has nobody left to show it to. */
	async function show(path: string, withFindings: boolean): Promise<void> {
		if (live)
			await (await loop()).show(path, live, withFindings).catch((error) => live?.ui.notify(messageOf(error), "error"));
	}

	delegation.observe(async (assignment) => {
		const joined = REVIEWERS.includes(assignment.agent) ? await (await loop()).join(assignment) : undefined;
		if (!joined) return undefined;
		await show(assignment.cwd, false);
		return { ...joined, ended: (outcome) => joined.ended(outcome).then(() => show(assignment.cwd, true)) };
	});

	kit.tools.check("gates", async (event, ctx) => {
		if (!WRITERS.includes(event.toolName) || !(starting || kit.settings(ctx).review_loop_enforcement)) return undefined;
		const command = isToolCallEventType("bash", event) ? event.input.command : "";
		const reason = await (await loop()).beforeCall(event.toolCallId, command, ctx);
		return reason ? { block: true, reason } : undefined;
	});
	pi.on("tool_result", async ({ toolCallId, isError }) => {
		await (await starting)?.afterCommand(toolCallId, !isError);
	});
	pi.on("tool_execution_end", async ({ toolCallId }) => (await starting)?.forget(toolCallId));
	pi.on("session_start", (_event, ctx) => {
		live = ctx;
	});
	pi.on("session_shutdown", () => {
		live = undefined;
	});
	pi.on("agent_settled", async (_event, ctx) => {
		if (kit.settings(ctx).review_loop_enforcement) await show(".", false);
	});

	kit.tools.add({
		name: "review_status",
		label: "Review status",
		namespace: { name: "review", description: "review_status (whether a change may be committed)" },
		annotations: { readOnlyHint: true },
		description: "Read the review loop's state before committing: its findings, pending reviewers and tests.",
		parameters: Type.Object({ worktree_path: Type.Optional(Type.String()) }),
		execute: async (_id, { worktree_path = "." }, _signal, _onUpdate, ctx) =>
			textResult(await (await loop()).status(worktree_path, ctx)),
	});
	pi.registerCommand("review-status", {
		description: "Show the review loop's state, here or in a worktree",
		async handler(args, ctx) {
			ctx.ui.notify(await (await loop()).status(args.trim(), ctx));
			await show(args.trim(), true);
		},
	});
	pi.registerCommand("review-run", {
		description: "Have the uncommitted change reviewed and tested",
		async handler(args, ctx) {
			const running = (await loop()).run(args.trim(), ctx, delegation).then(
				(content) => live && pi.sendMessage({ customType: "review", content, display: true }, { triggerTurn: false }),
				(error) => live?.ui.notify(messageOf(error), "error"),
			);
			// Pi's own UI takes no input while a command runs, so there the review goes on in the background.
			if (link.hosted || !ctx.hasUI) await running;
		},
	});
}
