import { expect, onTestFinished, test } from "vitest";
import { withDiff } from "../../node/workspace/git-diff.ts";
import { createSandbox } from "../support/sandbox.ts";

test("a diff is refused once it passes its limit", async () => {
	const box = createSandbox();
	onTestFinished(box.remove);
	box.git("init");
	box.write("long.txt", "a line\n".repeat(200_000));
	const within = (mostMegabytes) => withDiff(box.project, { untracked: true, mostMegabytes }, (diff) => diff());
	await expect(within(1)).rejects.toThrow("over the limit of 1 MB");
	expect((await within(2)).length).toBeGreaterThan(1_600_000);
});
