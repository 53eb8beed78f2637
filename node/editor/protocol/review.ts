/** A place in a quickfix list. */
export interface Place {
	path: string;
	lnum: number;
	text: string;
}

/** A hunk: `count` lines from `start`, counted from 0, stand where `removed` stood. */
export interface ReviewItem extends Place {
	start: number;
	count: number;
	removed: string[];
	/** It stands for the whole file, as a rename does. */
	whole: boolean;
	/** Shown beside it in the file. */
	note?: string;
}

/** Where the user is: in a file, or on an item of the quickfix list. */
export interface ReviewTarget {
	path: string;
	lnum: number;
	whole?: boolean;
}

export interface ReviewCalls {
	/** Shows our quickfix list of this name, which replaces no other. With no places, its last one is emptied and hidden. */
	"editor.quickfix.show"(params: { name: string; title: string; places: Place[] }): void;
	/** Shows a file beside another version of it, in a new tab. */
	"editor.compare.open"(params: { path: string; lnum: number; title: string; lines: string[] }): void;
	/** Opens a review in place of any other. */
	"editor.review.open"(params: { id: string; title: string; items: ReviewItem[] }): void;
	"editor.review.update"(params: { id: string; items: ReviewItem[] }): void;
	"editor.review.close"(params: { id: string }): void;
	"editor.review.target"(params: object): ReviewTarget | undefined;
	/** Answers a key in Neovim's message area. */
	"editor.review.say"(params: { text: string }): void;
}

export interface ReviewEvents {
	/** A key was pressed that stands for `:Pi review {args}`. */
	"review.key": { id: string; args: string; target?: ReviewTarget };
	/** The text of a file under review has changed. */
	"review.edited": { id: string; path: string };
	"review.closed": { id: string };
}
