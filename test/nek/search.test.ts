import { expect, test } from "vitest";
import { nekProject } from "../support/nek.ts";

const PARSER = "export class Parser {\n  parse(items) {\n    return items[0];\n  }\n}\n// parse --frozen\n";

test("grep labels hits, marks context, and takes options anywhere before --", () => {
	const { nek } = nekProject({
		"src/parser.ts": PARSER,
		"-odd.md": "a -- b\n",
		"dos.py": "\ufeffdef f():\r\n  end\r\n",
	});
	expect(nek("grep", "items[0]", "src", "-F", "--context", "1").lines).toEqual([
		"src/parser.ts:2-   parse(items) {",
		"src/parser.ts:3: [Parser > method parse]     return items[0];",
		"src/parser.ts:4-   }",
	]);
	expect(nek("grep", "-ie", "--FROZEN").lines).toEqual(["src/parser.ts:6: // parse --frozen"]);
	expect(nek("grep", "-e", "--", "--files", "--", "-odd.md").lines).toEqual(["-odd.md"]);
	expect(nek("grep", "--", "--frozen", "src", "src").lines).toHaveLength(2);
	expect(nek("grep", "^def|end$").lines).toEqual(["dos.py:1: [function f] def f():", "dos.py:2: [function f]   end"]);
	expect(nek("grep", "absent")).toMatchObject({ status: 0, stdout: "[No matches.]\n" });
	expect(nek("grep", "parse\\|end").stdout).toContain("write alternatives as 'a|b'");
});

test("globs apply in order and never bring back ignored files, with or without git", () => {
	const paths = ["a.ts", "a.test.ts", "keep.test.ts", "b.js", ".hidden/c.ts", "src/deep/d.ts", "x.gen.ts", "out/e.ts"];
	const { nek, box } = nekProject(Object.fromEntries(paths.map((path) => [path, "word\n"])));
	box.write(".gitignore", "out\r\n*.gen.ts\r\n");
	const matching = (...globs) => nek("grep", "word", "--files", ...globs.flatMap((glob) => ["-g", glob])).lines;
	expect(matching("*.ts", "!*.test.ts", "keep.*")).toEqual([".hidden/c.ts", "a.ts", "keep.test.ts", "src/deep/d.ts"]);
	expect(matching("*.ts", "!src", "!{a,keep}.*")).toEqual([".hidden/c.ts"]);
	expect(matching("!*.ts")).toEqual(["b.js"]);
	expect(nek("grep", "word", "-g", "src/**").lines).toEqual(["src/deep/d.ts:1: word"]);
	expect(nek("grep", "word", "x.gen.ts", "-g", "src/*.js", "--files").lines).toEqual(["x.gen.ts"]);
	box.git("init");
	expect(nek("find", "*").lines).toEqual([".gitignore", ...paths.slice(0, 6)].sort());
	expect(nek("find", "deep/*.ts", "src").lines).toEqual(["src/deep/d.ts"]);
	expect(nek("find", "*.rs")).toMatchObject({ status: 0, stdout: "", stderr: "No matching files.\n" });
});

test("a missing root keeps the hits of the others, and says that the result is incomplete", () => {
	const { nek } = nekProject({ "a.txt": "word\n", "bin.dat": "word\0\n", "two\nlines": "word\n" });
	expect(nek("grep", "word", "gone", "a.txt", "bin.dat", "two\nlines")).toMatchObject({
		status: 2,
		lines: ["a.txt:1: word", "bin.dat: binary file matches", '"two\\nlines":1: word'],
		stderr: "nek grep: incomplete result: gone: No such file or directory. Check the paths.\n",
	});
});

test("every limit is kept and announced", () => {
	const { nek, box } = nekProject({ "wide.txt": `${"😀".repeat(999)}needle${"😀".repeat(999)}\n` });
	for (let n = 100; n < 220; n++)
		box.write(`many/${n}${"é".repeat(100)}.js`, `function f() { hit("${"é".repeat(200)}") }\n`);
	box.write("huge/a.txt", `${"row ".repeat(20)}\n`.repeat(100_000));

	expect(nek("grep", "needle").stdout).toMatch(/^wide.txt:1: …(😀)+needle(😀)+…\n$/u);
	const labelled = nek("grep", "hit", "--limit", "30").lines;
	expect(labelled.filter((line) => line.includes("[function f]"))).toHaveLength(24);
	expect(labelled.slice(30)).toEqual(["[Truncated at 30 hits. Raise --limit or narrow the search.]"]);
	expect(nek("grep", "row", "huge").lines).toHaveLength(101);
	expect(nek("grep", "row", "huge", "--limit", "1", "-C", "2").lines).toHaveLength(2);
	expect(nek("find", "*.js", "--limit", "2").lines[2]).toMatch("Truncated: 2 of 120 files");

	const sizeOf = ({ stdout }) => Math.ceil(Buffer.byteLength(stdout) / 1024);
	const [found, flood] = [nek("find", "*.js"), nek("grep", "row", "huge", "--limit", "100000")];
	expect([sizeOf(found), sizeOf(flood)]).toEqual([16, 50]);
	expect(found.lines.at(-1)).toMatch("16 KiB");
	expect(flood.lines.slice(-2).join()).toMatch(/Truncated at 50 KiB.*stopped at 8 MiB/);
});

test("bad input gets one line and a failing status", () => {
	const { nek } = nekProject({ "a.txt": "a\n" });
	const refusals = [
		[["frob"], 'unknown command "frob"'],
		[["grep"], "give a pattern"],
		[["grep", "a("], "bad regex: unclosed group"],
		[["grep", "a\\nb"], "bad regex"],
		[["grep", "a", "--frozen"], "unknown option --frozen"],
		[["grep", "-e", "a", "-e", "b"], "'a|b'"],
		[["grep", "a", "--context", "21"], "from 0 to 20"],
		[["grep", "a", "--limit"], "needs a value"],
		[["grep", "a", ...Array(65).fill("a.txt")], "more than 64"],
		[["grep", "a", ...Array(17).fill("-g*")], "more than 16"],
		[["find", "[a"], "Correct the glob"],
		[["find", "*", "--limit", "0"], "from 1 to"],
	];
	for (const [args, words] of refusals) {
		const result = nek(...args);
		expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(/^nek.*\n$/) });
		expect(result.stderr).toContain(words);
	}
	expect(nek("--help").stdout).toMatch(/grep.*\n.*find.*\n.*read/);
	expect(nek("grep", "--help").stdout).toContain("--ignore-case");
});
