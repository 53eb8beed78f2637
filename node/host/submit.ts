// The way of a submitted text: a built-in command, a shell command, or a prompt for Pi.
import { setTimeout as delay } from "node:timers/promises";
import type { Editor } from "../editor/editor.ts";
import type { ChatEvents } from "../editor/protocol/chat.ts";
import type { Chat } from "./chat.ts";
import { BUILT_INS, TERMINAL_ONLY } from "./commands/index.ts";
import { setUpModel } from "./commands/login.ts";
import { slashCommands } from "./completion.ts";
import { isPreparing, isSettling } from "./pi.ts";

type Submission = ChatEvents["chat.submit"];

/** Far beyond any model's context window. */
const MOST_CHARACTERS = 10_000_000;
const POLL_MS = 5;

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
	if (builtIn) {
		accept();
		return builtIn.run(chat, args.trim());
	}
	if (!known && TERMINAL_ONLY.includes(name)) throw new Error(`/${name} needs Pi's own interface: run :Pi terminal.`);
	if (!known && submission.command) throw new Error(`There is no command ${name}. :Pi prompt sends text to the model.`);
	if (/^!!?\s*[^\s!]/.test(text)) {
		taken();
		return runShell(chat, text);
	}
	const isCommand = chat.session.extensionRunner.getCommand(name) !== undefined;
	if (!isCommand && !chat.hasModel && !(await setUpModel(chat))) return;
	while (isSettling(chat.session)) await delay(POLL_MS);
	if (signal.aborted) return;
	if (isCommand) taken();
	// Pi ends a command's name only at a space.
	await chat.session.prompt(known ? `/${name} ${args}`.trimEnd() : text, {
		streamingBehavior: submission.followUp ? "followUp" : "steer",
		preflightResult: taken,
	});
}

/** `editor` is the Neovim that asked, since an id means nothing to one that has attached since. */
async function settle(chat: Chat, editor: Editor, id: number): Promise<void> {
	while (chat.started) {
		await chat.ready();
		await chat.session.waitForIdle();
		if (!isPreparing(chat.session) && !isSettling(chat.session)) break;
		await delay(POLL_MS);
	}
	chat.display.refresh();
	await chat.display.flush();
	editor.post("chat.remote.settled", { chat: chat.id, id });
}

export async function submit(chat: Chat, submission: Submission): Promise<void> {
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
	await settle(chat, editor, id);
}

/** Stops whatever runs, and returns waiting prompts to the draft. With an `id`, it settles like a prompt. */
export async function abort(chat: Chat, id?: number): Promise<void> {
	const { editor } = chat;
	chat.stopper.abort();
	chat.stopper = new AbortController();
	if (chat.started) {
		const { session } = chat;
		const { steering, followUp } = session.clearQueue();
		if (steering.length + followUp.length > 0) chat.offer([...steering, ...followUp].join("\n\n"), "append");
		session.abortBash();
		await session.abort();
	}
	if (id !== undefined) await settle(chat, editor, id);
}
