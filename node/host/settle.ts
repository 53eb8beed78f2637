// When Neovim is told that a prompt or command has finished.
import { setTimeout as delay } from "node:timers/promises";
import type { Editor } from "../editor/editor.ts";
import type { Chat } from "./chat.ts";
import { isPreparing, isSettling } from "./pi.ts";

export const POLL_MS = 5;

/** Resolves once `work` has finished, the agent is idle and the chat shows it. Turns meanwhile count as its own. */
async function finish(chat: Chat, editor: Editor, work?: () => Promise<void>): Promise<void> {
	const claim = { editor };
	chat.unsettled.add(claim);
	try {
		await work?.();
		await chat.opened.promise;
		while (chat.started) {
			await chat.ready();
			await chat.session.waitForIdle();
			if (!isPreparing(chat.session) && !isSettling(chat.session)) break;
			await delay(POLL_MS);
		}
	} finally {
		chat.unsettled.delete(claim);
	}
	chat.display.refresh();
	await chat.display.flush();
}

/** Does what Neovim asked for under `id`, which means nothing to a Neovim that has attached since. */
export async function settle(chat: Chat, id: number, work: () => Promise<void>): Promise<void> {
	const { editor } = chat;
	await finish(chat, editor, work);
	editor.post("chat.remote.settled", { chat: chat.id, id });
}

/** Settles a turn that this Neovim did not submit, such as one that a key in a review or an earlier Neovim began. */
export async function settleUnclaimed(chat: Chat): Promise<void> {
	const { editor } = chat;
	if ([...chat.unsettled].some((claim) => claim.editor === editor)) return;
	await finish(chat, editor);
	editor.post("editor.events.fire", { name: "Settled", data: { cwd: chat.cwd } });
}
