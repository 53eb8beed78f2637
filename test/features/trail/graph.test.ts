import { chmodSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { changesIn } from "../../../node/features/trail/graph/changes.ts";
import { blastRadius, traceCalls } from "../../../node/features/trail/graph/traces.ts";
import { indexed, SHOP } from "./project.ts";

// In each project `yes…` calls the target, `maybe…` might, and `no…` calls something else of the same name.
const CASES = {
	"TypeScript functions": [
		"lib/a.ts:run",
		{
			"tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } } // comment',
			"lib/a.ts": "export function run() {}\nfunction yesOwn() { run(); }\nfunction noParameter(run: Fn) { run(); }",
			"lib/b.ts": "export function run() {}\nfunction noOwn() { run(); }",
			"lib/index.ts": 'export { run as start } from "./a.js";\nexport * from "./b.ts";',
			"c.ts": `import { run as go } from "./lib/a";
import * as all from "@/a";
import { start, run } from "./lib";
import fs from "node:fs";
function yesAlias() { go(); }
function yesNamespace() { all.run(); }
function yesBarrel() { start(); }
function noBarrel() { run(); }
function noOutside() { fs.run(); }
function noShadow() {
	const go = pick();
	go();
}`,
			"d.cjs": 'const { run } = require("./lib/a");\nfunction yesRequire() { run(); }',
		},
	],
	"TypeScript methods": [
		"Store.save",
		{
			"a.ts": `export class Store {
	save() {}
	yesThis() { this.save(); }
}
export class Other {
	save() {}
	noThis() { this.save(); }
}
export function open(): Store {}`,
			"b.ts": `import { Store, Other, open } from "./a";
class Child extends Store {
	yesInherited() { this.save(); }
}
class User {
	readonly #store: Store;
	yesField() { this.#store.save(); }
}
function yesTyped(store: Store) { store.save(); }
function yesNew() { const made = new Store(); made.save(); }
function yesReturned() { const got = open(); got.save(); }
function noTyped(store: Other) { store.save(); }
function maybeUntyped(thing) { thing.save(); }`,
		},
	],
	"an overriding method": [
		"Child.save",
		{
			"a.ts": `interface Saver {
	save(): void;
}
class Base {
	save() {}
	maybeOverridden() { this.save(); }
}
class Child extends Base implements Saver {
	save() {}
	noSuper() { super.save(); }
}
function maybeImplemented(saver: Saver) { saver.save(); }`,
		},
	],
	"a default export and JSX": [
		"Button",
		{
			"button.tsx": "export default function Button() { return <b />; }",
			"page.tsx": 'import Knob from "./button";\nfunction yesPage() { return <Knob />; }',
			"other.tsx": 'import { Button } from "kit";\nfunction noPage() { return <Button />; }',
		},
	],
	Python: [
		"pkg/json.py:load",
		{
			"pkg/__init__.py": "from .json import load",
			"pkg/json.py": "def load(): pass",
			"pkg/a.py":
				"import json\nfrom . import json as ours\ndef no_library(): json.load()\ndef yes_relative(): ours.load()",
			"b.py":
				"import pkg.json\nfrom pkg import (\n  load,  # passed on\n)\ndef yes_dotted(): pkg.json.load()\ndef yes_from(): load()\ndef no_parameter(load): load()",
		},
	],
	"Python methods": [
		"Base.save",
		{
			"a.py":
				"class Base:\n  def save(self): pass\nclass Other:\n  def save(self): pass\n  def no_self(self): self.save()",
			"b.py":
				"from a import Base\nclass Child(Base):\n  def save(self): pass\n  def yes_super(self): super().save()\n  def no_own(self): self.save()\nclass User:\n  def __init__(self):\n    self.base = Base()\n  def yes_field(self): self.base.save()\ndef maybe(x): x.save()",
		},
	],
	Go: [
		"Store.Save",
		{
			"go.mod": "module example.com/app\n",
			"db/a.go":
				"package db\ntype Store struct{}\ntype Other struct{}\nfunc (s *Store) Save() {}\nfunc (o Other) Save() {}\nfunc New() *Store { return nil }",
			"db/b.go": "package db\nfunc (s *Store) yesReceiver() { s.Save() }\nfunc noOther(s Other) { s.Save() }",
			"main.go":
				'package main\nimport (\n"os"\n"example.com/app/db"\n)\nfunc yesMade() { s := db.New(); s.Save() }\nfunc noOutside(f *os.File) { f.Save() }\nfunc maybe() { all[0].Save() }',
		},
	],
	Rust: [
		"src/db.rs:open",
		{
			"src/lib.rs": "mod db;\nfn yes_child() { db::open(); }",
			"src/db.rs": "pub fn open() {}",
			"src/net/mod.rs":
				"use crate::{db::{self, open as connect}};\nuse std::fs;\nfn open() {}\nfn yes_alias() { connect(); }\nfn yes_module() { db::open(); }\nfn yes_super() { super::db::open(); }\nfn no_own() { open(); }\nfn no_outside() { fs::open(); }",
		},
	],
	"Rust's macros": [
		"Db.open",
		{
			"src/lib.rs": `struct Db;
impl Db {
	fn open() {}
}
fn yes_nested<'a>(x: &'a str) { assert_eq!(vec![Db::open()], '"'); }
fn no_text() { println!("Db::open()" /* Db::open() */); }
fn maybe_method() { dbg!(all[0].open()); }
fn no_field(db: Db) { take(db.open); }
fn yes_value() { all.map(Db::open); }`,
		},
	],
	"functions as values": [
		"a.ts:run",
		{
			"a.ts": "export function run() {}\nfunction yesOwn() { all.map(run); }",
			"b.ts": `import {
	run,
} from "./a";
import * as a from "./a";
function yesProperty() { return { onClick: run }; }
function yesMember() { setTimeout(a.run, 1); }
function yesAlone() {
	on(
		"run",
		run, // last
	);
}
function noText() { say("(run)", \`(run)\`); /* (run) */ }
function noKey() { return { run: 1 }; }
function noParameter(run: Fn) { all.map(run); }
function noLoop() { for (const run of all) use(run); }
function noPattern() { const { run } = all; use(run); }
function noArrow() { all.map(run => use(run)); }
function noUntyped(thing) { use(thing.run); }`,
		},
	],
	"Go's handlers": [
		"serve",
		{
			"a.go": "package a\nfunc serve() {}",
			"b.go":
				'package a\nfunc yesHandler() { mux.Handle("/", serve) }\nfunc noLocal() { _, serve := pick(); use(serve) }\nfunc noParameter(serve Fn) { use(serve) }',
		},
	],
	"callbacks beside quotes that open no string": [
		"run",
		{
			"a.tsx": `function run() {}
function yesRegex() { split(/["\`]/, run); }
function yesLater() { on(a / b, run, c / d); }
function yesText() { return <p>Don't <b onClick={run} /></p>; }
function noString() { log('(run)'); }
function noCaught() { try {} catch (run) { log(run); } }`,
		},
	],
	"Python's bound methods": [
		"Spider.parse",
		{
			"a.py":
				"class Spider:\n  def parse(self): pass\n  def yes_keyword(self): get(callback=self.parse)\n  def no_comment(self): pass  # (self.parse)",
		},
	],
	Java: [
		"a/Store.java:save",
		{
			"src/a/Store.java":
				"package a;\npublic class Store {\nvoid save() {}\nvoid yesOwn() { save(); }\nboolean save;\nvoid noField() { use(save); }\nvoid yesReference() { later(this::save); }\n}",
			"src/b/Store.java": "package b;\npublic class Store {\nvoid save() {}\n}",
			"src/b/Near.java": "package b;\nclass Near {\nvoid noPackage(Store s) { s.save(); }\n}",
			"src/c/Far.java":
				"package c;\nimport a.Store;\nclass Far {\nprivate Store store;\nvoid yesField() { store.save(); }\n}",
		},
	],
	"C#": [
		"A.Store.Save",
		{
			"a.cs": "namespace A {\npublic class Store {\npublic void Save() {}\n}\n}",
			"b.cs": "namespace B {\npublic class Store {\npublic void Save() {}\nvoid noOwn() { Save(); }\n}\n}",
			"c.cs": "using A;\nclass User {\nvoid yesUsing() { var s = new Store(); s.Save(); }\n}",
		},
	],
	C: [
		"a.c:run",
		{
			"include/a.h": "int run(void);",
			"a.c": '#include "a.h"\nint run(void) { return 1; }',
			"b.c": '#include "a.h"\nint yes_header(void) { return run(); }',
			"c.c": "static int run(void) { return 2; }\nint no_static(void) { return run(); }",
			"d.c": "int maybe_undeclared(void) { return run(); }",
		},
	],
	"C++": [
		"a.cpp:Store.save",
		{
			"a.h": "class Store {\nvoid save();\n};\nclass Other {\nvoid save();\n};",
			"a.cpp":
				'#include "a.h"\nvoid Store::save() {}\nvoid Store::yesOwn() { save(); }\nvoid yesPointer(Store* s) { s->save(); }\nvoid noOther(Other& s) { s.save(); }',
		},
	],
	Lua: [
		"lua/app/a.lua:run",
		{
			"lua/app/a.lua": "local M = {}\nfunction M.run() end\nfunction M.yesOwn() M.run() end\nreturn M",
			"lua/app/b.lua":
				'local M = {}\nlocal a = require("app.a")\nfunction M.run() end\nfunction M.noOwn() M.run() end\nfunction M.yesLocal() a.run() end\nfunction M.yesInline() require("app.a").run() end\nreturn M',
		},
	],
	Bash: [
		"lib.sh:run",
		{
			"lib.sh": "run() { :; }",
			"a.sh": 'source "$(dirname "$0")/lib.sh"\nyes_sourced() { run; }',
			"b.sh": "run() { :; }\nno_own() { run; }",
			tool: "#!/bin/sh\nmaybe_unsourced() { run; }",
		},
	],
};

test.each(Object.entries(CASES))("finds the callers in %s, and marks guesses", async (_name, [symbol, files]) => {
	const project = await indexed(files);
	const text = project.text((store) => traceCalls(project.root, store, symbol, "in", 1));
	const found = [...text.matchAll(/^ {2}\S+ (?:\S+\.)?(\S+)(?: \(as a value\))?( \(guess\))?/gm)].map(
		([, name, guess = ""]) => name + guess,
	);
	const wanted = Object.values(files)
		.join("\n")
		.match(/\b(yes|maybe)\w*/g);
	expect(found.sort()).toEqual(wanted.map((name) => (name.startsWith("maybe") ? `${name} (guess)` : name)).sort());
});

test("follows callees to a depth, through recursion and circular imports", async () => {
	const project = await indexed({
		"a.ts": 'import { two, lost } from "./b";\nexport * from "./b";\nexport function one() { two(); lost(); }',
		"b.ts":
			'import { one } from "./a";\nexport * from "./a";\nexport function two() { three(); }\nfunction three() { later(one); }',
	});
	const trace = (depth) => project.text((store) => traceCalls(project.root, store, "one", "out", depth));
	expect(trace(1)).toBe("a.ts:3 function one calls:\n  b.ts:3 two");
	expect(trace(10)).toBe("a.ts:3 function one calls:\n  b.ts:3 two\n    b.ts:4 three\n      a.ts:3 one (as a value)");
	expect(() => project.read((store) => traceCalls(project.root, store, "absent", "in", 1))).toThrow("trail_find_code");
});

test("the blast radius has what uses changed, renamed and deleted code", async () => {
	const project = await indexed({
		...SHOP,
		"src/page.ts":
			'import { computeInvoiceTotal } from "./billing/invoice.ts";\nfunction show() {\n\tcomputeInvoiceTotal([]);\n}\n',
		"src/jobs.ts": 'import { retryDelivery } from "./mail.ts";\nfunction nightly() {\n\tretryDelivery();\n}\n',
	});
	async function blast(depth = 2) {
		await project.sync();
		const changes = await changesIn(project.root, (path) => path.endsWith(".ts"));
		return project.text((store) => blastRadius(project.root, store, changes, depth));
	}
	await expect(blast()).rejects.toThrow("not a git repository");
	project.git("init");
	expect(await blast()).toContain("src/money.ts:1 function roundCents changed");
	project.git("add", ".");
	project.git("commit", "-m", "First");
	chmodSync(`${project.root}/src/mail.ts`, 0o755);
	expect(await blast()).toBe("No source file differs from HEAD.");

	project.write("src/money.ts", SHOP["src/money.ts"].replace("round(", "floor("));
	expect((await blast()).split("\n")).toEqual([
		"Changed since HEAD:",
		"  src/money.ts:1 function roundCents changed",
		"Affected, in 2 files, nearest first:",
		"  src/billing/invoice.ts:5 computeInvoiceTotal uses roundCents",
		"    src/page.ts:3 show uses computeInvoiceTotal",
	]);
	expect(await blast(1)).not.toContain("page.ts");

	project.write("src/money.ts", SHOP["src/money.ts"].replace("roundCents", "toCents"));
	rmSync(`${project.root}/src/mail.ts`);
	const text = await blast();
	expect(text).toContain("function roundCents removed from src/money.ts");
	expect(text).toContain("computeInvoiceTotal uses roundCents\n");
	expect(text).toContain("src/jobs.ts:3 nightly uses retryDelivery\n");
});
