import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { putBackTorn } from "../../node/workspace/torn.ts";
import { createSandbox } from "../support/sandbox.ts";

test("a write that stops anywhere leaves the old or the new file, and later work is never undone", async () => {
	const box = createSandbox();
	onTestFinished(box.remove);
	const text = fc.string({ unit: fc.constantFrom("a", "b", "\n") });
	const content = (words) => ({ bytes: Buffer.from(words), mode: 0o100644 });
	await fc.assert(
		fc.property(text, text, fc.nat(), (before, after, stop) => {
			const written = stop % (after.length + 1);
			const torn = after.slice(0, written) + before.slice(written);
			const recovered = (found, noted = Date.now()) => {
				putBackTorn([{ path: box.write("a", found), before: content(before), after: content(after) }], noted);
				return box.read("a");
			};
			expect([before, after]).toContain(recovered(torn));
			expect(recovered(`${torn}mine`)).toBe(`${torn}mine`);
			// A person who later cuts the file short, or takes back half of the edit, leaves the same bytes.
			expect(recovered(torn, Date.now() - 5000)).toBe(torn);
		}),
		{ seed: 1 },
	);
});
