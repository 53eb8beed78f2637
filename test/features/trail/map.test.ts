import { readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { termsOf } from "../../../node/code/terms.ts";
import { fileApi, hitRow } from "../../../node/features/trail/answers.ts";
import { digest } from "../../../node/features/trail/map/digest.ts";
import { indexPath } from "../../../node/features/trail/map/store.ts";
import { repoMap } from "../../../node/features/trail/overview.ts";
import { isWithin, rank } from "../../../node/features/trail/rank.ts";
import { searchedBy } from "../../../node/features/trail/shell.ts";
import { indexed, SHOP } from "./project.ts";

const first = (project, question, scope) => project.read((store) => rank(store, question, 1, scope)[0]?.path);

test("splits identifiers and stems words", () => {
	expect(termsOf("parseHTTPHeaders")).toEqual(["pars", "http", "header", "parsehttphead"]);
	expect(termsOf("the retried_URLs")).toEqual(["retri", "url", "retriedurl"]);
});

test("ranks by names, comments, paths and use, with tests last", async () => {
	const project = await indexed({
		...SHOP,
		"test/money.test.ts": "function roundCents() { roundCents(); }",
		"src/a/x.ts": "export function formatLabel() {}",
		"src/b/x.ts": "export function formatPrice() {}",
		"src/c.ts": 'import { formatPrice } from "./b/x";\nformatPrice();',
	});
	expect(project.text((store) => rank(store, "how are invoices totalled?", 1).map(hitRow))).toBe(
		"src/billing/invoice.ts:4 export function computeInvoiceTotal(lines: number[]): number — Adds up the lines of an order, with tax.",
	);
	expect(first(project, "sending failures")).toBe("src/mail.ts");
	expect(first(project, "billing")).toBe("src/billing/invoice.ts");
	expect(first(project, "roundCents")).toBe("src/money.ts");
	expect(first(project, "format")).toBe("src/b/x.ts");
	expect(first(project, "roundCents", "src/billing")).toBe("src/billing/invoice.ts");
	expect(first(project, "roundCents", "src/bill")).toBeUndefined();
	expect(first(project, '-x "zebra" OR NEAR(*')).toBeUndefined();
	// With room for few lookups, the rarest words are kept.
	expect(project.read((store) => rank(store, "round cents delivery", 3, "", 1)).map(({ path }) => path)).toEqual([
		"src/mail.ts",
	]);
	const fits = (most) => project.read((store) => isWithin(store, "delivery billing", most));
	expect([fits(1), fits(2)]).toEqual([false, true]);
	const overview = (most) => project.text((store) => repoMap(store, most, String)).split("\n");
	expect(overview(16)).toContain("src/ (3 files) roundCents, retryDelivery");
	expect(overview(2)).toHaveLength(3);
	const property = fc.property(fc.string({ unit: "grapheme" }), (question) => void first(project, question));
	await fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a file gives the same API however it was saved", async () => {
	const text =
		'class Café:\n    """Serves tea. And more."""\n    @cached\n    def pour(self,\n             cups: int) -> None:\n        def inner(): pass\n';
	const project = await indexed({
		"plain.py": text,
		"crlf.py": `\uFEFF${text.replaceAll("\n", "\r\n")}`,
		"latin.py": Buffer.from(text, "latin1"),
		"WIDE.PY": Buffer.from(`\uFEFF${text}`, "utf16le"),
	});
	for (const path of ["plain.py", "crlf.py", "latin.py", "WIDE.PY"])
		expect(project.read((store) => fileApi(store, path))).toEqual([
			"1-6 class Café — Serves tea.",
			"  4-6 def pour(self, cups: int) -> None",
		]);
});

test("a bad file costs only itself, a change only its file, and damage a rebuild", async () => {
	const project = await indexed({
		...SHOP,
		".gitignore": "out\n",
		"out/built.js": "function built() {}",
		".pi/extensions/own.ts": "function own() {}",
		"broken.ts": "function whole() {}\nfunction ((( {",
		"bundle.js": "function a(){};".repeat(1000),
		"huge.js": "function huge() {}\n".repeat(120_000),
		"nested.js": "function a() {\n".repeat(5000),
		"binary.c": Buffer.from([0, 1, 2]),
	});
	symlinkSync(".", `${project.root}/src/loop`);
	symlinkSync("self.ts", `${project.root}/self.ts`);
	symlinkSync(project.write("../secret.ts", "function secret() {}"), `${project.root}/linked.ts`);
	expect(await project.sync()).toBe(0);
	const paths = () => project.read((store) => store.paths().sort());
	expect(paths()).toEqual(["broken.ts", "src/billing/invoice.ts", "src/mail.ts", "src/money.ts"]);
	expect(first(project, "whole")).toBe("broken.ts");

	project.write("src/mail.ts", "function zebra() {}");
	expect(await project.sync({ changes: new Map([["src/mail.ts", true]]) })).toBe(1);
	expect([first(project, "zebra"), first(project, "retryDelivery")]).toEqual(["src/mail.ts", undefined]);
	renameSync(`${project.root}/src/mail.ts`, `${project.root}/src/post.ts`);
	expect(await project.sync()).toBe(2);

	const file = indexPath(project.root);
	for (const damaged of ["not a database", readFileSync(file).fill(7, 4096), ""]) {
		writeFileSync(file, damaged);
		await project.sync({ changes: new Map([["src/post.ts", true]]) });
		expect(first(project, "zebra")).toBe("src/post.ts");
	}
});

test("any text can be digested, in every language", async () => {
	const words = [
		"import ",
		"from ",
		"use ",
		"class ",
		"fn ",
		"def ",
		"x",
		".",
		"::",
		"(",
		")",
		"{",
		"}",
		",",
		"=",
		'"',
		"`",
		"/*",
		"m!(",
		"\n",
		"*",
	];
	const extension = fc.constantFrom("ts", "tsx", "js", "py", "go", "rs", "java", "cs", "c", "cpp", "sh", "lua");
	const property = fc.asyncProperty(
		extension,
		fc.array(fc.constantFrom(...words), { size: "medium" }),
		async (ending, parts) => {
			const { outline, terms } = await digest(`a.${ending}`, parts.join(""));
			expect(terms.split("\n").filter(Boolean)).toHaveLength(outline.length);
		},
	);
	await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("tells a shell's searches from its other commands", async () => {
	const { root } = await indexed(SHOP);
	const searched = (command) => searchedBy(command, root).map((path) => path.slice(root.length + 1) || ".");
	const cases = {
		"rg -n 'a | b'": ["."],
		"grep -rn -C 3 total src README.md 2>/dev/null | head": ["src", "README.md"],
		"cd src && git grep total": ["src"],
		"find src -type f -name '*.ts'": ["src"],
		"grep total src/*.ts": ["src"],
		"rg total -g '*.md'": [],
		"grep -r --include=*.{md,json} total .": [],
		"find . -name package.json": [],
		"find . -name '*.ts' -delete": [],
		"npm test | grep total": [],
		"grep total < src/mail.ts": [],
		"rg total $HOME": [],
	};
	expect(Object.fromEntries(Object.keys(cases).map((command) => [command, searched(command)]))).toEqual(cases);
});
