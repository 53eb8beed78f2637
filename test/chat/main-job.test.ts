import { expect, test } from "vitest";
import { call, gate } from "../support/model.ts";
import { world } from "../support/world.ts";

test("a user opens the chat, asks for a change and watches it stream", async () => {
	const { model, box, neovim } = await world();
	box.write("src/a.ts", "const one = 1;\nconst two = 3;\n");
	const nvim = await neovim();
	const rest = gate();
	model.script(
		{ thinking: "First look.\nThen mend.", ...call("read", { path: "src/a.ts" }) },
		call("edit", { path: "src/a.ts", edits: [{ oldText: "two = 3", newText: "two = 2" }] }),
		{ text: ["# Mended\n\nSee `src/a.ts:2`, now **right**:\n\n```ts\nconst two", rest, " = 2;\n```\nThe end."] },
	);
	await nvim.keys(":Pi<CR>");
	await nvim.sees("one · medium");
	await nvim.keys("Mend it<CR>");
	await nvim.sees(/```ts *\n.*const two/);
	await nvim.sees("Working…");
	expect(await nvim.textOf("pinion-prompt")).toBe("");
	rest.open();
	await nvim.settled(1);
	await nvim.sees("The end.");
	expect(box.read("src/a.ts")).toBe("const one = 1;\nconst two = 2;\n");
});
