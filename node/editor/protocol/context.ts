// What the user asks for from their own windows: mentions, `:Pi edit`, and commands that leave the chat closed.

/** Lines of a buffer, as the user sees them. */
export interface Excerpt {
	/** The buffer's name, which is empty if it has none. */
	path: string;
	filetype: string;
	modified: boolean;
	text: string;
	/** The lines that it is from, counted from 1, unless it is the whole buffer. */
	lines?: [first: number, last: number];
}

/** A diagnostic or a quickfix item. Its line and column count from 1, and are 0 where it has none. */
export interface Finding {
	path: string;
	lnum: number;
	col: number;
	text: string;
	severity?: "error" | "warning" | "info" | "hint";
}

/** A range that `:Pi edit` was given. */
export interface Rewrite {
	id: number;
	instruction: string;
	path: string;
	filetype: string;
	before: string;
	text: string;
	after: string;
	/** For a Visual block: each line of `text`, cut where the block starts and ends. */
	block?: [left: string, inside: string, right: string][];
}

export interface ContextCalls {
	/** The buffer of the last file window. */
	"editor.context.buffer"(params: object): Excerpt | undefined;
	/** The listed buffers that hold a file or text. Of one that is not loaded, only the path is known. */
	"editor.context.buffers"(params: object): (Excerpt | { path: string })[];
	"editor.context.selection"(params: object): Excerpt | undefined;
	"editor.context.diagnostics"(params: object): Finding[];
	"editor.context.quickfix"(params: object): { title: string; items: Finding[] };
	/** This Pi is now the one that was last used. */
	"editor.relay.used"(params: { hosted: boolean }): void;
	/** This Pi takes no more commands, and will not finish those that it has. */
	"editor.relay.leave"(params: object): void;
	/** A relayed command has started; its notices follow, and in a terminal `finished`. */
	"editor.relay.started"(params: { name: string }): void;
	"editor.relay.notify"(params: { text: string; level: string; hosted: boolean }): void;
	"editor.relay.finished"(params: object): void;
	/** This Pi has no such command as it was offered. */
	"editor.relay.declined"(params: { name: string }): void;
	/** The range that has waited longest. */
	"editor.rewrite.take"(params: object): Rewrite | undefined;
	/** What the range holds now, or nothing if it was given up. */
	"editor.rewrite.look"(params: { id: number }): string | undefined;
	/** Replaces the range, or only offers to. Gives false if it has changed since `look`. */
	"editor.rewrite.finish"(params: { id: number; text: string; offer: boolean }): boolean;
	"editor.rewrite.drop"(params: { id: number }): void;
}

export interface ContextEvents {
	/** Asks a Pi in a terminal to run one of its slash commands. */
	"relay.run": { name: string; args: string };
	/** Offers it any other slash command, template or skill. It answers with `finished` or `declined`. */
	"relay.offer": { name: string; args: string };
	"rewrite.abort": { id: number };
}
