import { fuzzyFilter } from "@earendil-works/pi-tui";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fuzzy } from "../../node/views/fuzzy.ts";

const WORDS = ["Parser", "render", "socket", "buffer", "window", "session", "journal"];
const rows = Array.from({ length: 2000 }, (_, n) => `src/${WORDS[n % 7]}/${WORDS[n % 5]}-${n}.ts`);

test("a long list keeps every row that a short one would", async () => {
	const query = fc.string({ unit: fc.constantFrom(..."srePnow /"), maxLength: 6 });
	const property = fc.asyncProperty(query, async (text) => {
		expect(fuzzy(String)(rows, text).toSorted()).toEqual(fuzzyFilter(rows, text, String).toSorted());
	});
	await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a row that holds the word whole leads, however late it stands", () => {
	expect(fuzzy(String)([...rows, "docs/sret.md"], "sret")[0]).toBe("docs/sret.md");
});
