import { join } from "node:path";
import { expect, test } from "vitest";
import { REVIEW_ARGUMENTS } from "../../../node/features/editing/review/usage.ts";
import { answerIn } from "../../../node/features/rewrite/exchange.ts";
import { edit, numbered, open, quickfix } from "../../support/editing.ts";
import { gate } from "../../support/model.ts";
import { world } from "../../support/world.ts";

const block = (text) => `\`\`\`\n${text}\n\`\`\``;

/** Adds ways to run `:Pi edit` by keys, against a reply that may be held back. */
function rewriting(nvim, model) {
	const lines = () => nvim.lua("return vim.api.nvim_buf_get_lines(0, 0, -1, true)");
	async function rewrite(keys, reply, meanwhile) {
		const [held, asked, settled] = [gate(), model.requests.length, (await nvim.events("PinionSettled")).length];
		model.script(typeof reply === "string" ? { text: [held, reply] } : reply);
		await nvim.keys(`${keys}Pi edit improve<CR>`);
		await expect.poll(() => model.requests.length).toBe(asked + 1);
		const more = (await meanwhile?.()) ?? 0;
		held.open();
		await nvim.settled(settled + 1 + more);
	}
	return { rewrite, holds: (...expected) => expect.poll(lines).toEqual(expected) };
}

test("a reply's fence is taken off, and the selection's own are kept", () => {
	const answer = (reply, text = "x") => answerIn(reply, { text });
	expect(answer("Here:\r\n```lua\r\n  a\r\n```\r\nDone.")).toBe("  a");
	expect(answer("  a\n")).toBe("  a");
	expect(answer("```\n```")).toBe("");
	expect(answer("```md\nUse:\n```sh\nls\n```\n```")).toBe("Use:\n```sh\nls\n```");
	expect(answer("```sh\nls -l\n```", "```sh\nls\n```")).toBe("```sh\nls -l\n```");
	expect(answer("````\n```sh\nls -l\n```\n````", "```sh\nls\n```")).toBe("```sh\nls -l\n```");
	expect(() => answer(" \n")).toThrow("empty");
});

test(":Pi edit rewrites exactly the selection, beside the user's typing", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim({ width: 120 });
	const { rewrite, holds } = rewriting(nvim, model);
	await nvim.keys("ione twö<CR>three four<CR>five six<Esc>");

	await rewrite("gg0wvj0e:", block("2\n3"), async () => {
		await nvim.sees("Pi is rewriting this");
		await nvim.keys("ggOtop<Esc>GA!");
		await nvim.sees("six!");
	});
	expect(model.sent("user")[0]).toMatch(`The selection:\n${block("twö\nthree")}`);
	await nvim.keys("?<Esc>");
	await holds("top", "one 2", "3 four", "five six!?");
	await nvim.sees(/one twö\nthree four\none 2 .*\\k keep.*\\r revert/);
	await nvim.keys("\\r");
	await holds("top", "one twö", "three four", "five six!?");
	expect(await nvim.lua('return { vim.fn.maparg("\\\\r", "n"), vim.fn.winnr("$") }')).toEqual(["", 1]);

	await rewrite("2G0<C-v>jll:", block("ONE\nTHR"));
	await nvim.pi("review keep");
	await holds("top", "ONE twö", "THRee four", "five six!?");
	await nvim.misses("\\k keep");

	// Typing inside the range is merged, and where it clashes the model's text is only offered.
	await rewrite(":1,3", block("TOP\nONE twö\nTHRee four"), () => nvim.keys("3G0wimy <Esc>").then(() => 0));
	await holds("TOP", "ONE twö", "THRee my four", "five six!?");
	await nvim.keys("u");
	await holds("top", "ONE twö", "THRee my four", "five six!?");
	await nvim.misses("\\k keep");
	await rewrite(":1", "theirs", () => nvim.keys("1G0aX<Esc>").then(() => 0));
	await nvim.sees(/theirs\ntXop .*Pi's version is above/);
	await nvim.keys("\\k");
	await holds("theirs", "ONE twö", "THRee my four", "five six!?");

	await rewrite(":2,3", "```\n```");
	await holds("theirs", "five six!?");
	await nvim.keys("\\r");
	await rewrite(":1", "newer");
	await nvim.keys("1G0aX<Esc>\\r");
	await nvim.sees("You have edited these lines since");
	await nvim.keys("\\k");

	await rewrite(":1", "late", () => nvim.command("Pi abort").then(() => 1));
	await nvim.misses("Pi is rewriting");
	await rewrite(":1", { status: 400, error: "no credit" });
	await nvim.sees(/Nothing was rewritten: .*no credit/);
	await holds("nXewer", "ONE twö", "THRee my four", "five six!?");
	expect(await nvim.lua('return vim.fn.winnr("$")')).toBe(1);
});

