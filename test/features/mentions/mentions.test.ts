import { chmodSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fenced } from "../../../node/core/fences.ts";
import { attachment, labelOfAttachment } from "../../../node/core/mentions.ts";
import { parseMentions } from "../../../node/features/mentions/parse.ts";
import { bufferOf, commitAll, numbered, open } from "../../support/editing.ts";
import { call, gate } from "../../support/model.ts";
import { world } from "../../support/world.ts";

/** One red pixel. */
function png() {
	const number = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();
	const chunk = (name, data) => {
		const body = Buffer.concat([Buffer.from(name), data]);
		return [number(data.length), body, number(crc32(body))];
	};
	return Buffer.concat([
		Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
		...chunk("IHDR", Buffer.concat([number(1), number(1), Buffer.of(8, 2, 0, 0, 0)])),
		...chunk("IDAT", deflateSync(Buffer.of(0, 255, 0, 0))),
		...chunk("IEND", Buffer.of()),
	]);
}

const typed = (text) => parseMentions(text).map((mention) => mention.typed);
const images = (model) => JSON.stringify(model.requests.at(-1).messages.at(-1)).match(/data:image\/png/g)?.length ?? 0;

/** Sends a prompt, and gives the message that the model got. */
async function sent(nvim, model, text) {
	const answer = `Answer ${model.requests.length}.`;
	model.script(answer);
	await nvim.say(text);
	await nvim.sees(answer);
	return model.sent("user").at(-1);
}

test("only what is written as a mention is one", async () => {
	expect(typed('See @buffer, (@Diff) @a.ts:3. @"my file":1-2 and @shot.PNG? @buffer\'s end')).toEqual([
		"@buffer",
		"@Diff",
		"@a.ts:3",
		'@"my file":1-2',
		"@shot.PNG",
	]);
	expect(typed("me@diff.org icon@2x.png @src/a.ts @./diff @buffer.ts `a @diff` ``b ` @diff`` @http://x/a.png")).toEqual(
		[],
	);
	expect(typed("~~~\r\n@diff\r\n~~~\r\na ` tick @quickfix\r\n```\n@buffer")).toEqual(["@quickfix"]);
	const pasted = "/tmp/pi-clipboard-0e3c1b0a-1111-2222-3333-444455556666.png";
	expect(typed(`look${pasted}`)).toEqual([pasted]);
	const pieces = fc.constantFrom("`", "```", "~~~", "\n", " ", "@diff", "@a:1", '"', "\\", "</attachment>");
	const texts = fc.array(pieces).map((all) => all.join(""));
	const holds = (text) => {
		expect(typed(`${fenced(text)}\n@buffer`)).toEqual(["@buffer"]);
		expect(labelOfAttachment(attachment(text, 'a "b" \\', text))).toBe('a "b" \\');
	};
	await fc.assert(fc.property(texts, holds), { seed: 4, numRuns: 300 });
});

