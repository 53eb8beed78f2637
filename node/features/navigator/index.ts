// Commands for the common ways through a session's tree: undo, and branches that are returned from or dropped.
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { CHECKPOINT, isPrompt, POSITION, RETURN_POINT, TASK, TASK_DONE } from "../../core/branches.ts";
import { messageOf } from "../../core/errors.ts";
import { requireAtMost } from "../../core/limits.ts";
import { requireLease } from "../../core/own-session.ts";
import { textResult } from "../../core/tools.ts";
import { textOf } from "../../transcript/messages.ts";
import type { Kit } from "../kit.ts";
import { describePosition, freshStart, openBranches, pendingTasks } from "./position.ts";

const MOST_TASK_CHARACTERS = 200_000;

/** Makes a move that is not meant to go back in time, and so brings no offer to restore files. */
type KeepingFiles = <T>(move: () => Promise<T>) => Promise<T>;

export function navigator(kit: Kit, keepingFiles: KeepingFiles): void {
	const { pi } = kit;

	const show = (ctx: ExtensionContext) => ctx.ui.setStatus("branch", describePosition(ctx.sessionManager) || undefined);
	const nextTask = (ctx: ExtensionContext) => pendingTasks(ctx.sessionManager.getBranch()).at(-1);

	function command(name: string, description: string, run: (ctx: ExtensionCommandContext) => unknown): void {
		pi.registerCommand(name, {
			description,
			async handler(_args, ctx) {
				await ctx.waitForIdle();
				requireLease(ctx.sessionManager.getSessionFile());
				await run(ctx);
				show(ctx);
			},
		});
	}

	async function undo(ctx: ExtensionCommandContext): Promise<void> {
		const path = ctx.sessionManager.getBranch();
		if (!path.some(isPrompt)) return ctx.ui.notify("No user message to undo to.", "warning");
		const target = path.slice(0, -1).findLast(isPrompt);
		if (target?.type !== "message" || target.message.role !== "user")
			return ctx.ui.notify("Already at the start.", "info");
		const { cancelled } = await ctx.navigateTree(target.id, { summarize: false });
		// The other modes put the prompt back themselves.
		if (!cancelled && ctx.mode === "rpc") ctx.ui.setEditorText(textOf(target.message.content));
	}

	async function start(ctx: ExtensionCommandContext, fresh: boolean): Promise<void> {
		const task = nextTask(ctx);
		const target = fresh ? freshStart(ctx.sessionManager.getBranch()) : undefined;
		if (fresh && !target) return ctx.ui.notify("No starting point found on current branch.", "warning");
		pi.appendEntry(RETURN_POINT, {});
		const returnTo = ctx.sessionManager.getLeafId();
		if (target) {
			const draft = ctx.ui.getEditorText();
			if ((await keepingFiles(() => ctx.navigateTree(target.id, { summarize: false }))).cancelled) return;
			// In a session that begins with a prompt, the only way to before it also offers it for editing.
			if (isPrompt(target) && !draft) ctx.ui.setEditorText("");
		}
		pi.appendEntry(CHECKPOINT, { returnTo, task: task?.id });
		if (task) pi.sendUserMessage(task.prompt);
		else ctx.ui.notify("Ready to work on this branch. Use /return or /cancel when done.", "info");
	}

	async function leave(ctx: ExtensionCommandContext, summarize: boolean): Promise<void> {
		const [branch] = openBranches(ctx.sessionManager);
		if (!branch) return ctx.ui.notify("No return point.", "warning");
		const move = () => ctx.navigateTree(branch.returnTo.id, { summarize });
		if ((await (summarize ? keepingFiles(move) : move())).cancelled) return;
		if (nextTask(ctx)) pi.appendEntry(TASK_DONE, {});
		ctx.ui.notify(
			summarize ? "Returned. Branch summary attached." : "Cancelled. Branch abandoned without summary.",
			"info",
		);
	}

	command("undo", "Go back to your previous prompt, to edit it", undo);
	command("start-branch", "Mark a return point and go on from here", (ctx) => start(ctx, false));
	command("start-fresh", "Mark a return point and go on with an empty context", (ctx) => start(ctx, true));
	command("return", "Go back to the return point, with a summary of the branch", (ctx) => leave(ctx, true));
	command("cancel", "Go back to the return point and drop the branch", (ctx) => leave(ctx, false));
	command("discard-task", "Drop the task that waits for the next branch", (ctx) => {
		if (!nextTask(ctx)) return ctx.ui.notify("No pending task.", "warning");
		pi.appendEntry(TASK_DONE, {});
		ctx.ui.notify("Task discarded.", "info");
	});

	kit.tools.add({
		name: "push-task",
		label: "Push Task",
		description:
			"Store a prompt for a side branch of this session, such as a review with fresh context. Nothing runs until the user types /start-branch or /start-fresh.",
		namespace: { name: "navigator", description: "push-task stores a prompt for the user's next branch" },
		parameters: Type.Object({ prompt: Type.String({ description: "The branch's first message, complete in itself" }) }),
		async execute(_id, { prompt }, signal, _onUpdate, ctx) {
			if (signal?.aborted) throw new Error("Task storage aborted.");
			if (!prompt.trim()) throw new Error("The prompt is empty.");
			requireAtMost(MOST_TASK_CHARACTERS, "A task's prompt", prompt);
			pi.appendEntry(TASK, { prompt });
			show(ctx);
			return textResult("Task stored. Run /start-branch or /start-fresh to begin.", {});
		},
	});

	// A move is saved, whichever command makes it.
	pi.on("session_before_tree", (_event, ctx) => {
		try {
			requireLease(ctx.sessionManager.getSessionFile());
			return undefined;
		} catch (error) {
			ctx.ui.notify(messageOf(error), "error");
			return { cancel: true };
		}
	});
	pi.on("session_tree", (_event, ctx) => {
		const { sessionManager } = ctx;
		if (sessionManager.getLeafId() !== sessionManager.getEntries().at(-1)?.id) pi.appendEntry(POSITION, {});
		show(ctx);
	});
	pi.on("session_start", (_event, ctx) => show(ctx));
	pi.on("agent_settled", (_event, ctx) => show(ctx));
	kit.status((ctx) => [describePosition(ctx.sessionManager)].filter(Boolean));
}
