// What sessions, the server and the browser say to each other.
import type { OpenQuestion, Reply } from "../../views/asked.ts";
import type { JournalRecord } from "../../workspace/journal/records.ts";

export type Page = "pidash" | "pidiff";

export interface Summary {
	id: string;
	name: string;
	cwd: string;
	project: string;
	state: "working" | "waiting" | "idle";
	model: string;
	thinking: string;
	/** In percent. */
	context?: number;
	cost: number;
	queued: string[];
	questions: OpenQuestion[];
	/** Changes whenever the transcript does. */
	revision: string;
}

export type Part =
	| { kind: "text" | "thinking" | "error"; text: string }
	| { kind: "call"; id: string; name: string; subject: string; text: string }
	| { kind: "result"; id: string; text: string; failed: boolean };

export interface Item {
	id: string;
	/** "user", "assistant", "tool", or what else it is. */
	from: string;
	time: string;
	parts: Part[];
}

export interface Excerpt {
	items: Item[];
	/** Whether the items replace all that the browser has. */
	fresh: boolean;
	/** Whether there are items before these. */
	earlier: boolean;
	streaming?: Item;
}

export interface BoardSection {
	title: string;
	rows: { id: string; text: string; state: string; killable: boolean }[];
}

export interface Comment {
	id: string;
	file: string;
	line: number;
	side: "old" | "new";
	/** The line as it was when the comment was written. */
	quote: string;
	body: string;
}

/** What the browser may ask of a session, through the server. */
export interface Acts {
	transcript(params: { after?: string; before?: string }): Excerpt;
	board(params: object): { sections: BoardSection[]; models: string[]; levels: string[] };
	prompt(params: { text: string; followUp?: boolean; images?: { data: string; mimeType: string }[] }): null;
	abort(params: object): null;
	model(params: { model?: string; thinking?: string }): null;
	answer(params: Reply & { id: string }): null;
	kill(params: { id: string }): null;
}

/** What only the server asks. */
export interface Errands {
	turns(params: object): {
		store: string;
		root: string;
		turns: { id: string; label: string; records: JournalRecord[] }[];
	};
	/** Answers once the session has taken it as a prompt. */
	review(params: { text: string }): null;
}

export type Handlers<T> = {
	[K in keyof T]: T[K] extends (params: infer P) => infer R ? (params: P) => R | Promise<R> : never;
};

/** The server's answer to "pages", which may also switch one on or off. */
export interface Serving {
	pages: Page[];
	port: number;
	token: string;
	/** Stands in for the token once, where a link is passed as an argument that others could see. */
	ticket: string;
	sessions: number;
}

export interface FileDiff {
	path: string;
	from?: string;
	kind: string;
	added: number;
	removed: number;
	/** Why its lines are not shown. */
	note?: string;
	hunks: { oldStart: number; newStart: number; lines: string[] }[];
}

export interface Diff {
	against: string;
	files: FileDiff[];
	/** How many there are, if these are only the first. */
	total?: number;
}

export interface Places {
	root: string;
	worktrees: string[];
	commits: { id: string; label: string }[];
	turns: { id: string; label: string }[];
}
