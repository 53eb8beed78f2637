import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ansi } from "../../node/transcript/ansi.ts";
import { Markdown, markdown } from "../../node/transcript/markdown.ts";
import { MAX_LINE } from "../../node/transcript/sections.ts";
import { ToolCall } from "../../node/transcript/tool-call.ts";

const all = (section) => section.spans(0, section.lines.length);
/** Each highlighted piece of text, with its group. */
const pieces = (section) =>
	all(section).flatMap((spans, row) =>
		spans.map(([from, to, group]) => `${section.lines[row].slice(from, to)}=${group}`),
	);

function expectDrawable(section) {
	expect(all(section)).toHaveLength(section.lines.length);
	for (const [row, spans] of all(section).entries()) {
		const line = section.lines[row];
		expect(["\n", "\0", "\r", "\x1b"].filter((control) => line.includes(control))).toEqual([]);
		for (const [from, to] of spans) expect(from >= 0 && from <= to && to <= line.length).toBe(true);
	}
}

test("Markdown reads the same however it is cut into pieces", async () => {
	const tokens = [
		"```",
		"````",
		"~~~",
		"js",
		"\n",
		"\n",
		"\r\n",
		"**",
		"`",
		"_",
		"# ",
		"- ",
		" ",
		"a<b",
		'"',
		"é😀",
		"\0",
		"/*",
		"|",
		"\n| a | `b` |\n|-|-:|\n",
		"| wide é😀 | 1 |\n",
	];
	const text = fc.array(
		fc.oneof({ arbitrary: fc.constantFrom(...tokens), weight: 60 }, fc.constant("xy".repeat(3000))),
		{ maxLength: 60 },
	);
	const property = fc.property(text, fc.integer({ min: 1, max: 9 }), (parts, size) => {
		const whole = parts.join("");
		const streamed = new Markdown();
		for (let at = 0; at < whole.length; at += size) streamed.append(whole.slice(at, at + size));
		expect(streamed.section().lines).toEqual(markdown(whole).lines);
		expect(all(streamed.section())).toEqual(all(markdown(whole)));
		expectDrawable(streamed.section());
	});
	await fc.assert(property, { seed: 2, numRuns: 300 });
});

test("code is highlighted by its fence's language, and Markdown inside it is not Markdown", () => {
	const found = pieces(
		markdown("1. ```py\n   def f(): # **no**\n   ```\n````\n```\n*no*\n````\nsnake_case_name *yes*"),
	);
	expect(found).toEqual(
		expect.arrayContaining(["def=PinionKeyword", "# **no**=PinionComment", "*yes*=PinionEmphasis"]),
	);
	expect(found.filter((piece) => /Strong|Emphasis/.test(piece))).toHaveLength(1);
	expect(pieces(markdown("```../../package\nlet\n```")).join()).not.toContain("let");
});

test("a table's columns line up as they show, as far as they fit", () => {
	const shown = (...rows) => markdown(rows.join("\n")).lines;
	expect(shown("|Name|n|", "|:-|-:|", "|`a\\|b`|12345|", "|日本語です|1|")).toEqual([
		"| Name       |     n |",
		"| :--------- | ----: |",
		"| `a\\|b`       | 12345 |",
		"| 日本語です |     1 |",
	]);
	const long = "word ".repeat(20).trim();
	expect(shown("| a | b |", "|-|-|", `| name | ${long} |`, "", "after")).toEqual([
		"| a    | b |",
		"| ---- | --- |",
		`| name | ${long} |`,
		"",
		"after",
	]);
	for (const rows of [
		["|a|b|", "|no|rule|"],
		["|a|b|", "|-|-|", "|`x|y`|z|"],
		["|a|b|", "|-|-|", "|x|y\\|"],
		["```", "|a|b|", "|-|-|", "```"],
	]) {
		expect(shown(...rows)).toEqual(rows);
	}
});

test("a very long line continues on the next, whole", () => {
	const text = `a${"😀".repeat(MAX_LINE)}`;
	const { lines } = markdown(text);
	expect(lines.join("")).toBe(text);
	expect(lines.every((line) => line.length <= MAX_LINE && line.isWellFormed())).toBe(true);
});

test("colour codes become groups, and other terminal codes go", () => {
	const section = ansi(
		"\x1b[1;31mone\ntwo\x1b[0m \x1b[38;5;208mthree\x1b[38;2;1;2;3;104mfour\x1b[2K\x1b]8;;file:///x\x07\x1b[0m\r\nold\rnew",
	);
	expect(section.lines).toEqual(["one", "two threefour", "new"]);
	expect(pieces(section)).toEqual([
		"one=PinionAnsi_1__bold",
		"two=PinionAnsi_1__bold",
		"three=PinionAnsi_ff8700__",
		"four=PinionAnsi_010203_12_",
	]);
});

test("any program output can be drawn", async () => {
	const tokens = [
		"\x1b",
		"[",
		"]",
		"31",
		"38;5;",
		"38;2;",
		"999",
		";",
		"m",
		"K",
		"\r",
		"\n",
		"\0",
		"\x07",
		"text",
		"😀",
	];
	const property = fc.property(fc.array(fc.constantFrom(...tokens), { maxLength: 30 }), (parts) =>
		expectDrawable(ansi(parts.join(""))),
	);
	await fc.assert(property, { seed: 3, numRuns: 500 });
});

test("a call whose arguments are a list names its items", () => {
	const args = { chain: [{ agent: "scout", task: "Look" }, null, { agent: "worker", task: "Mend" }] };
	const call = Object.assign(new ToolCall("/", () => undefined), { name: "subagent", args });
	expect(call.draw().section.lines).toEqual(["● subagent scout, worker"]);
});
