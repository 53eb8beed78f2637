// Views are data: a feature describes one, and says when it changed. Any text may hold newlines or control characters.

export type Style = "accent" | "heading" | "muted" | "success" | "warning" | "error";

export interface Span {
	text: string;
	style?: Style;
}

/** Text that wraps. A `prefix`, such as a bullet, starts the first line and indents the rest. */
export type Paragraph = string | (Span & { prefix?: string });
export type Prose = string | Paragraph[];

/** A cell of a list, cut to one line. A `spinner` turns before its text. */
export type Cell = string | (Span & { spinner?: boolean });

/** What an action can do to its view. */
export interface Control<R> {
	close(result?: R): void;
}

export interface ListControl<T, R> extends Control<R> {
	/** The selected row. */
	row: T | undefined;
	/** The rows that pass the filter, in their order. */
	shown: readonly T[];
	/** The marked rows of a `multiple` list, or else the selected one. */
	targets: T[];
	query: string;
	/** Moves the selection to the row with this id. */
	select(id: string): void;
}

export interface Action<C> {
	/** What the user calls it in `setup({ keys = { view = ... } })`. */
	name: string;
	/** In Vim's notation. Printable keys are left out while the view takes text. */
	keys: string[];
	/** Its word in the key footer. Without one it is not listed. */
	label?: string;
	when?(control: C): boolean;
	/** A view shown before this settles opens on top. An error is shown in the view, which is then read again. */
	run(control: C): unknown;
}

interface Base {
	title: string | (() => string);
	/** Whether the view awaits an answer, and so fires `User PinionQuestion`. */
	question?: boolean;
	/** Takes the whole screen, however little it holds. */
	fullScreen?: boolean;
	/** Calls `changed` whenever the view should be read again, and returns the function that stops that. */
	watch?(changed: () => void): () => void;
}

/** Rows to move through and act on. Esc closes it, unless an action has that key. */
export interface ListView<T, R = void> extends Base {
	kind: "list";
	rows(): readonly T[];
	/** The selection and marks follow this through updates. */
	id(row: T): string;
	cells(row: T): Cell[];
	/** Headings for the cells. */
	columns?: string[];
	/** The widest that each column gets, which spares a long list the measuring of every row. */
	widths?(): number[];
	/** Shown above the rows. */
	header?(): Prose;
	/** One line above the rows, of which `active` stands out. */
	tabs?(): { labels: string[]; active: number };
	/** Shown below the rows, in `previewLines` lines (default 3) that scroll. */
	preview?(row: T): Prose;
	previewLines?: number;
	/** Shown above the key footer. */
	status?(query: string): Prose;
	/** Shown in place of no rows. */
	empty?: string;
	/** Gives the list a search field. */
	filter?(rows: readonly T[], query: string): readonly T[];
	/** The id of the row to start on. */
	selected?: string;
	/** The id of the row that a panel keeps in sight while it does not have the cursor. */
	follow?(): string | undefined;
	/** Lets Space mark rows. */
	multiple?: boolean;
	/** The most rows to show at once. Default: as many as fit. */
	maxRows?: number;
	/** The first is what choosing a row does in Pi's plain dialogs. */
	actions: Action<ListControl<T, R>>[];
}

/** A document to read. While the reader is at its end, it follows what is added. */
export interface TextView<R = void> extends Base {
	kind: "text";
	text(): string;
	filetype?: string;
	/** Starts at the end. */
	tail?: boolean;
	actions?: Action<Control<R>>[];
}

export interface Option {
	value: string;
	label: string;
	detail?: Paragraph[];
}

/** The chosen options' values, and what was typed. */
export interface Answer {
	values: string[];
	text: string;
}

/** One page of a form: options to choose from or, without them, text to type. */
export interface Field {
	/** Its short name among the tabs. */
	label: string;
	prose: Paragraph[];
	options?: Option[];
	multiple?: boolean;
	/** Offers to type something beside the options. */
	other?: boolean;
	required?: boolean;
	initial?: Partial<Answer>;
	placeholder?: string;
	multiline?: boolean;
	secret?: boolean;
	/** Why this text will not do, if so. */
	validate?(text: string): string | undefined;
}

/** Its result is one answer for each field. */
export interface FormView extends Base {
	kind: "form";
	fields: Field[];
}

export interface ShowOptions {
	signal?: AbortSignal;
}

/** A list that stays in sight and takes no focus. */
export interface Panel {
	/** Gives it the cursor, which Esc gives back. */
	enter(): void;
	close(): void;
	/** Settles when it was closed, by the user too. */
	closed: Promise<unknown>;
}

/** Shows views, one overlay at a time. A result of undefined means cancelled, aborted or the editor gone. */
export interface Views {
	show<T, R>(view: ListView<T, R> | TextView<R>, options?: ShowOptions): Promise<R | undefined>;
	form(view: FormView, options?: ShowOptions): Promise<Answer[] | undefined>;
	panel<T>(view: ListView<T>): Panel;
	/** Offers a plain choice to the user's own picker. Resolves to the index, or "absent" if there is none to use. */
	pick?(title: string, labels: string[], options: ShowOptions): Promise<number | undefined | "absent">;
}
