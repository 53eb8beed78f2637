import { existsSync } from "node:fs";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../core/errors.ts";
import { readSettings } from "../core/settings.ts";
import type { ChatEvents } from "../editor/protocol/chat.ts";
import { INTERRUPTED } from "../transcript/conversation.ts";
import { customSessionDir } from "./runtime.ts";
import { knownTrust } from "./trust.ts";

/** A chat's first session in this host: a new one, or the one that it had in the last host. */
export async function openSession({
	cwd,
	resume,
}: ChatEvents["chat.open"]): Promise<{ sessionManager: SessionManager; warning?: string }> {
	requireFolder(cwd);
	const dir = customSessionDir(cwd);
	if (!resume || !existsSync(resume.file))
		return { sessionManager: SessionManager.create(cwd, dir, { id: resume?.id }) };
	try {
		const { values } = readSettings({ cwd, isProjectTrusted: () => knownTrust(cwd) ?? false });
		const { prepare } = await import("../features/repair/mend.ts");
		const warning = values.repair_enable ? prepare(resume.file, cwd) : undefined;
		const sessionManager = SessionManager.open(resume.file, dir, cwd);
		// A host that was asked to end has saved its aborted answer itself.
		const last = sessionManager.getBranch().findLast((entry) => entry.type === "message")?.message;
		if (resume.unsaved && last?.role !== "assistant")
			sessionManager.appendCustomEntry(INTERRUPTED, { text: resume.unsaved });
		resume.unsaved = undefined;
		return { sessionManager, warning };
	} catch (error) {
		const warning = `This is a new session, since the last one did not open. ${messageOf(error)}`;
		return { sessionManager: SessionManager.create(cwd, dir), warning };
	}
}

export function requireFolder(cwd: string): void {
	if (!existsSync(cwd)) throw new Error(`The folder ${cwd} is gone. :cd to another, where /resume finds its sessions.`);
}
