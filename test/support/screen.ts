/** The grid that an attached UI would show, kept from Neovim's redraw events. */
export class Screen {
	cells = [];
	attributes = new Map();
	/** The rows as of the last flush. */
	rows = [];
	onFlush = () => {};

	redraw(batches) {
		for (const [name, ...events] of batches) for (const args of events) this[name]?.(...args);
	}

	grid_resize(_grid, width, height) {
		this.cells = Array.from({ length: height }, () => Array(width).fill([" ", 0]));
	}

	grid_clear() {
		for (const row of this.cells) row.fill([" ", 0]);
	}

	grid_line(_grid, row, col, cells) {
		let attribute = 0;
		for (const [text, id = attribute, repeat = 1] of cells) {
			attribute = id;
			this.cells[row].fill([text, id], col, col + repeat);
			col += repeat;
		}
	}

	grid_scroll(_grid, top, bottom, left, right, by) {
		const before = this.cells.map((row) => row.slice(left, right));
		for (let row = Math.max(top, top - by); row < Math.min(bottom, bottom - by); row++) {
			this.cells[row].splice(left, right - left, ...before[row + by]);
		}
	}

	hl_attr_define(id, rgb) {
		this.attributes.set(id, rgb);
	}

	flush() {
		this.rows = this.cells.map((row) => row.map(([text]) => text).join(""));
		this.onFlush();
	}

	get text() {
		return this.rows.map((row) => row.trimEnd()).join("\n");
	}

	/** The colours and styles where `text` first appears. It must follow only one-cell characters in its row. */
	styleOf(text) {
		const row = this.rows.findIndex((line) => line.includes(text));
		return row < 0 ? undefined : (this.attributes.get(this.cells[row][this.rows[row].indexOf(text)][1]) ?? {});
	}
}
