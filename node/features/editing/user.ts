// What the user does between the agent's tool calls: saves, and `!commands`.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { findLive } from "../../core/live-session.ts";
import { link } from "../../editor/link.ts";
import type { Buffers, Formatted } from "../../workspace/buffers.ts";
import type { Kit } from "../kit.ts";

/** Long enough for a prompt that started Pi to have left first. */
const WATCH_DELAY_MS = 300;

/** Gives what notes the start of a command of the user's, so that it is not taken for the work of an agent's. */
async function noterFor(cwd: string): Promise<() => () => void> {
	const { noteUserCommand } = await import("../../workspace/journal/activity.ts");
	const root = await (await import("../../workspace/journal/project.ts")).rootOf(cwd);
	return () => noteUserCommand(root);
}

export function followUser(kit: Kit, onFormatted: (change: Formatted, ctx: ExtensionContext) => void): void {
	let unwrap: (() => void) | undefined;
	let noteStart: Awaited<ReturnType<typeof noterFor>> | undefined;
	let timer: NodeJS.Timeout | undefined;
	let context: ExtensionContext | undefined;
	let followed: Buffers | undefined;

	const formatted = (change: Formatted) => context && onFormatted(change, context);

	/** The first call has Neovim track its buffers and tell of saves. */
	async function buffers(): Promise<Buffers | undefined> {
		const editor = kit.editor();
		const current = editor && (await import("../../workspace/buffers.ts")).buffersOf(editor);
		followed?.off("formatted", formatted);
		followed = context && current?.on("formatted", formatted);
		return current;
	}

	/** One that fails is made again by the next tool. */
	async function follow(): Promise<void> {
		await (await buffers())?.follow().catch(() => {});
	}

	function watch(): void {
		clearTimeout(timer);
		timer = setTimeout(buffers, WATCH_DELAY_MS).unref();
	}

	kit.pi.on("session_start", (_event, ctx) => {
		context = ctx;
		watch();
		link.listeners.add(watch);
		const session = findLive(ctx)?.session;
		if (!session || unwrap) return;
		const { executeBash } = session;
		// Pi has no event for the end of a `!command`, so the session's method is wrapped.
		session.executeBash = async (...call) => {
			const ended = noteStart?.();
			try {
				return await executeBash.apply(session, call);
			} finally {
				ended?.();
				await follow();
			}
		};
		unwrap = () => Object.assign(session, { executeBash });
	});
	kit.pi.on("tool_execution_start", async () => void (await buffers()));
	kit.pi.on("user_bash", async (_event, ctx) => {
		noteStart ??= await noterFor(ctx.cwd);
		// A merge needs the file as it was before the command.
		await follow();
	});
	kit.pi.on("session_shutdown", () => {
		clearTimeout(timer);
		context = undefined;
		followed?.off("formatted", formatted);
		link.listeners.delete(watch);
		unwrap?.();
	});
}
