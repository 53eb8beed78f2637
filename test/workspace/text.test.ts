import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applyHunks, diffLines } from "../../node/workspace/lines.ts";
import { merge } from "../../node/workspace/merge.ts";
import { conform, decode, encode } from "../../node/workspace/text.ts";

const seeded = { seed: 4, numRuns: 300 };
const bytes = (text) => Buffer.from(text, "latin1");
const lines = fc.array(fc.constantFrom("a", "b", "c", "", "end"), { maxLength: 12 });
const textOf = (list) => list.map((line) => `${line}\n`).join("");

test.each([
	["Latin-1", "th\xE9\nqty=1\n", "thé\nqty=2\n", "th\xE9\nqty=2\n"],
	["a BOM and CRLF", "\xEF\xBB\xBFa\r\nb\r\n", "a\nc\n", "\xEF\xBB\xBFa\r\nc\r\n"],
	["CRLF and a BOM given again", "\xEF\xBB\xBFa\r\n", "\uFEFFa\r\nb\r\n", "\xEF\xBB\xBFa\r\nb\r\n"],
	["mixed endings", "a\r\nb\nc\r\n", "a\nB\nC\nD\n", "a\r\nB\nC\r\nD\r\n"],
	["CR alone", "a\rb\r", "a\nc\nd\n", "a\rc\rd\r"],
	["no final newline", "a\r\nb", "a\nb\nc\n", "a\r\nb\r\nc"],
	["a final newline", "a\n", "b", "b\n"],
	["only the final newline changing", "a", "a\n", "a\n"],
	["UTF-16", "\xFF\xFEa\0\r\0\n\0", "é\n", "\xFF\xFE\xE9\0\r\0\n\0"],
	["a NUL", "x\0y\n1\n", "x\0y\n2\n", "x\0y\n2\n"],
])("a rewrite keeps %s", (_name, before, content, after) => {
	const file = decode(bytes(before));
	expect(encode(file, conform(content, file.text))).toEqual(bytes(after));
});

test("text that the file's encoding cannot hold is refused by name", () => {
	expect(() => encode(decode(bytes("\xE9\n")), "é→\n")).toThrow('encoded as latin1, which has no "→"');
	expect(encode(decode(bytes("\xE4\n"), "cp1251"), "да\n")).toEqual(bytes("\xE4\xE0\n"));
});

test("any bytes come back as they were, also around a line that is added", async () => {
	const byte = fc.constantFrom(0, 10, 13, 97, 0xc3, 0xa9, 0xef, 0xbb, 0xbf, 0xe9);
	await fc.assert(
		fc.property(fc.array(byte), (list) => {
			const original = Buffer.from([97, 10, ...list]);
			const file = decode(original);
			expect(encode(file, file.text)).toEqual(original);
			expect(encode(file, `new\n${file.text}`)).toEqual(Buffer.concat([bytes("new\n"), original]));
		}),
		seeded,
	);
});

test("a diff turns one list of lines into the other", async () => {
	await fc.assert(
		fc.property(lines, lines, (a, b) => void expect(applyHunks(a, diffLines(a, b))).toEqual(b)),
		seeded,
	);
});

test("a merge with one side unchanged, or both alike, is the changed side", async () => {
	await fc.assert(
		fc.property(lines.map(textOf), lines.map(textOf), (base, changed) => {
			for (const [ours, theirs] of [
				[base, changed],
				[changed, base],
				[changed, changed],
			]) {
				expect(merge(base, ours, theirs)).toEqual({ text: changed, conflicts: [] });
			}
		}),
		seeded,
	);
});

test("a merge never loses a line of ours", async () => {
	await fc.assert(
		fc.property(lines, lines, fc.nat(), fc.nat(1), (base, theirs, at, removed) => {
			const ours = base.toSpliced(at % (base.length + 1), removed, "typed");
			expect(merge(textOf(base), textOf(ours), textOf(theirs)).text).toContain("typed\n");
		}),
		seeded,
	);
});

test("changes to neighbouring lines merge, and a clash takes only its own line", () => {
	expect(merge("a\nb\n", "A\nb\n", "a\nB")).toEqual({ text: "A\nB", conflicts: [] });
	expect(merge("a\nb\nc\n", "a\nmine\nc\n", "A\nB\nC\n")).toMatchObject({
		text: "A\nmine\nC\n",
		conflicts: [{ start: 1, ours: ["mine"], theirs: ["B"] }],
	});
});
