import { expect, test } from "vitest";
import { labelOf, matchSymbols, symbolAt, symbolsOf } from "../../node/code/symbols.ts";

// Each sample is followed by its declarations, as `first-last label`.
const SAMPLES = {
	"a.ts": [
		"@sealed\nexport class Box<T> {\n  @log\n  open() { const n = 1; }\n  shut = () => {};\n}\nexport const make =\n  () => 1;\nnamespace N { export type Id = string }\ninterface I { run(): void }\nenum E {}",
		"1-6 class Box|3-4 Box > method open|5-5 Box > method shut|7-8 function make|9-9 namespace N|9-9 N > type Id|10-10 interface I|10-10 I > method run|11-11 enum E",
	],
	"a.tsx": ["export default function App() {\n  return <a onClick={() => 1} />;\n}", "1-3 function App"],
	"a.JSX": [
		"const View = () => <b />, size = 2;\nOld.prototype.draw = function () {};\nexport default () => {};",
		"1-1 function View|1-1 const size|2-2 Old > method draw|3-3 function default",
	],
	"a.py": [
		"LIMIT = 1\nclass A:\n  @property\n  async def size(self):\n    def inner(): x = 1",
		"1-1 variable LIMIT|2-5 class A|3-5 A > method size|5-5 A > size > function inner",
	],
	"a.go": [
		"package a\ntype List[T any] struct{}\nfunc (l *List[T]) Push() { var n int }\nconst (\n  A = 1\n  B = 2\n)\ntype R interface { Read() }",
		"2-2 struct List|3-3 List > method Push|5-5 const A|6-6 const B|8-8 interface R|8-8 R > method Read",
	],
	"a.rs": [
		"#[derive(Debug)]\nstruct P<T>(T);\nimpl<T> fmt::Display for P<T> {\n  fn fmt(&self) {}\n}\nmod tests { fn one() {} }",
		"1-2 struct P|3-5 impl P|4-4 P > method fmt|6-6 module tests|6-6 tests > function one",
	],
	"A.java": [
		"class A {\n  int n;\n  A() {}\n  @Override\n  public String toString() {}\n  record P(int x) {}\n}",
		"1-7 class A|2-2 A > field n|3-3 A > constructor A|4-5 A > method toString|6-6 A > record P",
	],
	"A.cs": [
		"namespace App.Core {\n  class A {\n    public int Size { get; set; }\n    public static A operator +(A a, A b) => a;\n    async Task Run<T>() {}\n  }\n}",
		"1-7 namespace App.Core|2-6 App.Core > class A|3-3 App.Core > A > property Size|4-4 App.Core > A > method operator+|5-5 App.Core > A > method Run",
	],
	"a.c": [
		"#define MAX(a) a\ntypedef struct { int x; } point;\nint (*hook)(void);\nstatic char *\nname(struct tag *t) { int n; }",
		"1-1 macro MAX|2-2 type point|3-3 variable hook|4-5 function name",
	],
	"a.h": [
		"namespace ui {\nclass UI_API Box : Base {\n  Q_OBJECT\n  ~Box();\n  operator bool() const { return 1; }\n};\ntemplate <class T>\nT &List<T>::at(int n) UI_NOEXCEPT {}\n}",
		"1-9 namespace ui|2-6 ui > class Box|4-4 ui > Box > method ~Box|5-5 ui > Box > method operator bool|7-8 ui > List > method at",
	],
	deploy: [
		"#!/usr/bin/env bash\nlog::info() {\n  echo\n}\nfunction main { :; }",
		"2-4 function log::info|5-5 function main",
	],
	"a.lua": [
		"local M = {}\nfunction M.setup() local n = 1 end\nfunction M:draw() end\nlocal f = function() end\nM.on['a/b'] = function() end",
		"1-1 variable M|2-2 M > function setup|3-3 M > method draw|4-4 function f|5-5 M > on > function a/b",
	],
};

test.each(Object.entries(SAMPLES))(
	"declarations of %s, each found again by its label",
	async (path, [text, expected]) => {
		for (const source of [text, text.replaceAll("\n", "\r\n")]) {
			const symbols = await symbolsOf(path, `${source}\n`);
			expect(symbols.map((symbol) => `${symbol.start.line}-${symbol.end.line} ${labelOf(symbol)}`)).toEqual(
				expected.split("|"),
			);
			for (const symbol of symbols) expect(matchSymbols(symbols, labelOf(symbol))).toEqual([symbol]);
		}
	},
);

test.each(["a.js", "a.go"])("declarations of %s that share a line are told apart by column", async (path) => {
	const keyword = path === "a.js" ? "function" : "func";
	const line = `${keyword} a() { f("${"é😀".repeat(20)}", first) }; ${keyword} b() { second() }; ${keyword} c() {}`;
	const symbols = await symbolsOf(path, line);
	const nameAt = (word) => symbolAt(symbols, { line: 1, column: line.indexOf(word) })?.name;
	expect([nameAt("first"), nameAt("second")]).toEqual(["a", "b"]);
});

test("a file with no grammar has no symbols", async () => {
	expect(await symbolsOf("notes.md", "# function f() {}")).toBeUndefined();
});
