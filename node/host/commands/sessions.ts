import { existsSync } from "node:fs";
import { displayPath, resolvePath } from "../../core/paths.ts";
import { countOf } from "../../core/words.ts";
import { oneLine } from "../../transcript/sections.ts";
import { ask, choose } from "../../views/dialogs.ts";
import type { Chat } from "../chat.ts";
import { dialogs } from "../extensions/dialogs.ts";
import { askAboutTrust } from "../trust.ts";
import { fork, reload, resume } from "./replace.ts";

/** A path as typed after a command, perhaps in quotes. */
function pathArgument(chat: Chat, args: string): string {
	return resolvePath(args.replace(/^(["'])(.*)\1$/s, "$2"), chat.cwd);
}

export async function startNew(chat: Chat): Promise<void> {
	await chat.replace((runtime) => runtime.newSession());
}

export async function pickAndResume(chat: Chat, args: string): Promise<void> {
	const file = args ? pathArgument(chat, args) : await (await import("./resume-picker.ts")).pickSession(chat);
	if (file) await resume(chat, file);
}

export async function name(chat: Chat, args: string): Promise<void> {
	const { session } = chat;
	const text = args || (await ask(chat.views, { title: "Session name", value: session.sessionName }));
	if (!text?.trim()) return;
	session.setSessionName(text);
	chat.say(`This session is now named "${session.sessionName}".`);
}

export function describe(chat: Chat): void {
	const { tokens, ...stats } = chat.session.getSessionStats();
	const [input, output, cached] = [tokens.input, tokens.output, tokens.cacheRead].map((n) => n.toLocaleString("en"));
	const lines = [
		`Session ${chat.session.sessionName ?? stats.sessionId}`,
		`File: ${stats.sessionFile}`,
		`${countOf(stats.userMessages, "prompt")}, ${countOf(stats.assistantMessages, "answer")}, ${countOf(stats.toolCalls, "tool call")}`,
		`Tokens: ${input} in, ${output} out, ${cached} from cache`,
		`Cost: $${stats.cost.toFixed(4)}`,
	];
	chat.say(lines.join("\n"));
}

export async function pickAndFork(chat: Chat): Promise<void> {
	const prompts = chat.session.getUserMessagesForForking().reverse();
	if (prompts.length === 0) throw new Error("There is no prompt to fork from yet.");
	const choices = prompts.map(({ entryId, text }) => ({ label: oneLine(text), value: entryId }));
	const entryId = await choose(chat.views, {
		title: "Fork before which prompt?",
		choices,
		signal: chat.stopper.signal,
	});
	if (entryId && !(await fork(chat, entryId)).cancelled) chat.say("Forked into a new session.");
}

export async function clone(chat: Chat): Promise<void> {
	const leaf = chat.session.sessionManager.getLeafId();
	if (!leaf) throw new Error("There is nothing to clone yet.");
	if (!(await fork(chat, leaf, { position: "at" })).cancelled) chat.say("Cloned into a new session.");
}

export async function compact(chat: Chat, instructions: string): Promise<void> {
	// Pi stops a running turn to compact.
	chat.takeBackQueue();
	// The outcome, good or bad, reaches the transcript as an event.
	await chat.session.compact(instructions || undefined).catch(console.error);
}

export async function copy(chat: Chat): Promise<void> {
	const text = chat.session.getLastAssistantText();
	if (!text) throw new Error("There is no answer to copy yet.");
	const { clipboard } = await chat.editor.change("chat.remote.copy", { text });
	chat.say(`Copied the last answer to ${clipboard ? "the clipboard" : "the unnamed register"}.`);
}

export async function exportTo(chat: Chat, args: string): Promise<void> {
	const { session } = chat;
	const path = pathArgument(chat, args || `pi-session-${session.sessionId}.html`);
	if (args && existsSync(path) && !(await dialogs(chat).confirm("Replace this file?", path))) return;
	const saved = path.endsWith(".jsonl") ? session.exportToJsonl(path) : await session.exportToHtml(path);
	chat.say(`Exported to ${displayPath(saved, chat.cwd)}`);
}

export async function trust(chat: Chat): Promise<void> {
	const { settingsManager } = chat.session;
	const trusted = await askAboutTrust(chat.cwd, dialogs(chat));
	if (trusted === undefined) return;
	if (trusted !== settingsManager.isProjectTrusted()) {
		await chat.session.waitForIdle();
		settingsManager.setProjectTrusted(trusted);
		await reload(chat);
	}
	chat.say(`This folder is ${trusted ? "trusted" : "not trusted"}.`);
}
