import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { call, gate } from "../support/model.ts";
import { hostOf, runs } from "../support/processes.ts";
import { PI_CLI, ROOT } from "../support/sandbox.ts";
import { world } from "../support/world.ts";

const status = (nvim) => nvim.lua('return require("pinion").status()');

test.each([
	["Neovim quits", (nvim) => nvim.keys(":qa!<CR>")],
	["Neovim is killed", (nvim) => nvim.stop()],
	["the host is killed", (_nvim, host) => process.kill(host, "SIGKILL")],
])("the host, its socket and its shell commands go when %s", async (_name, end) => {
	const { model, box, neovim } = await world();
	const nvim = await neovim();
	model.script(
		call("bash", { command: "sleep 600 >/dev/null 2>&1 & echo $! >background" }),
		call("bash", { command: "trap '' TERM; sleep 600 & echo $! >tmp; mv tmp foreground; wait" }),
	);
	await nvim.command("Pi prompt go");
	await expect.poll(() => existsSync(`${box.project}/foreground`)).toBe(true);
	const pids = [await hostOf(nvim), Number(box.read("background")), Number(box.read("foreground"))];
	const sockets = () => readdirSync(box.env.TMPDIR).filter((name) => existsSync(`${box.env.TMPDIR}/${name}/host.sock`));
	const folder = `${box.env.TMPDIR}/${sockets()[0]}`;
	expect(statSync(folder).mode & 0o777).toBe(0o700);
	expect(pids.filter(runs)).toEqual(pids);
	await end(nvim, pids[0]);
	await expect.poll(() => pids.filter(runs)).toEqual([]);
	expect(existsSync(folder)).toBe(false);
});

test("when the host dies the chat says so and keeps everything, and the next prompt resumes the session", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	model.script("First answer", { text: ["Half of the second", gate()] });
	await nvim.pi("prompt one");
	const { sessionId } = await status(nvim);
	await nvim.keys(":Pi prompt<CR>two<CR>");
	await nvim.sees("Half of the second");
	await nvim.keys("queued<M-CR>");
	await nvim.sees("Follow-up: queued");
	await nvim.keys("draft");
	await nvim.sees("draft");
	process.kill(await hostOf(nvim), "SIGKILL");
	await nvim.sees("The host was killed");
	await nvim.settled(4);
	expect(await nvim.textOf("pinion-chat")).toMatch(/Half of the second\n✗/);
	expect(await nvim.textOf("pinion-prompt")).toBe("draft\n\nqueued");
	await nvim.keys("<CR>");
	await nvim.settled(5);
	expect(model.sent("user")).toEqual(["one", "two", "draft\n\nqueued"]);
	expect(await nvim.textOf("pinion-chat")).toMatch(/First answer[\s\S]*Half of the second\n\n! The answer was cut off/);

	const before = await hostOf(nvim);
	model.script({ text: ["Half of the third", gate()] });
	await nvim.keys("three<CR>");
	await nvim.sees("Half of the third");
	await nvim.command("Pi restart");
	await nvim.settled(7);
	expect(runs(before)).toBe(false);
	expect((await nvim.textOf("pinion-chat")).match(/Half of the \w+/g)).toEqual([
		"Half of the second",
		"Half of the third",
	]);
	expect(await status(nvim)).toMatchObject({ sessionId, host: "running" });
});

