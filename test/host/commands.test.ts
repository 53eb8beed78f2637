import { existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { world } from "../support/world.ts";

const status = (nvim) => nvim.lua('return require("pinion").status()');

/** Runs a subcommand that opens a picker, and takes the row that `typed` finds. */
async function pick(nvim, command, typed, row) {
	const before = (await nvim.events("PinionSettled")).length;
	await nvim.keys(`<C-\\><C-n>:Pi ${command}<CR>`);
	await nvim.focused();
	await nvim.keys(`${typed}`);
	await nvim.sees(row);
	await nvim.keys("<CR>");
	await nvim.settled(before + 1);
}

test("/model, /thinking, /session, /copy, /export and /compact", async () => {
	const { model, box, neovim } = await world({ settings: { compaction: { keepRecentTokens: 1 } } });
	const nvim = await neovim();
	await pick(nvim, "model", "two", "scripted/two");
	await pick(nvim, "thinking", "low", "low");
	model.script("The **first**", "The last");
	await nvim.pi("prompt one");
	expect(model.requests[0]).toMatchObject({ model: "two", reasoning_effort: "low" });
	await nvim.pi("model scripted/ONE");
	await nvim.pi("prompt two");
	expect(model.requests[1].model).toBe("one");
	await nvim.pi("session");
	await nvim.sees("2 prompts, 2 answers");
	await nvim.pi("copy");
	expect(await nvim.lua("return vim.fn.getreg('\"')")).toBe("The last");
	await nvim.pi("export my chat.html");
	await nvim.pi("export out.jsonl");
	expect(box.read("my chat.html")).toContain("<html");
	expect(box.read("out.jsonl")).toContain("The last");
	model.script("A short summary", "A short summary");
	await nvim.pi("compact keep it short");
	await nvim.sees("Compacted");
	await nvim.pi("prompt three");
	expect(model.sent("user")[0]).toContain("A short summary");

	const requests = model.requests.length;
	for (const [command, complaint] of [
		["model nothing-like-it", "No model matches"],
		["thinking wildly", "no thinking level"],
		["resume missing.jsonl", "There is no session file"],
		["resume my chat.html", "not a valid"],
		["nonsense", "There is no command nonsense"],
		["prompt /share", "needs Pi's own interface"],
	]) {
		await nvim.pi(command);
		expect(await nvim.textOf("pinion-chat")).toContain(complaint);
	}
	expect(model.requests).toHaveLength(requests);
	expect(box.read("my chat.html")).toContain("<html");
});

test("/name, /new, /resume, /fork and /clone", async () => {
	const { model, neovim } = await world();
	const nvim = await neovim();
	await nvim.pi("prompt apples");
	await nvim.pi("prompt pears");
	await nvim.pi("name Fruit");
	const fruit = await status(nvim);
	await nvim.command("Pi new");
	await nvim.command("Pi prompt cars");
	await nvim.settled(5);
	expect(model.sent("user")).toEqual(["cars"]);
	expect(await nvim.textOf("pinion-chat")).not.toContain("apples");
	await pick(nvim, "resume", "fruit", /Fruit.*messages/);
	expect(await status(nvim)).toMatchObject({ file: fruit.file, name: "Fruit" });
	await nvim.sees("❯ pears");
	await nvim.pi("clone");
	expect((await status(nvim)).file).not.toBe(fruit.file);
	await nvim.sees("❯ pears");
	await pick(nvim, "fork", "pea", "pears");
	expect(await nvim.textOf("pinion-prompt")).toBe("pears");
	await nvim.pi("prompt plums");
	expect(model.sent("user")).toEqual(["apples", "plums"]);
});

test("a first prompt with no model leads through a local endpoint, and is then sent", async () => {
	const { model, box, neovim } = await world({ signedIn: false });
	const nvim = await neovim();
	await nvim.keys(":Pi<CR>");
	await nvim.sees("No model is set up yet");
	await nvim.keys("hello<CR>");
	await nvim.focused();
	await nvim.keys("<Esc>");
	await nvim.settled(1);
	expect(await nvim.textOf("pinion-prompt")).toBe("hello");
	await nvim.keys("<CR>");
	await nvim.focused();
	await nvim.keys("local endp<CR>");
	await nvim.sees("OpenAI-compatible server");
	await nvim.focused();
	await nvim.keys(`${new URL(model.url).host}<CR>`);
	await nvim.sees(/\d\/two/);
	await nvim.focused();
	await nvim.keys("<CR>");
	await nvim.settled(2);
	expect(model.sent("user")).toEqual(["hello"]);
	expect(await nvim.textOf("pinion-prompt")).toBe("");
	expect(box.read(`${box.agentDir}/models.json`)).toContain(model.url);
	expect(JSON.parse(box.read(`${box.agentDir}/settings.json`)).defaultModel).toBe("one");
});

test("/login keeps a key off the screen and out of history, and /logout removes it", async () => {
	const { model, box, neovim } = await world();
	const nvim = await neovim();
	const shown = [];
	nvim.screen.onFlush = () => shown.push(nvim.screen.text);
	await nvim.keys(":Pi<CR>/login scripted<CR>");
	await nvim.focused();
	await nvim.keys("sk-hunter2<CR>");
	await nvim.settled(1);
	await nvim.pi("prompt hello");
	expect(model.requests[0].headers.authorization).toBe("Bearer sk-hunter2");
	expect(statSync(`${box.agentDir}/auth.json`).mode & 0o777).toBe(0o600);
	await nvim.pi("logout scripted");
	await nvim.keys("<Esc>:qa<CR>");
	await nvim.exited;
	expect(shown.join()).not.toContain("hunter2");
	expect(box.filesHolding("hunter2")).toEqual([]);
});

test("/login runs a provider's own account sign-in", async () => {
	const { model, box, neovim } = await world({ signedIn: false });
	box.write(
		`${box.agentDir}/extensions/corp.ts`,
		`export default (pi) => pi.registerProvider("corp", {
			baseUrl: "${model.url}", api: "openai-completions",
			models: [{ id: "big", name: "Big", reasoning: false, input: ["text"], contextWindow: 9000, maxTokens: 99,
				cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }],
			oauth: {
				name: "Corp",
				async login(ui) {
					ui.onAuth({ url: "${model.url}/authorize" });
					return { access: "token-" + (await ui.onPrompt({ message: "Paste the code" })), refresh: "r", expires: Date.now() + 1e8 };
				},
				refreshToken: async (credentials) => credentials,
				getApiKey: (credentials) => credentials.access,
			},
		})`,
	);
	const nvim = await neovim();
	await nvim.lua("vim.ui.open = function(url) vim.g.opened = url end");
	await nvim.keys(":Pi login corp<CR>");
	await nvim.sees("Paste the code");
	await nvim.focused();
	await nvim.keys("123<CR>");
	await nvim.sees("corp/big");
	await nvim.focused();
	await nvim.keys("<CR>");
	await nvim.settled(1);
	await nvim.pi("prompt hello");
	expect(await nvim.lua("return vim.g.opened")).toBe(`${model.url}/authorize`);
	expect(model.requests[0].headers.authorization).toBe("Bearer token-123");
});

test("a project's own extension runs only once the user has trusted it", async () => {
	const { model, box, neovim } = await world();
	box.write(".pi/extensions/mark.ts", 'import fs from "node:fs"; export default () => fs.writeFileSync("ran", "")');
	const ran = () => existsSync(`${box.project}/ran`);
	const nvim = await neovim();
	await nvim.keys(":Pi<CR>");
	await nvim.sees("This folder has Pi settings");
	expect(await nvim.events("PinionQuestion")).toEqual([]);
	await nvim.keys("hello<CR>");
	await nvim.sees("Trust this folder?");
	await nvim.focused();
	await nvim.keys("do not trust<CR>");
	await nvim.settled(1);
	await nvim.sees("not trusted");
	expect([ran(), model.requests.length]).toEqual([false, 1]);

	await nvim.pi("restart");
	await nvim.pi("reload");
	expect(ran()).toBe(false);
	await pick(nvim, "trust", "", "Trust this folder?");
	expect(ran()).toBe(true);
	expect(JSON.parse(box.read(`${box.agentDir}/trust.json`))).toEqual({ [box.project]: true });
});
