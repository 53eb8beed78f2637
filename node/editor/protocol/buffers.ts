import type { ReviewCalls, ReviewEvents } from "./review.ts";

/** A loaded buffer of a file. Its text and the two versions of the file are base64. */
export interface BufferState {
	/** The file's real path. */
	path: string;
	bufnr: number;
	tick: number;
	modified: boolean;
	/** Whether a plugin writes it in Neovim's place, so that its text need not be the file's. */
	opaque: boolean;
	/** 'fileencoding', unless that is UTF-8. */
	encoding?: string;
	/** Its lines, each followed by "\n". */
	text: string;
	disk?: string;
	/** Whether the file has changed since the buffer last read, wrote or merged it. */
	behind: boolean;
	/** If so, the file as it was then, where that is known. */
	base?: string;
}

export interface BufferUpdate {
	bufnr: number;
	tick: number;
	/** What the file must still hold. */
	disk?: Uint8Array;
	/** What to write to it. */
	write?: Uint8Array;
	/** Lines to replace, from 0 and in order. Without them the file is read again. */
	hunks?: { start: number; end: number; lines: Uint8Array[] }[];
	/** Buffer options to set along with them. */
	options?: { endofline?: boolean; fileformat?: string; bomb?: boolean };
	/** The file's own lines where the buffer's stay, and its whole text. */
	conflict?: { spots: { start: number; count: number; lines: string[] }[]; lines: string[] };
}

export interface BufferCalls extends ReviewCalls {
	/** Has file buffers follow their files from now on, and subscribes the caller to the events below. */
	"editor.files.watch"(params: { merger: string[] }): void;
	"editor.files.states"(params: { paths: string[] }): BufferState[];
	/** The buffers whose files have changed, among those of `paths` or else all. */
	"editor.files.behind"(params: { paths?: string[] }): BufferState[];
	/** Has the buffers follow their files by themselves, once changes are allowed. */
	"editor.files.remind"(params: object): void;
	/** Applies all updates; or none, and gives false, if a buffer or file is no longer as they expect. */
	"editor.buffers.apply"(params: { updates: BufferUpdate[] }): boolean;
	/** Does what follows a save, for a buffer whose file was written first and which has followed it. */
	"editor.buffers.saved"(params: { bufnr: number }): void;
	/** Shows the latest conflict side by side, and says whether there was one. */
	"editor.conflicts.show"(params: object): boolean;
}

export interface BufferEvents extends ReviewEvents {
	/** Unsaved text has stayed in place of a change to its file. */
	"files.conflict": { path: string };
	/** Every file that has unsaved text, whenever that changes. Those that a plugin writes are listed apart. */
	"files.unsaved": { paths: string[]; opaque: string[] };
	/** The user wrote a file. Its bytes are base64. */
	"files.saved": { path: string; before?: string; after: string; time: number };
	/** At or just after a save, a formatter changed a buffer's lines from `before` (base64) to the state's. */
	"files.formatted": { state: BufferState; before: string };
}
