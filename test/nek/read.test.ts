import * as fc from "fast-check";
import { expect, test } from "vitest";
import { clipAround, firstBytes } from "../../node/nek/output.ts";
import { parseRanges } from "../../node/nek/ranges.ts";
import { nekProject } from "../support/nek.ts";

const PARSER = "class Parser {\n  parse() {\n    return 1;\n  }\n}\nfunction parse() {}\nfunction only() {}\n";

test("read numbers lines however the file was saved, and merges ranges", () => {
	const { nek } = nekProject({ "-a.txt": "\ufeffa\r\nb\r\nc\r\nd\r\ne", empty: "", mac: "a\rb\r" });
	expect(nek("read", "--", "-a.txt").lines).toEqual(["1\ta", "2\tb", "3\tc", "4\td", "5\te"]);
	expect(nek("read", "./-a.txt", "--lines", "5-9,1-2,2-3").stdout).toBe(
		"1\ta\n2\tb\n3\tc\n…\n5\te\n[The file ends at line 5.]\n",
	);
	expect(nek("read", "mac").lines).toEqual(["1\ta", "2\tb"]);
	expect(nek("read", "empty").stdout).toBe("[The file is empty.]\n");
});

test("a long file gives its beginning and a map of at most 48 symbols on two levels", () => {
	const classes = Array.from(
		{ length: 40 },
		(_, n) => `class C${n}:\n  def m(self):\n    def inner(): pass\n${"\n".repeat(9)}`,
	);
	const { nek } = nekProject({ "long.py": classes.join(""), "big.js": `function f() {}\n${"// é\n".repeat(400_000)}` });
	const { lines } = nek("read", "long.py");
	expect(lines.slice(400, 404)).toEqual([
		"[Truncated: lines 1-400 of 480. Continue with --lines 401-480]",
		"[Symbols: 48 of 80. --symbol finds the others too.]",
		"1-3 class C0",
		"2-3 C0 > method m",
	]);
	expect(lines.slice(402)).toHaveLength(48);
	expect(lines.at(-1)).toBe("469-471 class C39");
	expect(nek("read", "big.js", "--limit", "1").lines).toHaveLength(2);
	expect(nek("read", "big.js", "--symbol", "f").stderr).toContain("over 2 MiB");
});

test("output stops at 48 KiB, on a whole character, and says where", () => {
	const { nek } = nekProject({ "wide.js": `function f() {}\n"${"😀".repeat(20_000)}"\nend\n` });
	expect(nek("read", "wide.js").lines.slice(1)).toEqual([
		"[Truncated at 48 KiB, before line 2 of 3. Continue with --lines 2-3]",
		"[Symbols]",
		"1-1 function f",
	]);
	const { stdout } = nek("read", "wide.js", "--lines", "2-3");
	expect(Buffer.byteLength(stdout)).toBeLessThanOrEqual(48 * 1024);
	expect(stdout).toMatch(/😀\n\[Truncated at 48 KiB, within line 2 of 3. Continue with --lines 3-3\]\n$/u);
});

test("--symbol takes labels and names, lists candidates, and searches the workspace", () => {
	const overloads = "class A {\n  A() {}\n  void f() {}\n\n  void f(int n) {}\n}\n";
	const { nek, box } = nekProject({ "src/p.ts": PARSER, "use.ts": "only();\n", "A.java": overloads });
	const method = ["src/p.ts:2-4 Parser > method parse", "2\t  parse() {", "3\t    return 1;", "4\t  }"];
	for (const name of ["Parser > method parse", "Parser/parse", "Parser.parse"])
		expect(nek("read", "src/p.ts", "--symbol", name).lines).toEqual(method);
	expect(nek("read", "--symbol", "only").lines).toEqual(["src/p.ts:7-7 function only", "7\tfunction only() {}"]);
	expect(nek("read", "A.java", "--symbol", "f").lines.slice(1)).toEqual([
		"3\t  void f() {}",
		"…",
		"5\t  void f(int n) {}",
	]);
	expect(nek("read", "--symbol", "A").lines[0]).toBe("A.java:1-6 class A");
	expect(nek("read", "--symbol", "parse")).toMatchObject({
		status: 2,
		stderr: expect.stringMatching(/ambiguous.*\nsrc\/p.ts:2-4 Parser > method parse\nsrc\/p.ts:6-6 function parse\n$/),
	});
	for (let n = 0; n < 200; n++) box.write(`z/${n}.ts`, "only();\n");
	expect(nek("read", "--symbol", "only").lines.at(-1)).toContain("Searched 200 of the 202 files");
});

test("what cannot be read gets one line and a failing status", () => {
	const { nek } = nekProject({ "src/p.ts": PARSER, "a.bin": "a\0b" });
	const refusals = [
		[["gone.ts"], "does not exist"],
		[["src"], "is a folder"],
		[["a.bin"], "is binary"],
		[["src/p.ts", "--lines", "3-1"], "not a range"],
		[["src/p.ts", "--lines", "8"], "has 7 lines"],
		[["src/p.ts", "--lines", "1", "--symbol", "only"], "not both"],
		[["src/p.ts", "--symbol", "absent"], "no declaration"],
	];
	for (const [args, words] of refusals)
		expect(nek("read", ...args)).toMatchObject({
			status: 2,
			stdout: "",
			stderr: expect.stringMatching(`^nek read: .*${words}.*\n$`),
		});
});

test("ranges cover exactly the lines asked for, once each and in order", async () => {
	const range = fc.tuple(fc.integer({ min: 1, max: 60 }), fc.nat(10)).map(([first, more]) => [first, first + more]);
	const linesIn = (ranges) =>
		ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, n) => first + n));
	const property = fc.property(fc.array(range, { minLength: 1 }), (ranges) => {
		const parsed = parseRanges(ranges.map((pair) => pair.join("-")).join(","));
		expect(linesIn(parsed)).toEqual([...new Set(linesIn(ranges))].sort((a, b) => a - b));
	});
	await fc.assert(property, { seed: 1 });
});

test("cutting text never splits a character", async () => {
	const property = fc.property(
		fc.string({ unit: "binary", size: "medium" }),
		fc.nat(60),
		fc.nat(60),
		(text, at, size) => {
			const start = firstBytes(text, size);
			expect(text.startsWith(start) && start.isWellFormed() && Buffer.byteLength(start) <= size).toBe(true);
			expect(clipAround(text, at, size).isWellFormed()).toBe(true);
		},
	);
	await fc.assert(property, { seed: 1 });
});
