// Edits beside the user: Pi's file tools through the write path, the journal around every other tool, and review.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { displayPath } from "../../core/paths.ts";
import type { Call } from "../../workspace/journal/claims.ts";
import { recoverTorn } from "../../workspace/torn.ts";
import type { Kit } from "../kit.ts";
import type { WriteGuard, WritePath } from "../write-path.ts";
import type { Review } from "./review/review.ts";
import { REVIEW_ARGUMENTS } from "./review/usage.ts";
import type { EditingSession } from "./session.ts";
import { addFileTools } from "./tools.ts";
import { followUser } from "./user.ts";

/** How other features reach the write path and the journal. */
export interface Editing extends WritePath {
	/** Resolves once the session's journal has every call that has ended. */
	session(ctx: ExtensionContext): Promise<EditingSession>;
}

const READ_ONLY = ["read", "grep", "find", "ls", "tool_search"];
/** How much of a command a review shows beside a change. */
const NAME_CHARS = 24;
/** Long enough for even a process's first request to have left before the first snapshot competes with it. */
const WARM_UP_DELAY_MS = 200;

/** Whether a tool may write files other than through the write path. */
function needsSnapshots({ pi, tools }: Kit, name: string): boolean {
	if (name === "edit" || name === "write") return tools.yielded.has(name);
	// Our own tools write only through the write path.
	if (tools.ours.has(name) && !tools.replaced.has(name)) return false;
	return !READ_ONLY.includes(name) && !pi.getAllTools().find((tool) => tool.name === name)?.annotations?.readOnlyHint;
}

/** What a call says of the files that it writes. */
function describe(tool: string, { command, path }: { command?: unknown; path?: unknown }): Omit<Call, "cwd"> {
	if ((tool === "edit" || tool === "write") && typeof path === "string") return { name: tool, path };
	if (tool !== "bash" || typeof command !== "string") return { name: tool };
	const line = command.trim().replace(/\s+/g, " ");
	return { name: `\`${line.length > NAME_CHARS ? `${line.slice(0, NAME_CHARS - 1)}…` : line}\``, command };
}

export function editing(kit: Kit): Editing {
	const { pi } = kit;
	const guards: WriteGuard[] = [];
	let starting: Promise<EditingSession> | undefined;
	let reviewing: Promise<Review> | undefined;
	let formatted: Promise<unknown> | undefined;
	let warmUp: NodeJS.Timeout | undefined;

	function start(ctx: ExtensionContext): Promise<EditingSession> {
		starting ??= import("./session.ts").then(({ EditingSession }) => EditingSession.start(kit, ctx, guards));
		return starting;
	}

	async function session(ctx: ExtensionContext): Promise<EditingSession> {
		const started = await start(ctx);
		await formatted;
		await started.recorded;
		return started;
	}

	addFileTools(kit, session);
	followUser(kit, (change, ctx) => {
		// After a pause, so that an edit whose save ran the formatter is recorded first.
		const taking = Promise.all([start(ctx), formatted, nextTurn()]).then(([started]) => started.formatted(change));
		// A failure leaves the lines the user's.
		formatted = taking.catch(ignore);
		taking.then(async (isRecorded) => isRecorded && (await reviewing)?.refresh()).catch(ignore);
	});

	pi.on("before_provider_request", (_event, ctx) => {
		// A failure to start is reported by the first tool call that meets it.
		warmUp ??= setTimeout(() => session(ctx).then((started) => started.warmUp(), ignore), WARM_UP_DELAY_MS);
	});
	kit.tools.check("journal", async ({ toolName, toolCallId, input }, ctx) => {
		// What this call writes must not be taken for the last one's.
		await (await starting)?.recorded;
		if (needsSnapshots(kit, toolName)) await (await session(ctx)).beginCall(toolCallId, ctx, describe(toolName, input));
		return undefined;
	});
	pi.on("tool_result", async ({ toolCallId, content, structuredContent }, ctx) => {
		const note = await (await starting)?.finishCall(toolCallId, ctx);
		return note ? { content: [...content, { type: "text", text: note }], structuredContent } : undefined;
	});
	// A call that was blocked or aborted has no `tool_result`.
	pi.on("tool_execution_end", async ({ toolCallId }, ctx) => {
		await (await starting)?.finishCall(toolCallId, ctx);
	});
	pi.on("agent_settled", async () => {
		await (await starting)?.finishTurn();
		await (await reviewing)?.refresh();
	});

	pi.on("resources_discover", (_event, ctx) => {
		for (const path of recoverTorn())
			ctx.ui.notify(`A crash left ${displayPath(path, ctx.cwd)} half written. It is back as it was.`, "warning");
	});
	pi.on("session_start", async (event, ctx) => {
		if (event.reason === "fork") (await session(ctx)).inherit(ctx, event.previousSessionFile);
		// A Neovim that was busy at Pi's start is linked a little later.
		if (!kit.editor() && !(ctx.mode === "tui" && process.env.NVIM)) return;
		pi.registerCommand("nvim-changed-files", {
			description: "List the changed files in Neovim's quickfix list",
			handler: async (_args, ctx) => (await import("./changed-files/show.ts")).show(kit, ctx, () => session(ctx)),
		});
		pi.registerCommand("nvim-review", {
			description: "Review what the agent changed: keep, revert or comment",
			getArgumentCompletions: (prefix) =>
				REVIEW_ARGUMENTS.filter(({ value }) => value.startsWith(prefix)).map((item) => ({
					...item,
					label: item.value,
				})),
			handler: async (args, ctx) => {
				reviewing ??= import("./review/review.ts").then(async ({ Review }) => new Review(kit, await session(ctx)));
				await (await reviewing).command(args, ctx);
			},
		});
	});
	pi.on("session_shutdown", async () => {
		clearTimeout(warmUp);
		(await reviewing)?.close();
		await (await starting)?.close();
	});

	return { session, beforeWrite: (guard) => guards.push(guard) };
}

function ignore(): void {}
