// Pi's built-in slash commands. They belong to its terminal UI, so the host has its own.
import type { Chat } from "../chat.ts";
import { manageChats } from "./chats.ts";
import { login, logout, providerIds } from "./login.ts";
import { chooseModel, chooseThinking, modelNames } from "./models.ts";
import { reload } from "./replace.ts";
import * as sessions from "./sessions.ts";

export interface BuiltIn {
	description: string;
	run(chat: Chat, args: string): Promise<void> | void;
	/** Whether it adds to the session's file. */
	writes?: boolean;
	/** Its possible arguments, for completion. */
	choices?(chat: Chat): string[];
}

export const BUILT_INS = new Map<string, BuiltIn>([
	["model", { description: "Choose the model", run: chooseModel, writes: true, choices: modelNames }],
	[
		"thinking",
		{
			description: "Set how hard the model thinks",
			run: chooseThinking,
			writes: true,
			choices: (chat) => chat.session.getAvailableThinkingLevels(),
		},
	],
	["login", { description: "Sign in, or add a local endpoint", run: login, choices: providerIds }],
	["logout", { description: "Remove a stored login", run: logout }],
	["new", { description: "Start a new session", run: sessions.startNew }],
	["resume", { description: "Continue an earlier session", run: sessions.pickAndResume }],
	[
		"sessions",
		{
			description: "Switch between open sessions, or start one beside them",
			run: manageChats,
			choices: () => ["new", "worktree"],
		},
	],
	["name", { description: "Name this session", run: sessions.name, writes: true }],
	["session", { description: "Show this session's file, tokens and cost", run: sessions.describe }],
	["fork", { description: "Start a new session from an earlier prompt", run: sessions.pickAndFork }],
	["clone", { description: "Continue in a copy of this session", run: sessions.clone }],
	["compact", { description: "Summarise the conversation to free context", run: sessions.compact, writes: true }],
	["copy", { description: "Copy the last answer", run: sessions.copy }],
	["export", { description: "Save this session as HTML or JSONL", run: sessions.exportTo }],
	["trust", { description: "Decide whether this folder's Pi files may run", run: sessions.trust }],
	["reload", { description: "Reload extensions, skills, prompts and settings", run: reload }],
	["quit", { description: "Close the chat", run: (chat) => chat.editor.post("chat.remote.hide", { chat: chat.id }) }],
]);

/** Pi's other commands, which must not reach the model as prompts. */
export const TERMINAL_ONLY = ["settings", "tree", "scoped-models", "import", "share", "bug", "changelog", "hotkeys"];
