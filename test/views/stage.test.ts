import { expect, test } from "vitest";
import { textOf } from "../../node/views/lines.ts";
import { Stage } from "../../node/views/stage.ts";

test("a long header is wrapped again only when it or the width has changed", () => {
	const stage = new Stage(() => ({ redraw() {}, close() {} }));
	let word = "before";
	const header = () => Array(1000).fill({ text: `${word} `.repeat(8).trim() });
	stage.show({
		kind: "list",
		title: "Allow?",
		header,
		rows: () => ["yes"],
		id: String,
		cells: (row) => [row],
		actions: [],
	});
	const top = (width) => stage.frame({ width, height: 20 }).lines[0];
	expect(top(80)).toBe(top(80));
	expect(textOf(top(20))).toBe("before before before");
	word = "after";
	expect(textOf(top(20))).toBe("after after after");
});
