import { visibleWidth } from "@earendil-works/pi-tui";
import type { Binding, Body, Line, Presenter, Room } from "./frame.ts";
import { actionBindings, closeBinding, stepBindings } from "./keys.ts";
import { blank, clamp, clip, oneLine, pad, tabLine, wrap } from "./lines.ts";
import { Pane } from "./pane.ts";
import type { Cell, ListControl, ListView, Span } from "./types.ts";

export const SPINNER_MS = 120;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const GAP = 2;
/** The rows that a long header leaves room for. */
const LEAST_ROWS = 5;

export function spanOf(cell: Cell): Span {
	if (typeof cell === "string") return { text: oneLine(cell) };
	const spinner = cell.spinner ? SPINNER[Math.floor(Date.now() / SPINNER_MS) % SPINNER.length] : "";
	return { text: [spinner, oneLine(cell.text)].filter(Boolean).join(" "), style: cell.style };
}

/** Narrows the widest columns until all fit. The last has what is left. */
function narrowed(widths: number[], room: number): number[] {
	let left = room - GAP * (widths.length - 1);
	let cap = left;
	for (const [index, width] of widths.toSorted((a, b) => a - b).entries()) {
		cap = Math.floor(left / (widths.length - index));
		if (width > cap) break;
		left -= width;
	}
	const leading = widths.slice(0, -1).map((width) => clamp(width, 0, cap));
	return [...leading, leading.reduce((rest, width) => rest - width - GAP, room)];
}

function rowLine(mark: string, cells: Cell[], widths: number[]): Line {
	const spans = cells.map(spanOf).map(({ text, style }, column) => {
		const width = widths[column] ?? 0;
		return { text: column === cells.length - 1 ? clip(text, width) : pad(clip(text, width), width + GAP), style };
	});
	return [{ text: mark, style: "accent" }, ...spans];
}

/** A list's search, selection and scrolling. It lays out only the rows in sight. */
export class ListPresenter<T, R> implements Presenter {
	readonly typing: boolean;
	readonly #view: ListView<T, R>;
	readonly #close: (result?: R) => void;
	readonly #header = new Pane();
	readonly #preview = new Pane();
	readonly #marked = new Set<string>();
	#rows: readonly T[] = [];
	#shown: readonly T[] = [];
	#widths: number[] = [];
	#query = "";
	#selectedId: string | undefined;
	#index = 0;
	#top = 0;
	#page = 1;

	constructor(view: ListView<T, R>, close: (result?: R) => void) {
		this.#view = view;
		this.#close = close;
		this.#selectedId = view.selected;
		this.typing = view.filter !== undefined;
	}

	refresh(): void {
		this.#rows = this.#view.rows();
		this.#widths = this.#view.widths?.() ?? this.#measure();
		this.#search();
		const index = this.#shown.findIndex((row) => this.#view.id(row) === this.#selectedId);
		this.#moveTo(index < 0 ? this.#index : index);
	}

