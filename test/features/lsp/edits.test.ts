import * as fc from "fast-check";
import { expect, test } from "vitest";
import { newErrors } from "../../../node/features/lsp/new-errors.ts";
import { applyTextEdits, findSymbol, widthOf } from "../../../node/features/lsp/positions.ts";
import { editsFor } from "../../../node/features/lsp/workspace-edit.ts";
import { openFile } from "../../../node/workspace/plan.ts";

const at = (line, character) => ({ line, character });

test("text edits land in the same place in every encoding", async () => {
	const text = fc.array(fc.constantFrom("a", "é", "😀", "\n")).map((all) => all.join(""));
	const encodings = fc.constantFrom("utf-8", "utf-16", "utf-32");
	const holds = (pairs, encoding) => {
		let old = "";
		const here = () => at(old.split("\n").length - 1, widthOf(old.split("\n").at(-1), encoding));
		const edits = pairs.map(([kept, removed, newText]) => {
			old += `${kept}.`;
			const start = here();
			old += removed;
			return { range: { start, end: here() }, newText };
		});
		const wanted = pairs.map(([kept, , added]) => `${kept}.${added}`).join("");
		expect(applyTextEdits(old, edits.reverse(), encoding)).toBe(wanted);
	};
	await fc.assert(fc.property(fc.array(fc.tuple(text, text, text)), encodings, holds), { seed: 4 });
});

test("a symbol is found as a whole word, and by its last part", () => {
	expect([findSymbol("ab = a + a", "a"), findSymbol("ab = a + a", "a", 2), findSymbol("x M.f()", "M.f")]).toEqual([
		5, 9, 4,
	]);
});

test("a moved file keeps its bytes, and nothing is overwritten unasked", () => {
	const file = (name, text) => openFile(`/none/${name}`, text && { bytes: Buffer.from(text), mode: 0o100755 });
	const files = [file("a", "x\r\ny\r\n"), file("b"), file("c", "c")];
	const move = (name) => ({ kind: "rename", oldUri: "file:///none/a", newUri: `file:///none/${name}` });
	const edits = [{ range: { start: at(1, 0), end: at(1, 1) }, newText: "z" }];
	const server = { encoding: "utf-16" };
	expect(editsFor([move("b"), { textDocument: { uri: "file:///none/b" }, edits }], files, server)).toEqual([
		{ file: files[0], content: undefined },
		{ file: files[1], content: { bytes: Buffer.from("x\r\nz\r\n"), mode: 0o100755 } },
	]);
	expect(() => editsFor([move("c")], files, server)).toThrow("which exists");
});

test("an error that has only moved is not new, and a second of its kind is", () => {
	const error = (lnum, text = "bad") => ({ path: "/a", lnum, text, severity: "error" });
	expect(newErrors([error(1)], [error(5), { ...error(2, "meh"), severity: "warning" }])).toEqual([]);
	expect(newErrors([error(9)], [error(2), error(9)])).toEqual([error(2)]);
});
