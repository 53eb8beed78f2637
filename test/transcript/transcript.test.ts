import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Prose } from "../../node/transcript/messages.ts";
import { lineByLine } from "../../node/transcript/sections.ts";
import { Transcript } from "../../node/transcript/transcript.ts";

/** A block whose every line is painted with a group named after its text. */
function block(lines, fold) {
	return { lines, draw: () => ({ section: lineByLine([...lines], (line) => [[0, 1, line]]), fold }) };
}

/** A stand-in for Lua: rows of text with the spans that they have been given. */
function apply(rows, { reset, edits, paints }) {
	if (reset) rows.length = 0;
	for (const { from, to, lines } of edits) {
		expect(to).toBeLessThanOrEqual(rows.length);
		rows.splice(from, to - from, ...lines.map((text) => ({ text })));
	}
	for (const { row, spans } of paints) {
		expect(rows[row].spans).toBeUndefined();
		rows[row].spans = spans;
	}
}

test("after any steps the buffer holds every block once, in order, with each line's own highlights", async () => {
	const size = fc.oneof(fc.nat(4), fc.nat(400));
	const step = fc.tuple(fc.constantFrom("add", "touch", "grow", "frame", "frame", "redraw"), fc.nat(), size);
	const property = fc.property(
		fc.array(size, { maxLength: 30 }),
		fc.array(step, { maxLength: 40 }),
		(history, steps) => {
			let serial = 0;
			const lines = (count) => Array.from({ length: count }, () => `line${serial++}`);
			const footer = block(["footer"]);
			const blocks = history.map((count, index) => block(lines(count), index % 3 ? undefined : "open"));
			const transcript = new Transcript(footer, () => {});
			transcript.replace([...blocks]);
			const rows = [];
			for (const [kind, pick, count] of steps) {
				const chosen = [...blocks, footer][pick % (blocks.length + 1)];
				if (kind === "add") transcript.add(blocks[blocks.push(block(lines(count))) - 1]);
				else if (kind === "touch") {
					chosen.lines.splice(0, Infinity, ...lines(count));
					transcript.touch(chosen);
				} else if (kind === "grow") {
					chosen.lines.push(...lines(count));
					transcript.grew(chosen);
				} else if (kind === "redraw") transcript.redraw();
				else apply(rows, transcript.take([[pick % 500, (pick % 500) + 40]], 40));
			}
			do apply(rows, transcript.take([], 40));
			while (transcript.behind);
			apply(rows, transcript.take([[0, rows.length]], 0));
			const filled = rows.filter((row) => row.text);
			expect(filled.map((row) => row.text).join()).toBe([...blocks, footer].flatMap((each) => each.lines).join());
			expect(filled.filter((row) => row.spans?.[0][2] !== row.text)).toEqual([]);
		},
	);
	await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("a frame carries only what changed, however long the chat and the answer", () => {
	const transcript = new Transcript(block([]), () => {});
	transcript.replace(Array.from({ length: 5000 }, () => block(["a", "b", "c"])));
	expect(transcript.take([], 40).edits[0].lines.length).toBeLessThan(200);
	while (transcript.behind) expect(transcript.take([], 40).edits[0].lines.length).toBeLessThan(2100);
	const answer = new Prose(false);
	transcript.add(answer);
	answer.append(`\`\`\`js\n${"let x = 1;\n".repeat(5000)}let`);
	expect(transcript.take([], 40).paints.length).toBeLessThanOrEqual(40);
	answer.append(" y");
	transcript.grew(answer);
	const { edits, paints } = transcript.take([], 40);
	expect(edits).toEqual([{ from: 25_001, to: 25_002, lines: ["let y"] }]);
	expect(paints).toEqual([{ row: 25_001, spans: [[0, 3, "PinionKeyword"]] }]);
});
