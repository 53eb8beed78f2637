// Lines up a Markdown table's columns with spaces, so that it is still that table when yanked.

/** Padding that reaches further than this would wrap in a side window, which reads worse than none. */
const MOST_WIDTH = 60;
/** A table that is streaming is laid out again for each frame. */
const MOST_ROWS = 200;
const ROW = /^\s*\|.{1,1000}\|\s*$/;
const RULE = /^:?-+:?$/;

export const isTableRow = (line: string): boolean => ROW.test(line);

function cellsOf(row: string): string[] {
	const cells = row.split(/(?<!\\)\|/);
	return cells.slice(1, -1).map((cell) => cell.trim());
}

function stretch(rule: string, width: number): string {
	const [left, right] = [rule.startsWith(":") ? ":" : "", rule.endsWith(":") ? ":" : ""];
	return left + "-".repeat(width - left.length - right.length) + right;
}

/** The rows with as many columns lined up as fit, or as they are if they make no table. */
export function alignTable(rows: string[], widthOf: (cell: string) => number): string[] {
	if (rows.length > MOST_ROWS || rows.some((row) => row.trimEnd().endsWith("\\|"))) return rows;
	const table = rows.map(cellsOf);
	const rules = table[1];
	// A row with a cell too many has a bar that is text, as in `a|b`, and must get no spaces around it.
	if (!rules?.every((cell) => RULE.test(cell)) || table.some((cells) => cells.length > rules.length)) return rows;
	const texts = table.toSpliced(1, 1);
	const indent = /^\s*/.exec(rows[0] ?? "")?.[0] ?? "";
	let reach = indent.length + 1;
	const widths = rules.map((_, column) => {
		const width = Math.max(3, ...texts.map((cells) => widthOf(cells[column] ?? "")));
		reach += width + 3;
		return reach <= MOST_WIDTH ? width : 0;
	});
	return table.map((cells) => {
		const padded = cells.map((cell, column) => {
			const width = widths[column] ?? 0;
			if (cells === rules) return stretch(cell, Math.max(width, 3));
			const room = " ".repeat(Math.max(0, width - widthOf(cell)));
			return /^-+:$/.test(rules[column] ?? "") ? room + cell : cell + room;
		});
		return `${indent}| ${padded.join(" | ")} |`;
	});
}
