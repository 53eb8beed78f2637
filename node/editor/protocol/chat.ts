// The native chat. Rows count from 0 and ranges leave out their end. Every message names its chat.

export interface Frame {
	/** Start from an empty transcript. */
	reset: boolean;
	/** Applied in order; everything below counts rows as they are afterwards. */
	edits: { from: number; to: number; lines: string[] }[];
	/** Each span is a start byte, an end byte (-1 shades the whole row) and a highlight group ("" conceals). */
	paints: { row: number; spans: [number, number, string][] }[];
	folds: { from: number; to: number; open: boolean }[];
	/** The rows that the session file does not hold yet. */
	unsaved?: [from: number, to: number];
	/** The first row of the footer, which means nothing once the host has gone. */
	footer: number;
	/** Present when it has changed. */
	state?: ChatState;
}

export interface ChatState {
	cwd: string;
	busy: boolean;
	/** Whether a question awaits the user. */
	waiting: boolean;
	/** A few words that tell it from other chats. */
	label: string;
	/** Our features' own statuses, such as jobs and crons. */
	statuses: string[];
	sessionId?: string;
	file?: string;
	name?: string;
	model?: string;
	thinking?: string;
	/** The share of the context window in use, in percent. */
	context?: number;
	cost?: number;
	/** Prompts that wait for the agent, which return to the draft if the host dies. */
	queued: string[];
}

/** What the user can see of a chat. */
export interface Viewport {
	/** The runs of rows in sight, without the hidden rows of closed folds. */
	views: [from: number, to: number][];
	/** The height of the tallest window that follows the end, or 0. */
	tail: number;
	width: number;
}

export interface Suggestion {
	word: string;
	abbr?: string;
	menu?: string;
}

export type Placing = "append" | "insert" | "offer";

type To<T = object> = T & { chat: string };

export interface ChatCalls {
	"chat.remote.frame"(params: To<Frame>): Viewport;
	/** Whether a submitted text was taken. If not, it stays in or returns to the draft. */
	"chat.remote.verdict"(params: To<{ id: number; accepted: boolean }>): void;
	"chat.remote.settled"(params: To<{ id: number }>): void;
	/** Puts text after the draft, at its cursor, or ("offer") in its place if nothing that the user typed is lost. */
	"chat.remote.draft"(params: To<{ text: string; how: Placing }>): void;
	"chat.remote.commands"(params: To<{ names: string[]; shortcuts: { key: string; desc: string }[] }>): void;
	/** `start` is the byte of `line` from which each word replaces it. */
	"chat.remote.suggest"(params: To<{ line: string; start: number; items: Suggestion[] }>): void;
	"chat.remote.show"(params: To): void;
	"chat.remote.create"(params: { cwd: string; inTab: boolean }): void;
	"chat.remote.forget"(params: To): void;
	/** Tells a Neovim that has attached which chats there are. It answers with its address. */
	"detach.restore"(params: { chats: { id: string; cwd: string }[]; front?: string }): string;
	"chat.remote.hide"(params: To): void;
	"chat.remote.copy"(params: { text: string }): { clipboard: boolean };
	"chat.remote.browse"(params: { url: string }): void;
	"chat.remote.jump"(params: { path: string; line?: number; column?: number }): void;
	"views.terminal.open"(params: { id: number }): { columns: number; rows: number };
	"views.terminal.write"(params: { id: number; data: string }): void;
	"views.terminal.close"(params: { id: number }): void;
}

export interface ChatEvents {
	/** `resume` continues the session of a host that has ended, with what it had streamed and not saved. */
	"chat.open": To<{ cwd: string; background: string; resume?: { file: string; id: string; unsaved?: string } }>;
	/** `command` says that the text must be a slash command, and `env` is Neovim's environment. */
	"chat.submit": To<{ id: number; text: string; followUp: boolean; command: boolean; env: Record<string, string> }>;
	/** The user is now at this chat, whose questions and panels may show. */
	"chat.front": To;
	/** This Neovim is about to go, and the host is to wait for another. */
	detach: { idleMinutes: number };
	"chat.abort": To<{ id?: number }>;
	/** `fresh` says that a window has just begun to show the chat, and so has no folds. */
	"chat.view": To<Viewport & { fresh?: boolean }>;
	"chat.redraw": To;
	"chat.jump": To<{ row: number; before: string; after: string }>;
	"chat.expand": To<{ row: number }>;
	"chat.draft": To<{ text: string }>;
	/** `line` is the text before the cursor. */
	"chat.complete": To<{ line: string; first: boolean }>;
	"chat.shortcut": To<{ key: string }>;
	"terminal.input": { id: number; data: string };
	"terminal.resize": { id: number; columns: number; rows: number };
	"terminal.closed": { id: number };
}
