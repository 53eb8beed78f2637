import type { Frame } from "../editor/protocol/chat.ts";
import type { Block, Drawing, Place } from "./block.ts";
import { joined, plain, type Span, WHOLE_ROW } from "./sections.ts";

/** A block with what the buffer holds of it. */
interface Slot {
	readonly block: Block;
	/** Rows before it, counted from an origin that stays put when earlier blocks arrive. */
	start: number;
	/** 1 if its first line is a blank one, before the block's own. */
	gap: number;
	drawing: Drawing;
	painted: boolean[];
	folded: boolean;
}

export type Rows = [from: number, to: number];
export type Changes = Pick<Frame, "reset" | "edits" | "paints" | "folds">;

/** The first frame carries about a screenful, and each later one as much as Neovim takes in about 2 ms. */
const FIRST_ROWS = 150;
const ROWS_PER_FRAME = 2000;
/** Rows are painted and folded this far around what is in view, so that scrolling finds them ready. */
const MARGIN = 60;
const NOTHING: Drawing = { section: joined([]) };
const BLANK = plain("");

const size = (slot: Slot): number => slot.drawing.section.lines.length;

/** Neovim counts columns in bytes. */
function inBytes(line: string, spans: Span[]): Span[] {
	if (Buffer.byteLength(line) === line.length) return spans;
	const bytes = (column: number) => (column === WHOLE_ROW ? column : Buffer.byteLength(line.slice(0, column)));
	return spans.map(([start, end, group]) => [bytes(start), bytes(end), group]);
}

/**
 * A list of blocks, and the steps that bring a buffer up to date with it. A long list is sent from its end backwards,
 * and only rows near the view get highlights and folds, so no frame costs in proportion to the whole.
 */
export class Transcript {
	#slots: Slot[] = [];
	#indexes = new Map<Block, number>();
	/** The buffer holds the slots from this one on. */
	#first = 0;
	#reset = true;
	/** Blocks to draw again, and whether only lines at their end can differ. */
	readonly #changed = new Map<Block, boolean>();
	readonly #footer: Block;
	readonly #onChange: () => void;

	/** `footer` always comes last. `onChange` is called whenever there is something new to send. */
	constructor(footer: Block, onChange: () => void) {
		this.#footer = footer;
		this.#onChange = onChange;
		this.#place([footer]);
	}

	/** Whether another frame is due even if nothing changes. */
	get behind(): boolean {
		return this.#first > 0;
	}

	/** The footer's first row, as of the last frame. */
	get footerRow(): number {
		return this.#rowOf(this.#slots.at(-1) as Slot);
	}

	replace(blocks: readonly Block[]): void {
		this.#place([...blocks, this.#footer]);
		this.#onChange();
	}

