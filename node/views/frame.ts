// What lies between views and renderers. A presenter lays a view out for the room it has; a renderer only draws that.
import type { Span } from "./types.ts";

/** One line of the screen, free of control characters. */
export type Line = string | Span[];

export interface Room {
	width: number;
	height: number;
	/** The room for a view that takes the whole screen. A panel has none. */
	whole?: { width: number; height: number };
	/** The user's own keys for actions. */
	keys?: Record<string, string | string[] | false>;
	/** Whether the renderer wraps and scrolls a document itself. */
	scrolls?: boolean;
	/** Set for a panel that does not have the cursor. */
	passive?: boolean;
}

/** A text field, which the renderer lays over blank lines of the body. */
export interface Input {
	/** The renderer keeps its own text for as long as this stays the same. */
	id: string;
	kind: "search" | "line" | "lines" | "secret";
	value: string;
	placeholder?: string;
	row: number;
	height: number;
}

export interface Body {
	lines: Line[];
	/** The index of the selected line. */
	selected?: number;
	input?: Input;
	/** Set when the lines are a whole document, for a room that `scrolls`. */
	document?: { filetype?: string; tail?: boolean };
	/** Whether it holds a spinner, and so is drawn again shortly. */
	animated?: boolean;
}

export interface Binding {
	name: string;
	keys: string[];
	label?: string;
	/** Whether it may change the view's data. */
	changes?: boolean;
	/** Set for an action that does not apply now. Its keys stay bound, since it may by the time that one arrives. */
	idle?: boolean;
	run(): unknown;
}

export interface Frame extends Body {
	/** Names the view on show, so that a key meant for one never reaches the next. */
	screen: number;
	title: string;
	fullScreen?: boolean;
	bindings: Pick<Binding, "name" | "keys" | "label">[];
	/** The key footer of a document, which has no fixed last line to hold it. */
	footer?: string;
}

export interface Presenter {
	/** Whether a text field has the printable keys. */
	readonly typing: boolean;
	/** Of two with one key, the first has it. */
	bindings(room: Room): Binding[];
	layout(room: Room): Body;
	/** Reads the view's data again. */
	refresh?(): void;
	typed?(input: string, text: string): void;
}
