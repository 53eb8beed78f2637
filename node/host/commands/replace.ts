// The steps that change which session, branch or extensions a chat has. Commands and extensions share them.
import { statSync } from "node:fs";
import type { ExtensionCommandContextActions } from "@earendil-works/pi-coding-agent";
import { isSameFile } from "../../core/paths.ts";
import { choose } from "../../views/dialogs.ts";
import type { Chat } from "../chat.ts";
import { announceCommands } from "../completion.ts";
import { loadProblems } from "../runtime.ts";

type Options<Action extends keyof ExtensionCommandContextActions> = Parameters<
	ExtensionCommandContextActions[Action]
>[1];
type Outcome = Promise<{ cancelled: boolean }>;

export async function fork(chat: Chat, entryId: string, options?: Options<"fork">): Outcome {
	const { cancelled, selectedText } = await chat.replace((runtime) => runtime.fork(entryId, options));
	if (selectedText) chat.offer(selectedText);
	return { cancelled };
}

export async function navigate(chat: Chat, entryId: string, options?: Options<"navigateTree">): Outcome {
	const moving = chat.replace((runtime) => runtime.session.navigateTree(entryId, options));
	const { cancelled, editorText } = await (options?.summarize ? chat.during("Summarising…", moving) : moving);
	if (!cancelled) chat.redraw();
	if (editorText) chat.offer(editorText);
	return { cancelled };
}

export async function resume(chat: Chat, file: string, options?: Options<"switchSession">): Outcome {
	// Pi would start an empty session under that name.
	if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new Error(`There is no session file ${file}.`);
	const holds = (other: Chat) => other !== chat && other.started && isSameFile(other.session.sessionFile ?? "", file);
	const holder = [...chat.siblings.values()].find(holds);
	if (holder) {
		chat.editor.post("chat.remote.show", { chat: holder.id });
		return { cancelled: true };
	}
	try {
		return await chat.replace((runtime) => runtime.switchSession(file, options));
	} catch (error) {
		if (!(error instanceof Error) || error.name !== "MissingSessionCwdError") throw error;
		const choices = [{ label: `Continue it in ${chat.cwd}`, value: chat.cwd }];
		const cwdOverride = await choose(chat.views, { title: "That session's folder is gone", choices });
		if (!cwdOverride) return { cancelled: true };
		return chat.replace((runtime) => runtime.switchSession(file, { ...options, cwdOverride }));
	}
}

export async function reload(chat: Chat): Promise<void> {
	if (!chat.session.isIdle) throw new Error("Wait for the agent to finish, or abort it, before reloading.");
	const beforeSessionStart = () => {
		chat.endExtensions();
		chat.redraw();
	};
	await chat.replace((runtime) => runtime.session.reload({ beforeSessionStart }));
	for (const { message, type } of loadProblems(chat.runtime.services)) chat.say(message, type);
	announceCommands(chat);
	chat.say("Reloaded extensions, skills, prompts and settings.");
}
