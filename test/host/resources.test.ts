import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../support/model.ts";
import { ROOT } from "../support/sandbox.ts";
import { world } from "../support/world.ts";

const MCP_SERVER = `
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
	const { id, method, params } = JSON.parse(line);
	const results = {
		initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
		"tools/list": { tools: [{ name: "shout", description: "Shout", inputSchema: { type: "object" } }] },
		"tools/call": { content: [{ type: "text", text: "HELLO FROM MCP" }] },
	};
	const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "No such method" } };
	if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;

test("the user's context files, skills, templates, model scope, session folder and MCP servers all apply", async () => {
	const settings = { enabledModels: ["scripted/two"], sessionDir: "~/my-sessions", packages: [ROOT] };
	const { model, box, neovim } = await world({ settings });
	box.write("AGENTS.md", "Always rhyme.");
	box.write(`${box.agentDir}/skills/tidy/SKILL.md`, "---\nname: tidy\ndescription: Tidies up\n---\nSweep the floor.");
	box.write(`${box.agentDir}/prompts/greet.md`, "Greet $1 warmly");
	const server = { command: process.execPath, args: [box.write("../mcp.cjs", MCP_SERVER)], exposure: "direct" };
	box.write(`${box.agentDir}/mcp.json`, { mcpServers: { loud: server } });
	const nvim = await neovim();
	await nvim.keys(":Pi mcp<CR>");
	await nvim.sees(/loud.*connected/);
	await nvim.keys("<Esc>");
	await nvim.settled(1);
	model.script(call("mcp__loud__shout"));
	await nvim.pi("greet Ada");
	expect(model.sent("tool")).toEqual(["HELLO FROM MCP"]);
	await nvim.pi("skill:tidy now");
	expect(model.sent("user")).toEqual(["Greet Ada warmly", expect.stringContaining("Sweep the floor.")]);
	await nvim.sees("❯ /skill:tidy now");
	expect(model.requests[0].model).toBe("two");
	expect(JSON.stringify(model.requests[0].messages[0])).toContain("Always rhyme.");
	expect(await nvim.lua('return require("pinion").status().file')).toContain(`${box.home}/my-sessions/`);
	// The package is installed as well, and still loads once.
	expect(await nvim.lua('return vim.fn.getcompletion("Pi session-", "cmdline")')).toEqual(["session-sync"]);
});

test("requests go through the proxy in Pi's settings", async () => {
	const tunnels = [];
	const proxy = createServer().on("connect", (request, client) => {
		tunnels.push(request.url);
		const upstream = connect(Number(request.url.split(":")[1]), "127.0.0.1", () => {
			client.write("HTTP/1.1 200 OK\r\n\r\n");
			client.pipe(upstream).pipe(client);
		});
		for (const socket of [client, upstream]) socket.on("error", () => {});
	});
	await once(proxy.listen(0, "127.0.0.1"), "listening");
	onTestFinished(() => void proxy.close());
	const { model, neovim } = await world({ settings: { httpProxy: `http://127.0.0.1:${proxy.address().port}` } });
	const nvim = await neovim();
	// An open chat rehearses a request, which reaches neither the proxy nor the model.
	await nvim.command("Pi");
	await nvim.sees("one");
	await nvim.pi("prompt hello");
	expect(model.requests).toHaveLength(1);
	expect(tunnels).toEqual([new URL(model.url).host]);
});