	/** Starts again from an empty buffer. */
	redraw(): void {
		this.replace(this.#slots.slice(0, -1).map((slot) => slot.block));
	}

	/** Forgets which folds were made, since a new window has none. */
	refold(): void {
		for (const slot of this.#slots) slot.folded = false;
	}

	add(block: Block): void {
		const index = this.#slots.length - 1;
		this.#slots.splice(index, 0, this.#slot(block, this.#slots[index]?.start));
		if (this.#first > index) this.#first++;
		this.#indexes.set(block, index).set(this.#footer, index + 1);
		this.touch(block);
	}

	touch(block: Block): void {
		this.#changed.set(block, false);
		this.#onChange();
	}

	/** Like `touch`, for a block that has only gained text. */
	grew(block: Block): void {
		if (this.#changed.has(block)) return;
		this.#changed.set(block, true);
		this.#onChange();
	}

	/** The rows from the start of one block to the end of another, as of the last frame. */
	rowsOf(first: Block, last: Block): Rows | undefined {
		const [from, to] = [first, last].map((block) => this.#slots[this.#indexes.get(block) ?? -1]);
		return from && to && [this.#rowOf(from) + from.gap, this.#rowOf(to) + size(to)];
	}

	at(row: number): { block: Block; place?: Place } | undefined {
		const slot = this.#slots[this.#indexAt(row)];
		return slot && { block: slot.block, place: slot.drawing.placeAt?.(row - this.#rowOf(slot) - slot.gap) };
	}

	/** What has changed since the last call, with highlights for `views` and for the last `tail` rows. */
	take(views: readonly Rows[], tail: number): Changes {
		const changes: Changes = { reset: this.#reset, edits: [], paints: [], folds: [] };
		const indexes = [...this.#changed.keys()].flatMap((block) => this.#indexes.get(block) ?? []);
		for (const index of indexes.sort((a, b) => a - b)) if (index >= this.#first) this.#update(index, changes);
		this.#changed.clear();
		const added = this.#prepend(this.#reset ? FIRST_ROWS : ROWS_PER_FRAME, changes);
		// A view that follows a stream is already out of date. It is painted at the next pause.
		const moving = this.#reset || (tail > 0 && changes.edits.length > 0);
		if (!moving) for (const [from, to] of views) this.#paint(from + added, to + added, changes);
		this.#paintTail(tail, changes);
		this.#reset = false;
		return changes;
	}

	#slot(block: Block, start = 0): Slot {
		return { block, start, gap: 0, drawing: NOTHING, painted: [], folded: false };
	}

	#place(blocks: readonly Block[]): void {
		this.#slots = blocks.map((block) => this.#slot(block));
		this.#indexes = new Map(blocks.map((block, index) => [block, index]));
		this.#first = blocks.length;
		this.#reset = true;
	}

	#rowOf(slot: Slot): number {
		return slot.start - (this.#slots[this.#first]?.start ?? 0);
	}

	#indexAt(row: number): number {
		let [low, high] = [this.#first, this.#slots.length - 1];
		while (low < high) {
			const middle = (low + high + 1) >> 1;
			if (this.#rowOf(this.#slots[middle] as Slot) <= row) low = middle;
			else high = middle - 1;
		}
		return low;
	}

	#draw(index: number): Slot {
		const slot = this.#slots[index] as Slot;
		const drawing = slot.block.draw();
		const tight = index === 0 || (slot.block.compact && this.#slots[index - 1]?.block.compact);
		slot.gap = tight || drawing.section.lines.length === 0 ? 0 : 1;
		slot.drawing = slot.gap ? { ...drawing, section: joined([BLANK, drawing.section]) } : drawing;
		return slot;
	}

	#update(index: number, changes: Changes): void {
		const before = (this.#slots[index] as Slot).drawing.section.lines;
		const slot = this.#draw(index);
		const after = slot.drawing.section.lines;
		let same = 0;
		if (this.#changed.get(slot.block)) while (same < before.length && before[same] === after[same]) same++;
		const from = this.#rowOf(slot) + same;
		let to = from + before.length - same;
		if (slot.folded) {
			// Replacing lines keeps their fold, and only deleting them ends it.
			changes.edits.push({ from, to, lines: [] });
			to = from;
		}
		if (from < to || same < after.length) changes.edits.push({ from, to, lines: after.slice(same) });
		slot.painted.length = Math.min(slot.painted.length, same);
		slot.folded = false;
		for (const later of this.#slots.slice(index + 1)) later.start += after.length - before.length;
	}

	/** Sends earlier blocks until `budget` rows are used, and returns how many rows that made. */
	#prepend(budget: number, changes: Changes): number {
		const pieces: (readonly string[])[] = [];
		let rows = 0;
		while (this.#first > 0 && rows < budget) {
			const next = this.#slots[this.#first]?.start ?? 0;
			const slot = this.#draw(--this.#first);
			slot.start = next - size(slot);
			rows += size(slot);
			pieces.push(slot.drawing.section.lines);
		}
		if (rows > 0) changes.edits.push({ from: 0, to: 0, lines: pieces.reverse().flat() });
		return rows;
	}

	/** Paints what fills a window `height` rows high at the end of the buffer. */
	#paintTail(height: number, changes: Changes): void {
		let wanted = height;
		for (let index = this.#slots.length - 1; index >= this.#first && wanted > 0; index--) {
			const slot = this.#slots[index] as Slot;
			const closed = slot.drawing.fold === "closed";
			this.#paintSlot(slot, closed ? 0 : size(slot) - wanted, closed ? slot.gap + 1 : size(slot), changes);
			wanted -= closed ? slot.gap + 1 : size(slot);
		}
	}

	#paint(from: number, to: number, changes: Changes): void {
		for (let index = this.#indexAt(from - MARGIN); index < this.#slots.length; index++) {
			const slot = this.#slots[index] as Slot;
			const row = this.#rowOf(slot);
			// A view names only rows that show, so one that ends at a fold's first line finds that fold closed.
			const showing = slot.folded && row + slot.gap + 1 < to && row + size(slot) > from;
			if (row >= to + MARGIN) return;
			if (slot.drawing.fold === "closed" && !showing) this.#paintSlot(slot, 0, slot.gap + 1, changes);
			else this.#paintSlot(slot, from - MARGIN - row, to + MARGIN - row, changes);
		}
	}

	#paintSlot(slot: Slot, wantedFrom: number, wantedTo: number, changes: Changes): void {
		const { section, fold } = slot.drawing;
		const row = this.#rowOf(slot);
		if (fold && !slot.folded && size(slot) > slot.gap + 1) {
			changes.folds.push({ from: row + slot.gap, to: row + size(slot), open: fold === "open" });
			slot.folded = true;
		}
		let [from, to] = [Math.max(wantedFrom, 0), Math.min(wantedTo, size(slot))];
		while (from < to && slot.painted[from]) from++;
		while (from < to && slot.painted[to - 1]) to--;
		if (from >= to) return;
		for (const [offset, spans] of section.spans(from, to).entries()) {
			const index = from + offset;
			if (spans.length > 0 && !slot.painted[index]) {
				changes.paints.push({ row: row + index, spans: inBytes(section.lines[index] ?? "", spans) });
			}
			slot.painted[index] = true;
		}
	}
}