test.for(["chat", "terminal"])("mentions stand for what the user sees: %s", async (place) => {
	const { model, box, start } = await world();
	box.write("a.txt", numbered(5));
	box.write("b.txt", "other\n");
	const nvim = await start(place, { width: 160, height: 60 });
	await nvim.lua(`local home = vim.api.nvim_get_current_win()
		require("pinion.editor.windows").open_file("a.txt")
		vim.cmd("badd b.txt | call setline(1, 'unsaved') | normal! 2G2|vjl\\27")
		vim.diagnostic.set(vim.api.nvim_create_namespace("t"), 0, { { lnum = 1, col = 0, message = "bad line" } })
		vim.fn.setqflist({ { filename = "b.txt", lnum = 1, text = "look here" } })
		vim.api.nvim_set_current_win(home)`);
	expect(await sent(nvim, model, "plain @a.txt and `@buffer`")).toBe("plain @a.txt and `@buffer`");
	if (place === "chat") await nvim.lua('require("pinion.chat").focus()');
	const message = await sent(nvim, model, "@buffer @selection @a.txt:1-2 @diagnostics @quickfix");
	expect(message).toMatch(/^@buffer @selection @a.txt:1-2 @diagnostics @quickfix\n/);
	expect(message).toMatch('is="a.txt (5 lines, unsaved)">\n```text\nunsaved\nline 2\nline 3\nline 4\nline 5\n```');
	expect(message).toMatch(/a.txt:2-3 .*\n```text\nine 2\nlin\n```/);
	expect(message).toMatch(/a.txt:1-2 .*\n```txt\nunsaved\nline 2\n```/);
	expect(message).toMatch(/a.txt:2:1: error: bad line.*b.txt:1: look here/s);
	expect(message).not.toMatch("other");
	expect(await sent(nvim, model, "@buffers")).toMatch(/unsaved.*other/s);
	if (place === "chat") {
		expect(await nvim.textOf("pinion-chat")).toMatch("❯ @buffers\n  + a.txt (5 lines, unsaved)\n  + b.txt (1 line)\n");
	}

	// Steering is expanded too, and what the model was shown it may replace.
	const held = gate();
	model.script({ text: ["Thinking", held] }, call("write", { path: "a.txt", content: "new\n" }), "Written.");
	await nvim.say("start");
	await nvim.sees("Thinking");
	await nvim.say("and @file:4");
	await nvim.sees("and @file:4");
	held.open();
	await nvim.sees("Written.");
	expect(model.sent("user").at(-1)).toMatch(/a.txt:4 .*\n```text\nline 4\n```/);
	expect((await bufferOf(nvim, "a.txt")).text).toBe("new\n");

	const requests = model.requests.length;
	await nvim.say("explain @gone.txt:1-2 please");
	await nvim.sees("Not sent. @gone.txt:1-2: there is no file gone.txt.");
	await nvim.sees("explain @gone.txt:1-2 please");
	expect(model.requests).toHaveLength(requests);
	// Loading files has left the terminal as wide as its window.
	if (place === "terminal") expect(await nvim.lua('return vim.fn.getline(1, "$")')).toContain("─".repeat(80));
});

test("plain Pi takes a diff, lines and images, in a template too", async () => {
	const { model, box, start } = await world();
	box.write("ü.txt", numbered(3));
	box.write("run.ps1", "\uFEFFa\r\nb\r\n");
	box.write("my shot.png", png());
	box.write(join(box.agentDir, "prompts/check.md"), "Check $@ now");
	commitAll(box);
	box.write("ü.txt", numbered(4));
	box.write("keys.env", "secret");
	const nvim = await start("plain");
	const message = await sent(nvim, model, '/check @diff @run.ps1:1-9 @"my shot.png"');
	expect(message).toMatch(/^Check @diff .* now\n.*\+\+\+ b\/ü.txt.*\+line 4\nUntracked: keys.env\n/s);
	expect(message).toMatch("```ps1\na\nb\n```");
	expect([message.includes("secret"), images(model)]).toEqual([false, 1]);
	await nvim.say("what of @buffer");
	await nvim.sees(/@buffer: this needs Neovim.*what of @buffer/s);
});

test("the prompt completes mentions and pastes the clipboard's image", async () => {
	const { model, box, neovim } = await world();
	const shot = box.write(join(box.base, "shot.png"), png());
	const script = `#!/bin/sh\ncase "$1" in --list-types) echo image/png ;; *) cat '${shot}' ;; esac\n`;
	chmodSync(box.write(join(box.base, "bin/wl-paste"), script), 0o755);
	box.write("a.txt", "text\n");
	const nvim = await neovim({ env: { PATH: `${box.base}/bin:${box.env.PATH}`, WAYLAND_DISPLAY: "stand-in" } });
	await open(nvim, "a.txt");
	await nvim.keys(":Pi<CR>@buf");
	await nvim.sees(/@buffer .*The file that you were last in.*\n.*@buffers/);
	await nvim.keys("fer");
	// On macOS, Pi reads the system's clipboard with no program in between.
	if (process.platform === "linux") {
		await nvim.keys(" <C-v>");
		await expect.poll(() => nvim.textOf("pinion-prompt")).toMatch(/^@buffer @\S+\.png $/);
	} else await nvim.keys(` @${shot} `);
	await nvim.keys("<CR>");
	await nvim.sees("(image)");
	await expect.poll(() => model.requests.length).toBe(1);
	expect([images(model), model.sent("user")[0].includes("\ntext\n")]).toEqual([1, true]);
});
