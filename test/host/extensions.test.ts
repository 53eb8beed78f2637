// Pi's own example extensions, unchanged, in the native chat.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../support/model.ts";
import { PI } from "../support/sandbox.ts";
import { world } from "../support/world.ts";

const withExamples = (...names) =>
	world({ settings: { extensions: names.map((name) => `${PI}/examples/extensions/${name}`) } });

test("dialogs, notices, status and widgets", async () => {
	const { model, box, neovim } = await withExamples("rpc-demo.ts", "widget-placement.ts", "timed-confirm.ts");
	box.write("doomed/file", "");
	const nvim = await neovim();
	await nvim.keys(":Pi<CR>");
	await nvim.sees(/Loaded and ready[\s\S]*Above editor widget[\s\S]*Below editor widget[\s\S]*Turns: 0/);
	model.script(call("bash", { command: "rm -rf doomed" }));
	await nvim.keys("go<CR>");
	await nvim.sees("Dangerous command: rm -rf doomed");
	await nvim.focused();
	await nvim.keys("<Down><CR>");
	await nvim.settled(1);
	await nvim.sees(/Command blocked by user[\s\S]*Turn 2 done/);
	expect(existsSync(`${box.project}/doomed/file`)).toBe(true);

	await nvim.keys("/rpc-input<CR>");
	await nvim.sees("Enter a value");
	await nvim.focused();
	await nvim.keys("héllo<CR>");
	await nvim.sees("You entered: héllo");
	await nvim.keys("/rpc-editor<CR>");
	await nvim.sees("Line 3");
	await nvim.command("Pi abort");
	await nvim.sees("Editor cancelled");
	await nvim.keys("/timed<CR>");
	await nvim.focused();
	await nvim.keys("<CR>");
	await nvim.sees("Confirmed by user!");

	await nvim.keys("my own words");
	await nvim.sees("my own words");
	await nvim.pi("rpc-prefill");
	expect(await nvim.textOf("pinion-prompt")).toMatch(/^my own words\n\nThis text was set/);
});

test("tool, message and entry renderers, and shortcuts that are local to the prompt", async () => {
	const { model, neovim } = await withExamples("todo.ts", "message-renderer.ts", "entry-renderer.ts", "plan-mode");
	const nvim = await neovim();
	model.script(call("todo", { action: "add", text: "Water the fern" }));
	await nvim.pi("prompt go");
	await nvim.sees(/todo add "Water the fern"\n.*✓ Added #1 Water the fern/);
	await nvim.pi("status-card All green");
	await nvim.pi("status warn Low on tea");
	await nvim.sees(/All green[\s\S]*\[WARN\] Low on tea/);
	expect(nvim.screen.styleOf("[WARN]").foreground).not.toBe(nvim.screen.styleOf("Low on tea").foreground);
	await nvim.keys("<C-w>l?Low on<CR><Tab>");
	await nvim.sees(/Low on tea\n.* at \d/);
	expect(await nvim.lua("return vim.fn.maparg('<C-M-p>')")).toBe("");
	await nvim.keys("i<C-M-p>");
	await nvim.sees("Plan mode enabled");
	await nvim.pi("restart");
	await nvim.sees(/All green[\s\S]*\[WARN\] Low on tea/);
});

test("custom components run in a floating terminal, and the next prompt works however they end", async () => {
	const { model, neovim } = await withExamples("overlay-test.ts", "question.ts");
	const nvim = await neovim();
	await nvim.keys(":Pi<CR>/overlay-test<CR>");
	await nvim.sees("Overlay Test");
	await nvim.keys("<Down>é");
	await nvim.sees("Run: é");
	await nvim.api.uiTryResize(80, 24);
	await nvim.keys("<CR>");
	await nvim.settled(1);
	await nvim.sees('Run: "é"');

	const ask = call("question", { question: "Tea or coffee?", options: [{ label: "Tea" }, { label: "Coffee" }] });
	model.script(ask, "Noted", ask);
	await nvim.keys("go<CR>");
	await nvim.focused();
	await nvim.sees("Enter to select");
	await nvim.keys("<Down><CR>");
	await nvim.settled(2);
	expect(model.sent("tool")[0]).toContain("Coffee");
	await nvim.keys("again<CR>");
	await nvim.sees("Enter to select");
	await nvim.command("close");
	await nvim.settled(3);
	await nvim.pi("prompt still there?");
	expect(model.sent("user").at(-1)).toBe("still there?");
});

test("an extension's errors, caught or not, are reported and end no session", async () => {
	const { model, box, neovim } = await world();
	box.write(`${box.agentDir}/extensions/broken.ts`, "export default (");
	box.write(
		`${box.agentDir}/extensions/wild.ts`,
		`export default (pi) => {
			const command = (name, handler) => pi.registerCommand(name, { handler });
			command("throws", () => { throw new Error("plain failure"); });
			command("later", () => { setTimeout(() => { throw new Error("late failure"); }); Promise.reject(new Error("lost promise")); });
			command("custom", (_, ctx) => ctx.ui.custom(() => { throw new Error("no component"); }));
			command("noisy", () => process.stdout.write("\\x1b]777;notify\\x07stray"));
			command("warns", () => ["Experimental", "Deprecation"].forEach((kind) => process.emitWarning("x", kind + "Warning")));
			command("asks", () => pi.sendUserMessage("sent by a command"));
		}`,
	);
	const nvim = await neovim();
	for (const name of ["throws", "later", "custom", "noisy", "warns", "asks"]) await nvim.pi(name);
	const log = box.read(await nvim.lua('return require("pinion.host").log'));
	expect(log.match(/[A-Z][a-z]+Warning/g)).toEqual(["DeprecationWarning"]);
	expect(model.sent("user")).toEqual(["sent by a command"]);
	const text = await nvim.textOf("pinion-chat");
	for (const words of [
		"broken.ts did not load",
		"/throws failed: plain failure",
		"late failure",
		"lost promise",
		"no component",
	]) {
		expect(text).toContain(words);
	}
	await nvim.pi("log");
	expect(await nvim.lua("return table.concat(vim.fn.getline(1, '$'))")).toContain("wild.ts");
});
