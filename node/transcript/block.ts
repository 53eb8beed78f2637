import type { Section } from "./sections.ts";

export interface Place {
	path: string;
	line?: number;
	column?: number;
}

export interface Drawing {
	section: Section;
	/** Folds all of it under its first line. */
	fold?: "open" | "closed";
	/** The place in a file that one of its lines stands for. */
	placeAt?(index: number): Place | undefined;
}

/** One piece of a transcript: a message, a tool call, a notice. It is drawn only when it is about to be sent. */
export interface Block {
	/** No blank line separates it from a compact block before it. */
	readonly compact?: boolean;
	/** Whether the user asked an extension's renderer for its long form. */
	expanded?: boolean;
	draw(): Drawing;
}
