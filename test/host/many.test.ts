import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { call, gate } from "../support/model.ts";
import { hostOf, runs } from "../support/processes.ts";
import { PI, ROOT } from "../support/sandbox.ts";
import { world } from "../support/world.ts";

const status = (nvim) => nvim.lua('return require("pinion").status()');
const question = call("ask_user", { question: "Which colour?", options: ["Red", "Blue"] });

/** The host of a Neovim, which will not outlive the test even if it is detached. */
async function minded(nvim) {
	const pid = await hostOf(nvim);
	onTestFinished(() => void (runs(pid) && process.kill(pid)));
	return pid;
}

test("each tab has a session, and a hidden one says when it finishes or has a question", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	const [asking, finishing] = [gate(), gate()];
	model.script({ text: ["First is busy", asking], ...question }, { text: ["Second is busy", finishing] }, "Third");
	await nvim.command("Pi prompt first");
	await nvim.sees("First is busy");
	await nvim.command("tabnew | Pi prompt second");
	await nvim.sees("Second is busy");
	await nvim.command("Pi sessions new");
	await nvim.misses("Second is busy");
	await nvim.pi("prompt third");
	expect(model.sent("user")).toEqual(["third"]);
	asking.open();
	await nvim.sees("Pi has a question (:Pi sessions): first");
	expect(nvim.screen.text).not.toContain("Which colour?");

	await nvim.keys(":Pi sessions<CR>");
	await nvim.sees(/waiting +first[\s\S]*working +second[\s\S]*idle +third/);
	finishing.open();
	await nvim.sees(/idle +second/);
	await nvim.sees("Pi has finished: second");
	await nvim.focused();
	await nvim.keys("k");
	await nvim.sees("x end");
	await nvim.keys("x");
	await nvim.misses(/idle +second/);
	await nvim.keys("gg<CR>");
	await nvim.sees("Red");
	expect(await nvim.lua("return vim.fn.tabpagenr()")).toBe(1);
	await nvim.focused();
	await nvim.keys("<CR>");
	await nvim.settled(5);
	expect(model.sent("tool")[0]).toContain("Red");
	expect(await nvim.lua("return #vim.api.nvim_get_proc_children(vim.fn.getpid())")).toBe(1);
});

test("a session can start in a new worktree", async () => {
	const { model, box, neovim } = await world();
	const nvim = await neovim();
	await nvim.pi("sessions worktree fix");
	await nvim.sees("A worktree needs a git repository");
	box.git("init");
	box.git("commit", "--allow-empty", "-m", "first");
	await nvim.pi("sessions worktree --force");
	await nvim.sees("cannot be the name of a branch");
	await nvim.pi("sessions worktree fix/it");
	await nvim.sees(`${box.project.slice(-20)}-fix-it`);
	model.script(call("bash", { command: "git branch --show-current; pwd" }));
	await nvim.pi("prompt where?");
	expect(model.sent("tool")).toEqual([`fix/it\n${box.project}-fix-it\n`]);
});

test("a detached turn goes on, and a new Neovim finds all of it, with its question and draft", async () => {
	const { model, box, neovim } = await world({ settings: { extensions: [`${PI}/examples/extensions/question.ts`] } });
	box.write("a.txt", "old\n");
	const first = await neovim({ args: ["a.txt"] });
	const away = gate();
	const custom = call("question", { question: "Tea or coffee?", options: [{ label: "Tea" }] });
	model.script(
		{ text: ["Before", away, " and meanwhile"], ...call("write", { path: "a.txt", content: "new\n" }) },
		question,
		custom,
		call("bash", { command: "echo $NVIM" }),
		"All done",
	);
	await first.keys(":Pi<CR>go<CR>");
	await first.sees("Before");
	const host = await minded(first);
	await first.keys("my draft<Esc>:Pi detach<CR>:qa<CR>");
	await first.exited;
	away.open();
	await expect.poll(() => model.requests.length).toBe(2);
	expect(box.read("a.txt")).toBe("new\n");

	const second = await neovim();
	await second.keys(":Pi attach<CR>");
	await second.sees("Red");
	expect(await second.textOf("pinion-chat")).toContain("Before and meanwhile");
	expect(await second.textOf("pinion-prompt")).toBe("my draft");
	await second.focused();
	await second.keys("<CR>");
	await second.sees("Enter to select");
	await second.command("Pi detach");
	await second.misses("Enter to select");
	await second.command("Pi attach");
	await second.sees("Enter to select");
	await second.keys("<CR>");
	await second.sees("All done");
	// One for the detach, and one for the attach that saw the turn to its end.
	await second.settled(2);
	expect(model.sent("tool").at(-1).trim()).toBe(await second.lua("return vim.v.servername"));
	await second.stop();
	await expect.poll(() => runs(host)).toBe(false);
});

test("a detached host ends when it has been idle for the stated time, and not while it works", async () => {
	const { model, box, neovim } = await world();
	const nvim = await neovim();
	await nvim.lua('require("pinion").setup({ detached_minutes = 0.003 })');
	model.script(call("bash", { command: "touch started; sleep 1; touch finished" }));
	await nvim.command("Pi prompt go");
	await expect.poll(() => existsSync(`${box.project}/started`)).toBe(true);
	const host = await minded(nvim);
	await nvim.command("Pi detach");
	await expect.poll(() => runs(host)).toBe(false);
	expect([existsSync(`${box.project}/finished`), model.requests.length]).toEqual([true, 2]);
	await nvim.pi("attach");
	await nvim.sees(/No detached Pi is running|That Pi has ended/);
	expect(await status(nvim)).toMatchObject({ host: "stopped" });
});

test("a running turn survives :restart", async ({ skip }) => {
	const { model, box, neovim } = await world();
	const outer = await neovim({ plugins: [] });
	skip((await outer.lua("return vim.fn.exists(':restart')")) === 0, "this Neovim has no :restart");
	const rest = gate();
	model.script({ text: ["Before", rest, " and after"] });
	// :restart needs Neovim's own UI, which here runs in a terminal.
	const init = box.write("../init.lua", `vim.opt.runtimepath:prepend([[${ROOT}]])`);
	await outer.lua(
		"vim.fn.jobstart({ vim.v.progpath, '--clean', '-u', ... }, { term = true }); vim.cmd.startinsert()",
		init,
	);
	await outer.sees("[No Name]");
	await outer.keys(":Pi prompt go<CR>");
	await outer.sees("Before");
	await outer.keys(":restart Pi attach<CR>");
	await outer.misses("Before");
	rest.open();
	await outer.sees("Before and after");
	await outer.keys(":qa<CR>");
	await outer.sees("Process exited");
	expect(model.requests).toHaveLength(1);
});
