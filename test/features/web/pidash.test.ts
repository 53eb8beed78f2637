import { once } from "node:events";
import { createServer, get } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { stopServer } from "../../support/browser.ts";
import { call, gate } from "../../support/model.ts";
import { load, routeChildren } from "../children.ts";
import { rpc } from "../drive.ts";
import { browserTest, LINK, visit, webWorld } from "./pages.ts";

const PNG = Buffer.from(
	"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
	"base64",
);

function footer(pi) {
	const statuses = pi.of("extension_ui_request").filter(({ method }) => method === "setStatus");
	return Object.fromEntries(statuses.map(({ statusKey, statusText }) => [statusKey, statusText]));
}

test("the server starts only when asked, wants its token and its own origin, and stops", async () => {
	const { box, model } = await webWorld();
	const taken = createServer().listen(0, "127.0.0.1");
	onTestFinished(() => taken.close());
	await once(taken, "listening");
	const blocked = rpc(box, { env: { PI_PIDASH_PORT: String(taken.address().port), PI_PIDIFF_ENABLE: "false" } });
	for (const command of ["/pidash", "/pidash start", "/pidiff start"]) await blocked.say(command);
	expect(blocked.notices().join("\n")).toMatch(/not running.*\nPort \d+ is in use.*\npidiff is switched off/);

	const pi = rpc(box);
	await pi.say("/pidash start");
	const link = new URL(LINK.exec(pi.notices().at(-1))[0]);
	const token = new URLSearchParams(link.hash.slice(1)).get("token");
	const authorization = `Bearer ${token}`;
	const status = async (path, headers) =>
		(await once(get(link.origin + path, { headers, agent: false }), "response"))[0].resume().statusCode;
	expect([
		await status("/api/sessions"),
		await status("/api/sessions", { authorization: "Bearer guess" }),
		await status("/api/sessions", { authorization, host: "example.com" }),
		await status("/api/sessions", { authorization, origin: "http://127.0.0.1:1" }),
		await status("/api/sessions", { authorization }),
	]).toEqual([401, 401, 403, 403, 200]);
	const sessions = async () =>
		(await (await fetch(`${link.origin}/api/sessions`, { headers: { authorization } })).json()).sessions.length;
	await expect.poll(sessions).toBe(2);
	await pi.say("/pidiff start");
	await expect.poll(() => footer(pi)).toEqual({ "8-diff": "🌐 pidiff", "9-pidash": "🌐 pidash" });
	await expect.poll(() => footer(blocked)).toEqual({ "9-pidash": "🌐 pidash" });
	await pi.say("/pidiff stop");
	await expect.poll(() => footer(pi)).toEqual({ "9-pidash": "🌐 pidash" });
	blocked.kill();
	await expect.poll(sessions).toBe(1);
	await pi.say("hello");
	expect([JSON.stringify(model.requests).includes(token), box.filesHolding(token)]).toEqual([false, []]);

	await pi.say("/pidash restart");
	const { origin } = new URL(LINK.exec(pi.notices().at(-1))[0]);
	expect((await fetch(`${origin}/api/sessions`, { headers: { authorization } })).status).toBe(401);
	await pi.say("/pidash stop");
	await expect(fetch(origin)).rejects.toThrow();
	await expect.poll(() => footer(pi)).toEqual({});
});

