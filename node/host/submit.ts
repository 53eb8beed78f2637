// The way of a submitted text: a built-in command, a shell command, or a prompt for Pi.
import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../core/errors.ts";
import { requireLease } from "../core/own-session.ts";
import type { ChatEvents } from "../editor/protocol/chat.ts";
import type { Chat } from "./chat.ts";
import { BUILT_INS, TERMINAL_ONLY } from "./commands/index.ts";
import { setUpModel } from "./commands/login.ts";
import { slashCommands } from "./completion.ts";
import { requireFolder } from "./open-session.ts";
import { isSettling } from "./pi.ts";
import { POLL_MS, settle } from "./settle.ts";

type Submission = ChatEvents["chat.submit"];

/** Far beyond any model's context window. */
const MOST_CHARACTERS = 10_000_000;

async function runShell(chat: Chat, text: string): Promise<void> {
	const { session } = chat;
	const excludeFromContext = text.startsWith("!!");
	const command = text.replace(/^!!?/, "").trim();
	const event = { type: "user_bash", command, excludeFromContext, cwd: chat.cwd } as const;
	const { result, operations } = (await session.extensionRunner.emitUserBash(event)) ?? {};
	const shown = chat.conversation.shell(command);
	try {
		if (result) session.recordBashResult(command, result, { excludeFromContext });
		const run = () =>
			chat.during("Running…", session.executeBash(command, shown.output, { excludeFromContext, operations }));
		shown.finish(result ?? (await run()));
	} catch (error) {
		shown.finish({ output: "", exitCode: undefined, cancelled: true });
		throw error;
	}
}

/** Hands a text to Pi. One that starts a turn is accepted only once written to the session, so no crash can lose it. */
async function prompt(
	chat: Chat,
	{ text, followUp }: Submission,
	accept: () => void,
	release: () => void,
): Promise<void> {
	const { session } = chat;
	let started = false;
	let shownError: string | undefined;
	const unsubscribe = session.subscribe((event) => {
		if (!started || event.type !== "message_end") return;
		// Pi writes a message right after this event.
		if (event.message.role === "user") queueMicrotask(accept);
		else if (event.message.role === "assistant") shownError = event.message.errorMessage;
	});
	try {
		await session.prompt(text, {
			streamingBehavior: followUp ? "followUp" : "steer",
			preflightResult(outcome) {
				started = outcome === "started";
				if (!started) accept();
				release();
			},
		});
	} catch (error) {
		// A turn that cannot be saved ends in that error, and then fails to save this too.
		if (messageOf(error) !== shownError) throw error;
	} finally {
		unsubscribe();
	}
}

/** Does what a text asks. It calls `accept` once the text is safe to clear, and `release` when the next may start. */
async function dispatch(chat: Chat, submission: Submission, accept: () => void, release: () => void): Promise<void> {
	const { text } = submission;
	if (text.length > MOST_CHARACTERS) throw new Error("That prompt is over the limit of ten million characters.");
	const { signal } = chat.stopper;
	await chat.ready();
	const [, name = "", args = ""] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
	const builtIn = BUILT_INS.get(name);
	const known = name ? slashCommands(chat).find((command) => command.name === name) : undefined;
	const taken = () => {
		accept();
		release();
	};
	const isShell = /^!!?\s*[^\s!]/.test(text);
	if (isShell || builtIn?.writes) requireLease(chat.session.sessionFile);
	if (builtIn) {
		accept();
		return builtIn.run(chat, args.trim());
	}
	if (!known && TERMINAL_ONLY.includes(name)) throw new Error(`/${name} needs Pi's own interface: run :Pi terminal.`);
	if (!known && submission.command) throw new Error(`There is no command ${name}. :Pi prompt sends text to the model.`);
	requireFolder(chat.cwd);
	if (isShell) {
		taken();
		return runShell(chat, text);
	}
	const isCommand = chat.session.extensionRunner.getCommand(name) !== undefined;
	if (!isCommand && !chat.hasModel && !(await setUpModel(chat))) return;
	while (isSettling(chat.session)) await delay(POLL_MS);
	if (signal.aborted) return;
	if (isCommand) taken();
	// Pi ends a command's name only at a space.
	await prompt(chat, { ...submission, text: known ? `/${name} ${args}`.trimEnd() : text }, accept, release);
}

async function takeInTurn(chat: Chat, submission: Submission): Promise<void> {
	const { id, text } = submission;
	const { editor } = chat;
	const [previous, turn] = [chat.lane, Promise.withResolvers<void>()];
	chat.lane = turn.promise;
	chat.prompted.resolve();
	let answered = false;
	const answer = (accepted: boolean): void => {
		if (answered) return;
		answered = true;
		if (accepted && chat.draft.trim() === text.trim()) chat.draft = "";
		editor.post("chat.remote.verdict", { chat: chat.id, id, accepted });
	};
	await previous;
	await dispatch(chat, submission, () => answer(true), turn.resolve).catch((error) => chat.fail(error));
	answer(false);
	turn.resolve();
}

export function submit(chat: Chat, submission: Submission): Promise<void> {
	return settle(chat, submission.id, () => takeInTurn(chat, submission));
}

/** Stops whatever runs, and returns waiting prompts to the draft. */
export async function abort(chat: Chat): Promise<void> {
	chat.stopper.abort();
	chat.stopper = new AbortController();
	if (!chat.started) return;
	chat.takeBackQueue();
	chat.session.abortBash();
	await chat.session.abort();
}