test("a hunk that a save has reformatted is drawn and reverted whole", async () => {
	const { model, box, neovim } = await world();
	const nvim = await neovim({ width: 120 });
	const { rewrite, holds } = rewriting(nvim, model);
	await open(nvim, box.write("a.txt", "top,most\nmid\nold\nend\n"));
	await nvim.command(String.raw`autocmd BufWritePre * silent! %s/,/\r/g | silent! %s/new$/new;/`);
	await rewrite(":3", "a,new");
	await expect.poll(() => nvim.lua('return vim.fn.exists("#pinion.files")')).toBe(1);
	await nvim.keys("ggOtyped<Esc>:silent write<CR>");
	await holds("typed", "top", "most", "mid", "a", "new;", "end");
	await nvim.sees(/^mid *\nold *\na .*revert/m);
	await nvim.keys("\\r");
	await holds("typed", "top", "most", "mid", "old", "end");

	await rewrite(":5", "b,new");
	await nvim.keys("5G0a!<Esc>:silent write<CR>\\r");
	await nvim.sees("You have edited these lines since");
	await holds("typed", "top", "most", "mid", "b!", "new;", "end");
});

test("a hunk at the top of a window shows its old lines, and its revert leaves a saved buffer unmodified", async () => {
	const { model, box, neovim } = await world();
	const nvim = await neovim({ width: 120 });
	const { rewrite } = rewriting(nvim, model);
	const isModified = () => nvim.lua("return vim.bo.modified");
	await open(nvim, box.write("a.txt", numbered(200)));
	await rewrite("22Gzt:", "new");
	await nvim.sees(/^line 22 *\nnew .*revert/m);
	await nvim.pi("review revert");
	expect(await isModified()).toBe(false);

	await rewrite(":22", "new", () => nvim.keys("30GAtyped<Esc>").then(() => 0));
	await nvim.pi("review revert");
	expect(await isModified()).toBe(true);
});

test("the editor's commands go to the Pi that was last used, and settle once", async () => {
	const { model, box, start } = await world();
	box.write("a.txt", numbered(3));
	const nvim = await start("terminal", { width: 140 });
	const { rewrite, holds } = rewriting(nvim, model);
	model.script(edit("a.txt", "line 2", "two"), "Finished");
	await nvim.say("go");
	await nvim.sees("Changed 1 file");
	await nvim.keys("<C-\\><C-n>");
	await nvim.pi("nvim-changed-files");
	expect((await quickfix(nvim)).items).toEqual(["a.txt:2 modified"]);
	await nvim.pi("review");
	await nvim.sees("Reviewing 1 change");

	// A review and a rewrite share the keys of one buffer.
	await open(nvim, "a.txt");
	await rewrite(":3", "three");
	await nvim.keys("3G\\r2G");
	await holds("line 1", "two", "line 3");
	await nvim.pi("review comment why?");
	model.script({ text: [100, "Because"] });
	await nvim.pi("review send");
	await nvim.sees("Because");
	expect(await nvim.events("PinionSettled")).toHaveLength(5);

	model.script({ text: ["Endless", gate()] });
	await nvim.lua('vim.fn.chansend(vim.bo[vim.fn.bufnr("*term*")].channel, "more\\r")');
	await nvim.sees("Endless");
	await nvim.pi("abort");
	await nvim.sees("Operation aborted");

	await nvim.pi("undo");
	await nvim.sees(/─ *\n.*more/);
	await nvim.pi("cron remove 3f2a1c");
	await nvim.sees("No cron job has");
	expect(await nvim.textOf("pinion-chat")).toBe(null);
	await nvim.pi("name Mine");
	expect(await nvim.textOf("pinion-chat")).toContain("Mine");

	await nvim.pi("prompt hello");
	await nvim.command("Pi");
	await nvim.pi("review");
	await nvim.sees("Nothing to review");
	await nvim.pi("review keep");
	await nvim.sees("The cursor is on none of the agent's changes");
	const complete = (line) => nvim.lua('return vim.fn.getcompletion(..., "cmdline")', `Pi review ${line}`);
	const phrases = [...(await complete("")), ...(await complete("keep ")).flatMap((w) => [`keep ${w}`, `revert ${w}`])];
	expect(phrases.sort()).toEqual(REVIEW_ARGUMENTS.map(({ value }) => value).sort());
	expect(await complete("revert a")).toEqual(["all"]);
});

test("a command that cannot start shows why", async () => {
	const { box, neovim } = await world();
	box.write(join(box.home, ".pi/pi-config-settings.json"), { rewrite_enable: false });
	const nvim = await neovim({ width: 140 });
	await nvim.pi("edit");
	await nvim.sees("Say how to rewrite it");
	await nvim.pi("edit improve");
	await nvim.sees("There is no command nvim-edit");
	await nvim.misses("Pi is rewriting");
});
