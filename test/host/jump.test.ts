import { expect, test } from "vitest";
import { placesIn } from "../../node/host/jump.ts";

test.each([
	["see src/a.ts:12:5.", { path: "src/a.ts", line: 12, column: 5 }],
	["src/a.ts(12,5): error", { path: "src/a.ts", line: 12, column: 5 }],
	["[a](src/a.ts#L12)", { path: "src/a.ts", line: 12 }],
	['File "src/a.py", line 12, in f', { path: "src/a.py", line: 12 }],
	["in `my notes.md:12`", { path: "my notes.md", line: 12 }],
	["+++ b/src/über.ts", { path: "src/über.ts" }],
	["It is in @src/a.ts.", { path: "src/a.ts" }],
])("%s names a place", (text, place) => {
	expect(placesIn(text, 0)).toContainEqual(place);
});

test("the place under the cursor comes first", () => {
	expect(placesIn("a.ts:1 and b.ts:2", 12)[0]).toEqual({ path: "b.ts", line: 2 });
});
