// The `approval` setting. Edits are asked about in the write path, and everything else in the tool pipeline.
import type { ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { TOOL_SEARCH } from "../../core/tools.ts";
import type { Kit } from "../kit.ts";
import type { WritePath } from "../write-path.ts";
import type { Approver } from "./approver.ts";

export interface Approval {
	/** For a feature that runs a command of the model's choosing. Throws unless it is allowed, or needs no approval. */
	command(command: string, ctx: ExtensionContext): Promise<void>;
}

const SHELLS = ["bash", "powershell"];
/** A codemode script can do nothing but call tools, and each such call passes the pipeline. */
const HARMLESS = ["read", "grep", "find", "ls", "codemode", TOOL_SEARCH];
/** Our tools that give work to someone whom this setting may not bind: a peer, a slash command or a later session. */
const HANDING_OVER = ["coms_send", "coms_tasks_create", "coms_task_update", "coms_queue_edit", "cron_manage"];

export function approval(kit: Kit, writePath: WritePath): Approval {
	const { pi, tools } = kit;
	let loading: Promise<Approver> | undefined;

	function approver(): Promise<Approver> {
		loading ??= import("./approver.ts").then(({ Approver }) => new Approver(kit));
		return loading;
	}

	async function command(text: string, ctx: ExtensionContext): Promise<void> {
		if (kit.settings(ctx).approval === "commands") await (await approver()).command(text, ctx);
	}

	async function vet(event: ToolCallEvent, ctx: ExtensionContext): Promise<void> {
		const { toolName: name, input } = event;
		const level = kit.settings(ctx).approval;
		if (level === "none") return;
		if (SHELLS.includes(name) && "command" in input) return command(String(input.command), ctx);
		const handsOver = HANDING_OVER.includes(name) && !("action" in input && input.action === "list");
		// Our other tools ask as they write or run something.
		if ((tools.ours.has(name) && !handsOver) || HARMLESS.includes(name)) return;
		const isEdit = name === "edit" || name === "write";
		const isReadOnly = pi.getAllTools().find((tool) => tool.name === name)?.annotations?.readOnlyHint;
		if (isEdit || (level === "commands" && !isReadOnly)) await (await approver()).tool(event, isEdit, ctx);
	}

	writePath.beforeWrite(async (edits, call, ctx) => {
		if (kit.settings(ctx).approval !== "none") await (await approver()).edits(edits, call, ctx);
	});
	tools.check("approval", (event, ctx) =>
		vet(event, ctx).then(
			() => undefined,
			(error) => ({ block: true, reason: messageOf(error) }),
		),
	);
	pi.on("tool_execution_end", async ({ toolCallId }) => (await loading)?.finishCall(toolCallId));
	pi.registerCommand("approvals", {
		description: "List what is always allowed, or take it back",
		handler: async (_args, ctx) => (await approver()).allowed.show(kit.views(ctx), ctx),
	});

	return { command };
}