browserTest(
	"a browser follows a chat, prompts, steers, answers, stops and kills, across a lost connection",
	async () => {
		const { box, model, start } = await webWorld();
		box.write("a.txt", "<b>file</b>");
		box.write(
			`${box.agentDir}/extensions/other.ts`,
			`export default (pi) => pi.registerCommand("other", { handler: async (_args, { ui }) =>
				ui.notify([await ui.confirm("Go on?", "Surely"), await ui.editor("Edit", "a"), await ui.input("Name")].join("|")) });`,
		);
		const nvim = await start("chat");
		await nvim.lua("vim.ui.open = function(url) _G.opened = url end");
		await nvim.pi("pidash open");
		const opened = await nvim.lua("return opened");
		expect(opened).not.toContain("token=");
		const page = await visit(opened);
		const send = async (text) => {
			await page.getByLabel("Prompt").fill(text);
			await page.keyboard.press("Enter");
			await expect.poll(() => page.getByLabel("Prompt").inputValue()).toBe("");
		};

		const held = gate();
		const markup = "<img src=x onerror=alert(1)> ![far](http://127.0.0.1:1/a.png) [run](javascript:alert(1))";
		model.script(
			{ thinking: "Let me see.", ...call("read", { path: "a.txt" }) },
			{ text: [`**Bold** ${markup}\n\n\`\`\`ts\nconst first = 1;\n\`\`\`\n\n`, held, "Second half."] },
			call("ask_user", { question: "Which colour?", options: ["Red", "Green"] }),
			"Green it is.",
		);
		await page.getByLabel("Model").selectOption("scripted/two");
		await page.locator("[type=file]").setInputFiles({ name: "dot.png", mimeType: "image/png", buffer: PNG });
		await send("Look at this");
		await page.sees(/Thinking\s+read a.txt\s+Bold <img src=x[\s\S]*const first/);
		await page.sees("working", "nav");
		expect(await page.locator(".transcript img, .transcript [href^=javascript]").count()).toBe(0);
		expect(model.requests[0].model).toBe("two");
		expect(JSON.stringify(model.requests[0].messages)).toContain("data:image/png;base64");
		await send("And ask me");
		await page.context().setOffline(true);
		held.open();
		await nvim.sees("Which colour?");
		await page.context().setOffline(false);
		await page.sees("waiting", "nav");
		await page.press("Green");
		await page.sees("Green it is.");
		expect(model.sent("tool").at(-1)).toContain("Green");
		await nvim.misses("Type my own");
		expect((await page.locator(".transcript").innerText()).match(/const first|Second half|And ask me/g)).toEqual([
			"const first",
			"Second half",
			"And ask me",
		]);

		routeChildren(model, () => ({ text: [gate()] }));
		model.script(
			call("tool_search", { query: "TaskCreate" }),
			call("TaskCreate", { subject: "Paint the shed", description: "Green" }),
			load,
			call("subagent", { agent: "worker", task: "Wait", name: "Sleeper", cwd: ".", async: true }),
			call("ask_user", { question: "What is it called?" }),
			{ text: ["Endless", gate()] },
		);
		await send("More");
		await page.sees(/Paint the shed[\s\S]*Sleeper/, "aside");
		await page.press("Answer");
		await page.sees("This needs an answer.");
		await page.look("pidash");
		await nvim.focused();
		await nvim.keys("Shed<CR>");
		await page.sees("Endless");
		expect(await page.locator(".question").count()).toBe(0);
		await page.press("Stop");
		await page.sees("Stopped.");
		await page.press("Kill Sleeper");
		await page.sees(/Sleeper\s+failed/, "aside");

		await send("/other");
		await page.press("Yes");
		await expect.poll(() => page.getByLabel("Your answer").inputValue()).toBe("a");
		await page.getByLabel("Your answer").fill("b");
		await page.press("Answer");
		await page.sees("Name", ".question");
		await page.press("Cancel");
		await nvim.sees("true|b|");

		await page.getByLabel("Prompt").fill("/nonsense");
		await page.keyboard.press("Enter");
		await page.sees("/nonsense is not a command");
		await page.reload();
		await expect.poll(() => page.getByLabel("Prompt").inputValue()).toBe("/nonsense");
	},
);

browserTest("Pi's own UI is answered and stopped, and a draft outlives /reload, /new and a killed server", async () => {
	const { box, model, start } = await webWorld();
	const nvim = await start("plain", { width: 80, height: 40 });
	await nvim.say("/pidash start");
	await nvim.sees(/token=[\w-]{22}/);
	const page = await visit(LINK.exec(nvim.screen.text)[0]);
	const prompt = page.getByLabel("Prompt");
	model.script(call("ask_user", { question: "Which?", options: ["Red", "Green"] }), { text: ["Endless", gate()] });
	await prompt.fill("Ask me");
	await page.press("Send");
	await page.press("Green");
	await page.sees("Endless");
	await prompt.fill("Later");
	await page.press("Send after");
	await page.sees("Waiting: Later");
	await page.press("Stop");
	await page.sees("Stopped.");
	await expect.poll(() => prompt.inputValue()).toBe("Later");

	await nvim.sees("Later");
	await nvim.keys("<C-u>");
	await nvim.say("/reload");
	await nvim.sees("Reloaded");
	await nvim.say("/new");
	await page.sees("This session has ended");
	await page.press(/^New session/);
	await page.press(/ended session's draft: Later/);
	await expect.poll(() => prompt.inputValue()).toBe("Later");

	stopServer(box, "SIGKILL");
	await page.sees("The server does not answer");
	await nvim.say("/pidash start");
	await nvim.sees(LINK);
	await page.goto(LINK.exec(nvim.screen.text)[0]);
	await page.sees("Nothing has been said yet.");
});
