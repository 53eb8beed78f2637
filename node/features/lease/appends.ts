import { rmSync, statSync, truncateSync } from "node:fs";
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";

/**
 * Makes each write to a session's file whole or nothing: the half line that a full disk leaves would swallow the next
 * entry too. A prompt that could not be saved returns to the editor. The result ends this.
 */
export function appendWhole(ctx: ExtensionContext, file: string): () => void {
	const manager = ctx.sessionManager as unknown as { _persist(entry: SessionEntry): void };
	const persist = manager._persist;
	manager._persist = (entry) => {
		const before = statSync(file, { throwIfNoEntry: false });
		try {
			persist.call(manager, entry);
		} catch (error) {
			const after = statSync(file, { throwIfNoEntry: false });
			if (after && !before) rmSync(file);
			else if (after?.isFile() && before && after.size > before.size) truncateSync(file, before.size);
			if (entry.type === "message" && entry.message.role === "user") {
				const { content } = entry.message;
				const texts =
					typeof content === "string" ? [content] : content.flatMap((p) => (p.type === "text" ? p.text : []));
				const { ui } = ctx;
				// Later, since the chat is about to clear the prompt.
				setImmediate(() => ui.setEditorText([...texts, ui.getEditorText()].filter(Boolean).join("\n\n")));
			}
			throw new Error(`The session could not be saved: ${messageOf(error)}`, { cause: error });
		}
	};
	return () => {
		manager._persist = persist;
	};
}
