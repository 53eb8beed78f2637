import { findLive } from "../../core/live-session.ts";
import type { Kit } from "../kit.ts";

/** Has buffers follow the user's `!command`. Pi has no event for its end, so the session's method is wrapped. */
export function followUserShell(kit: Kit): void {
	let unwrap: (() => void) | undefined;

	async function follow(): Promise<void> {
		const editor = kit.editor();
		if (editor) await (await import("../../workspace/buffers.ts")).buffersOf(editor).follow();
	}

	kit.pi.on("session_start", (_event, ctx) => {
		const session = findLive(ctx)?.session;
		if (!session || unwrap) return;
		const { executeBash } = session;
		session.executeBash = async (...call) => {
			const result = await executeBash.apply(session, call);
			// A buffer that cannot follow is no failure of the command.
			await follow().catch(() => {});
			return result;
		};
		unwrap = () => Object.assign(session, { executeBash });
	});
	// A merge needs the file as it was before the command, which may come before any prompt.
	kit.pi.on("user_bash", () => follow().then(() => undefined));
	kit.pi.on("session_shutdown", () => unwrap?.());
}
