import { expect, test } from "vitest";
import { call } from "../support/model.ts";
import { world } from "../support/world.ts";

const isLinked = (nvim) => nvim.lua('return package.loaded["pinion.rpc"] ~= nil');

test("Pi in a Neovim terminal links to it, even without the plugin installed", async () => {
	const { model, start } = await world();
	const nvim = await start("terminal", { plugins: [] });
	model.script(call("bash", { command: 'test "$PINION_EDITOR" = "$NVIM" && echo claimed' }), "All done");
	await nvim.say("hello");
	await nvim.sees("All done");
	expect(model.sent("tool")).toEqual(["claimed\n"]);
	expect(await isLinked(nvim)).toBe(true);
});

test("plain Pi has no editor", async () => {
	const { start } = await world();
	const nvim = await start("plain");
	await nvim.say("hello");
	await nvim.sees(/^ ok$/m);
	expect(await isLinked(nvim)).toBe(false);
});