test("a session that is open elsewhere is forked, not shared", async () => {
	const { model, box, neovim } = await world();
	const [first, second] = await Promise.all([neovim(), neovim()]);
	await first.pi("prompt one");
	const { file } = await status(first);
	const stored = box.read(file);
	await second.command(`Pi resume ${file}`);
	await second.sees("has this session open");
	await second.focused();
	await second.keys("<Esc>");
	await second.misses("has this session open");
	for (const writing of ["name mine", "model two", "thinking low", "prompt !true"]) await second.pi(writing);
	expect((await second.textOf("pinion-chat")).match(/cannot be changed here/g)).toHaveLength(4);
	await second.keys(":Pi prompt<CR><C-u>two<CR>");
	await second.focused();
	await second.keys("<Esc>");
	await second.settled(7);
	await expect.poll(() => second.textOf("pinion-prompt")).toBe("two");
	await second.keys("<CR>");
	await second.focused();
	await second.keys("<CR>");
	await second.settled(8);
	expect(model.sent("user")).toEqual(["one", "two"]);
	expect((await status(second)).file).not.toBe(file);

	const print = () =>
		execFileSync(process.execPath, [PI_CLI, "-e", ROOT, "--session", file, "-p", "x"], {
			env: box.env,
			cwd: box.project,
			input: "",
			stdio: "pipe",
		});
	expect(print).toThrow("has this session open");
	expect(box.read(file)).toBe(stored);
});

test("entries that another program added are reloaded before the next prompt", async () => {
	const { model, box, neovim } = await world();
	const nvim = await neovim();
	await nvim.pi("prompt one");
	const { file } = await status(nvim);
	const { id, timestamp } = JSON.parse(box.read(file).trim().split("\n").at(-1));
	const message = { role: "user", content: "from elsewhere", timestamp: Date.now() };
	appendFileSync(file, `${JSON.stringify({ type: "message", id: "foreign1", parentId: id, timestamp, message })}\n`);
	box.write("a.txt", "the file's text");
	await nvim.command("Pi prompt two @a.txt:1");
	await nvim.focused();
	await nvim.keys("<CR>");
	await nvim.settled(2);
	expect(model.sent("user")).toEqual(["one", "from elsewhere", expect.stringMatching(/^two.*the file's text/s)]);
	expect((await status(nvim)).file).toBe(file);
});

test("a new host mends the session's file or starts anew, and a deleted folder is named", async () => {
	const { model, box, neovim } = await world();
	const cwd = dirname(box.write("part/a.txt", ""));
	box.git("init");
	const nvim = await neovim({ cwd });
	await nvim.pi("resume .");
	await nvim.sees("There is no session file");
	await nvim.pi("prompt one");
	const { file } = await status(nvim);
	box.write(file, box.read(file).replace(/.*/, "torn"));
	await nvim.pi("restart");
	await nvim.pi("prompt two");
	expect(await nvim.textOf("pinion-chat")).toContain("replaced the lost header");
	expect(model.sent("user")).toEqual(["one", "two"]);

	box.write(file, "not a session\n");
	await nvim.pi("restart");
	await nvim.sees("This is a new session");
	expect(box.read(file)).toBe("not a session\n");

	rmSync(cwd, { recursive: true });
	await nvim.pi("prompt three");
	expect(await nvim.textOf("pinion-chat")).toContain("is gone");
	expect(await nvim.textOf("pinion-prompt")).toBe("three");
	await nvim.command(`cd ${box.project}`);
	await nvim.pi("prompt four");
	expect(await status(nvim)).toMatchObject({ cwd: box.project });
	expect(model.sent("user")).toEqual(["four"]);
});

test("a Neovim that is busy while the host starts gets its answer", async () => {
	const { neovim } = await world();
	const nvim = await neovim();
	await nvim.lua(`vim.cmd("Pi prompt hello")
		vim.wait(30000, function() return require("pinion.host").status() == "running" end, 1)
		vim.uv.sleep(1500)`);
	await nvim.settled(1);
	await nvim.sees(/hello.*\bok\b/s);
});

test("the remote plugin file is silent and harmless when Neovim's provider loads it", () => {
	const script = `const plugin = require(${JSON.stringify(`${ROOT}/rplugin/node/pinion.cjs`)}); plugin({}); process.stderr.write(typeof plugin)`;
	expect(execFileSync(process.execPath, ["-e", script], { encoding: "utf8", stdio: "pipe" })).toBe("");
});
