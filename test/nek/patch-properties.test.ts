import { createTwoFilesPatch, structuredPatch } from "diff";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { NekError } from "../../node/nek/command.ts";
import { applyChunks } from "../../node/nek/patch/apply.ts";
import { parseEnvelope } from "../../node/nek/patch/envelope.ts";
import { parseUnified } from "../../node/nek/patch/unified.ts";

const RUNS = { seed: 6, numRuns: 1500 };
const line = fc.constantFrom("a", "b", "c", " a", "", "-- x", "++ x", "@@", "\\", "é", "*** End of File", "diff --git");
const lines = fc.array(line, { maxLength: 14, size: "max" });
const whole = lines.map((list) => list.map((text) => `${text}\n`).join(""));
const text = fc.oneof(
	whole,
	lines.map((list) => list.join("\n")),
);

test("a unified diff of two texts turns the first into the second", async () => {
	const property = fc.property(text, text, fc.nat(3), (before, after, context) => {
		fc.pre(before !== after);
		const [{ chunks }] = parseUnified(createTwoFilesPatch("a/f", "b/f", before, after, "", "", { context })).operations;
		expect(applyChunks("f", before, chunks, false).text).toBe(after);
	});
	await fc.assert(property, RUNS);
});

test("so does an envelope with pinned hunks, in any order", async () => {
	const property = fc.property(whole, whole, fc.boolean(), (before, after, reversed) => {
		fc.pre(before !== after);
		const { hunks } = structuredPatch("f", "f", before, after, "", "", { context: 1 });
		const body = (reversed ? hunks.toReversed() : hunks).flatMap((hunk) => [`@@ ${hunk.oldStart}`, ...hunk.lines]);
		const input = ["*** Begin Patch", "*** Update File: f", ...body, "*** End Patch"].join("\n");
		expect(applyChunks("f", before, parseEnvelope(input).operations[0].chunks, true).text).toBe(after);
	});
	await fc.assert(property, RUNS);
});

test("any jumble of patch lines is refused in one line, or adds and removes just its own lines", async () => {
	const piece = fc.oneof(
		fc.tuple(fc.constantFrom(" ", "-", "+"), line).map((parts) => parts.join("")),
		fc.constantFrom("@@", "@@ 2", "@@ a", "@@ -1,2 +1 @@", "", "*** End of File", "\\ No newline", "junk"),
	);
	const property = fc.property(whole, fc.array(piece, { maxLength: 6 }), fc.boolean(), (before, body, isEnvelope) => {
		let [chunks, after] = [[], ""];
		try {
			const patch = isEnvelope
				? parseEnvelope(["*** Begin Patch", "*** Update File: f", ...body, "*** End Patch"].join("\n"))
				: parseUnified(["--- f", "+++ f", "@@", ...body].join("\n"));
			chunks = patch.operations[0].chunks;
			after = applyChunks("f", before, chunks, isEnvelope).text;
		} catch (error) {
			expect(error).toBeInstanceOf(NekError);
			expect(error.message).not.toContain("\n");
			return;
		}
		const signed = (sign) =>
			chunks.flatMap((chunk) => chunk.lines.filter((one) => one.sign === sign).map((one) => one.text));
		const bag = (content, more) =>
			[...content.split("\n"), ...more]
				.map((one) => one.trim())
				.filter(Boolean)
				.sort();
		expect(bag(after, signed("-"))).toEqual(bag(before, signed("+")));
	});
	await fc.assert(property, RUNS);
});