	typed(_input: string, text: string): void {
		if (text === this.#query) return;
		this.#query = text;
		this.#search();
		this.#moveTo(0);
	}

	bindings(): Binding[] {
		const view = this.#view;
		const count = Math.max(1, this.#shown.length);
		const mark: Binding = { name: "mark", keys: ["<Space>", "<Tab>"], label: "mark", run: () => this.#mark() };
		const page = (sign: number) => () => this.#moveTo(this.#index + sign * this.#page);
		return [
			...stepBindings((by) => this.#moveTo((this.#index + by + count) % count), "move"),
			...actionBindings(view.actions, this.#control()),
			...(view.multiple ? [this.typing ? { ...mark, keys: ["<Tab>"] } : mark] : []),
			...(this.#header.hidden > 0 ? this.#header.bindings() : []),
			{ name: "page_down", keys: ["<PageDown>", "<C-d>"], run: page(1) },
			{ name: "page_up", keys: this.typing ? ["<PageUp>"] : ["<PageUp>", "<C-u>"], run: page(-1) },
			...(this.#header.hidden > 0 ? [] : this.#preview.bindings()),
			{ name: "first", keys: this.typing ? ["<C-Home>"] : ["gg", "<Home>"], run: () => this.#moveTo(0) },
			{ name: "last", keys: this.typing ? ["<C-End>"] : ["G", "<End>"], run: () => this.#moveTo(count) },
			closeBinding(() => this.#close(), view.question ? "cancel" : "close"),
		];
	}

	layout(room: Room): Body {
		const view = this.#view;
		const { width } = room;
		const followed = room.passive ? view.follow?.() : undefined;
		if (followed !== undefined) this.#moveTo(this.#shown.findIndex((row) => view.id(row) === followed));
		const widths = narrowed(this.#widths, width - this.#markOf(undefined, room).length);
		const tabs = view.tabs?.();
		const headings = view.columns?.map((text): Cell => ({ text, style: "heading" }));
		const above: Line[] = [
			...(tabs ? [tabLine(tabs.labels, tabs.active, width)] : []),
			...blank(this.typing ? 1 : 0),
			...(headings ? [rowLine(this.#markOf(undefined, room), headings, widths)] : []),
		];
		const below = [...this.#previewLines(room), ...wrap(view.status?.(this.#query) ?? [], width)];
		// A list that is searched or has tabs keeps its height while its rows change.
		const most = view.maxRows ?? room.height;
		const wanted = tabs || view.fullScreen ? most : clamp(this.#rows.length, 1, most);
		const counted = this.#rows.length > wanted ? 1 : 0;
		const free = room.height - above.length - below.length;
		const prose = this.#header.wrap(view.header?.() ?? [], width);
		const header = this.#header.cut(prose, Math.max(2, free - Math.min(wanted, LEAST_ROWS) - 2));
		const lines: Line[] = [...header, ...blank(header.length > 0 ? 1 : 0)];
		const searchRow = lines.length + (tabs ? 1 : 0);
		const left = free - lines.length;
		this.#page = Math.max(1, wanted + counted <= left ? wanted : left - 1);
		const lowest = Math.min(this.#index, Math.max(0, this.#shown.length - this.#page));
		this.#top = clamp(this.#top, Math.max(0, this.#index + 1 - this.#page), lowest);
		const rows = this.#shown.slice(this.#top, this.#top + this.#page);
		const cells = rows.map((row) => view.cells(row));
		lines.push(...above);
		const selected = rows.length > 0 && !room.passive ? lines.length + this.#index - this.#top : undefined;
		lines.push(...rows.map((row, at) => rowLine(this.#markOf(row, room), cells[at] ?? [], widths)));
		const empty = this.#rows.length > 0 ? "No match" : (view.empty ?? "Nothing here");
		if (rows.length === 0) lines.push([{ text: clip(`  ${empty}`, width), style: "muted" }]);
		lines.push(...blank(this.#page - Math.max(1, rows.length)));
		const range = rows.length > 0 ? `  ${this.#top + 1}-${this.#top + rows.length} of ${this.#shown.length}` : "";
		if (this.#rows.length > this.#page) lines.push([{ text: range, style: "muted" }]);
		const search = { id: "search", value: this.#query, placeholder: "Type to search", row: searchRow, height: 1 };
		return {
			lines: [...lines, ...below],
			selected,
			input: this.typing ? { ...search, kind: "search" } : undefined,
			animated: cells.flat().some((cell) => typeof cell !== "string" && cell.spinner),
		};
	}

	#measure(): number[] {
		const widths = this.#view.columns?.map(visibleWidth) ?? [];
		for (const row of this.#rows) {
			this.#view.cells(row).forEach((cell, column) => {
				widths[column] = Math.max(widths[column] ?? 0, visibleWidth(spanOf(cell).text));
			});
		}
		return widths;
	}

	#previewLines(room: Room): Line[] {
		if (!this.#view.preview || room.passive) return [];
		const row = this.#shown[this.#index];
		const height = clamp(this.#view.previewLines ?? 3, 2, Math.floor(room.height / 3));
		const prose = this.#preview.wrap(row === undefined ? [] : this.#view.preview(row), room.width);
		const lines = this.#preview.cut(prose, height);
		return [[{ text: "─".repeat(room.width), style: "muted" }], ...lines, ...blank(height - lines.length)];
	}

	#markOf(row: T | undefined, room: Room): string {
		if (room.passive) return "";
		const id = row === undefined ? undefined : this.#view.id(row);
		const pointer = id !== undefined && id === this.#selectedId ? "❯ " : "  ";
		if (!this.#view.multiple) return pointer;
		return pointer + (id !== undefined && this.#marked.has(id) ? "● " : "  ");
	}

	#control(): ListControl<T, R> {
		const row = this.#shown[this.#index];
		const marked = this.#marked.size > 0 ? this.#rows.filter((each) => this.#marked.has(this.#view.id(each))) : [];
		return {
			row,
			shown: this.#shown,
			targets: marked.length > 0 || row === undefined ? marked : [row],
			query: this.#query,
			close: this.#close,
			select: (id) => {
				this.#selectedId = id;
			},
		};
	}

	#search(): void {
		this.#shown = this.#query.trim() && this.#view.filter ? this.#view.filter(this.#rows, this.#query) : this.#rows;
	}

	#moveTo(index: number): void {
		this.#index = clamp(index, 0, this.#shown.length - 1);
		const row = this.#shown[this.#index];
		const id = row === undefined ? undefined : this.#view.id(row);
		if (id !== this.#selectedId) this.#preview.top = 0;
		this.#selectedId = id;
	}

	#mark(): void {
		if (this.#selectedId !== undefined && !this.#marked.delete(this.#selectedId)) this.#marked.add(this.#selectedId);
	}
}
