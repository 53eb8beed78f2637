import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { call, gate } from "../support/model.ts";
import { world } from "../support/world.ts";

const draft = (nvim) => expect.poll(() => nvim.textOf("pinion-prompt"));

test("the draft survives closing, deleting, a walk through the history, quitting and a kill", async () => {
	const { box, neovim } = await world();
	const nvim = await neovim();
	await nvim.keys(":Pi<CR>first<C-j>prompt<CR>");
	await nvim.settled(1);
	await nvim.keys("half a thought<Up>");
	await draft(nvim).toBe("first\nprompt");
	await nvim.keys("<Down>");
	await draft(nvim).toBe("half a thought");
	await nvim.keys("<Up><CR>");
	await nvim.settled(2);
	await draft(nvim).toBe("half a thought");
	for (const closing of ["q", ":bdelete<CR>", ":bwipeout<CR>"]) {
		await nvim.keys(`<Esc>${closing}`);
		await nvim.misses("Prompt");
		await nvim.keys(":Pi<CR>");
		await draft(nvim).toBe("half a thought");
	}
	await nvim.keys("<Esc>:qa<CR>");
	await nvim.exited;

	const next = await neovim();
	await next.keys(":Pi<CR>");
	await draft(next).toBe("half a thought");
	await next.keys("<Up>");
	await draft(next).toBe("first\nprompt");
	await next.keys("<Down>, and the rest");
	await expect.poll(() => box.filesHolding("and the rest")).toHaveLength(1);
	await next.stop();

	const last = await neovim();
	await last.keys(":Pi<CR>");
	await draft(last).toBe("half a thought, and the rest");
});

test("commands, their arguments and files complete with no plugin", async () => {
	const { box, neovim } = await world();
	box.git("init");
	box.write(".gitignore", "ignored\n");
	for (const path of ["src/parser.ts", "docs/my notes.md", "ignored/parser.js"]) box.write(path, "");
	box.write(`${box.agentDir}/prompts/haiku.md`, "---\ndescription: |\n  one\n  two\n---\nWrite a haiku");
	const nvim = await neovim();
	await nvim.keys(":Pi<CR>");
	await nvim.sees("one · medium");
	await nvim.keys("/hai");
	await nvim.sees(/\/haiku +one two/);
	await nvim.keys("<C-u><C-u>/thinking hi");
	await nvim.sees(/ high/);
	await nvim.keys("<Tab><CR>");
	await draft(nvim).toBe("/thinking high");
	await nvim.keys("<CR>");
	await nvim.sees("one · high");
	await nvim.keys("é see @prs");
	await nvim.sees("src/parser.ts");
	expect(nvim.screen.text).not.toContain("parser.js");
	await nvim.keys("<Tab> and @notes");
	await nvim.sees("docs/my notes.md");
	await nvim.keys("<Tab>");
	await draft(nvim).toBe('é see @src/parser.ts and @"docs/my notes.md"');
});

test("steering and follow-ups queue in order, and an abort returns them to the draft", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	const hold = gate();
	model.script({ text: ["Busy", hold], ...call("bash", { command: "true" }) }, "Steered", "Followed");
	await nvim.keys(":Pi<CR>start<CR>");
	await nvim.sees("Busy");
	await nvim.keys("afterwards<M-CR>");
	await nvim.sees("Follow-up: afterwards");
	await nvim.keys("this way<CR>");
	await nvim.sees("Steering: this way");
	expect(await nvim.events("PinionSettled")).toEqual([]);
	hold.open();
	await nvim.settled(3);
	expect(model.sent("user")).toEqual(["start", "this way", "afterwards"]);

	model.script({ text: ["Endless", gate()] });
	await nvim.keys("again<CR>");
	await nvim.sees("Endless");
	await nvim.keys("queued<M-CR>");
	await nvim.sees("Follow-up: queued");
	await nvim.keys("typed<C-c>");
	await nvim.settled(5);
	await draft(nvim).toBe("typed\n\nqueued");
	await nvim.sees("Stopped.");
	expect(model.requests).toHaveLength(4);

	for (const command of ["compact", "new"]) {
		model.script({ text: [`Before ${command}`, gate()] });
		await nvim.keys("<CR>");
		await nvim.sees(`Before ${command}`);
		await nvim.keys("waiting<M-CR>");
		await nvim.sees("Follow-up: waiting");
		await nvim.keys(`/${command}<CR>`);
		await nvim.misses("Follow-up");
		await draft(nvim).toBe("waiting");
		await nvim.misses("●");
	}
});

test("!commands run with Neovim's present environment, and can be stopped", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim({ env: { GONE: "old" } });
	await nvim.pi("prompt !!echo private$GONE");
	await nvim.command("let $FRESH = 'venv' | unlet $GONE");
	await nvim.pi('prompt !echo "[$FRESH$GONE]"; exit 3');
	await nvim.sees(/privateold[\s\S]*\[venv\]\n.*Exit code 3/);
	await nvim.command("Pi prompt !echo sleeping$((1+1)); sleep 600");
	await nvim.sees("sleeping2");
	await nvim.command("Pi abort");
	await nvim.settled(4);
	await nvim.pi("prompt and?");
	expect(model.sent("user").join()).toContain("[venv]");
	expect(model.sent("user").join()).not.toContain("private");
});

test("a selection, range or motion is attached exactly, unsaved text included", async () => {
	const { model, box, neovim } = await world();
	box.write("a.txt", "line one\nabc two é\nthree ```\nfour\nfive\nsix é end\nseven\n");
	const nvim = await neovim({ args: ["a.txt"] });
	await nvim.keys("4GA, unsaved<Esc>2G5|v6G5|:Pi prompt Why?<CR>");
	await nvim.settled(1);
	const selected = "two é\nthree ```\nfour, unsaved\nfive\nsix é";
	expect(model.sent("user").at(-1)).toBe(
		`Why?\n\na.txt:2-6 (the selected part) (unsaved)\n\`\`\`\`text\n${selected}\n\`\`\`\``,
	);
	await nvim.keys(":2,6Pi prompt Lines<CR>");
	await nvim.settled(2);
	expect(model.sent("user").at(-1)).toMatch(/\nabc two é\n[\s\S]*six é end\n/);
	await nvim.keys("4G3|<C-v>j$:Pi prompt Block<CR>");
	await nvim.settled(3);
	expect(model.sent("user").at(-1)).toContain("\nur, unsaved\nve\n```");
	await nvim.command("nmap ga <Plug>(PinionAttach)");
	await nvim.keys("gg$gaiw");
	await draft(nvim).toBe("a.txt:1 (the selected part) (unsaved)\n```text\none\n```\n");
});

test("a prompt that cannot be sent stays in the draft", async () => {
	const { model, box, neovim } = await world();
	mkdirSync(`${box.base}/bin`);
	const nvim = await neovim({ env: { PINION_NODE: `${box.base}/bin/node` } });
	await nvim.keys(":Pi<CR>typed<CR>");
	await nvim.settled(1);
	await nvim.sees("could not start");
	await nvim.pi("prompt given");
	await draft(nvim).toBe("typed\n\ngiven");
	await nvim.command("unlet $PINION_NODE");
	await nvim.keys("<CR><CR>");
	await nvim.settled(3);
	expect(model.requests).toHaveLength(1);
	expect(model.sent("user")).toEqual(["typed\n\ngiven"]);
	await draft(nvim).toBe("");
});
