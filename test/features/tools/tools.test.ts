import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { rank } from "../../../node/features/tools/selector.ts";
import { call } from "../../support/model.ts";
import { PLACES, world } from "../../support/world.ts";
import { declared, open, rpc } from "../drive.ts";

const defaultsOf = (box) => `${box.home}/.pi/webui/settings.json`;
const selecting = (enabledTools, modelProfiles) => ({ resourceDefaults: { tools: { enabledTools }, modelProfiles } });
const tool = (name, more = "") =>
	`pi.registerTool({ name: "${name}", label: "x", description: "The ${name} gadget", parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "ran ${name}" }] }), ${more} });`;
const install = (box, name, body) =>
	box.write(`${box.agentDir}/extensions/${name}`, `export default (pi) => { ${body} }`);

async function toolsOfNextRequest(nvim, model) {
	const reply = `Reply ${model.requests.length}.`;
	model.script(reply);
	await nvim.say("hello");
	await nvim.sees(reply);
	return declared(model);
}

test.each(PLACES)("/tools in %s: scopes, search, bulk keys and saving", async (place) => {
	const setting = await world();
	const { model, box } = setting;
	box.write(defaultsOf(box), { theme: "dark", version: 9, ...selecting(["read", "gone", "bash"]) });
	const nvim = await open(setting, place);
	expect(await toolsOfNextRequest(nvim, model)).toEqual(["bash", "read"]);

	await nvim.say("/tools");
	await nvim.step("", "Tools setup");
	await nvim.step("<Down><CR>", "Use Pi runtime default");
	await nvim.step("<CR>", /2\/\d+ enabled · 1 unavailable kept/);
	await nvim.step(" Enabled", /❯ bash\s+Pi built-in\s+enabled.*\n.*read/);
	await nvim.sees("bulk actions affect all rows");
	await nvim.step("<CR>", /❯ read\s+Pi built-in\s+enabled/);
	await nvim.step("<C-u>taskget<CR>", /2\/\d+ enabled \(unsaved\)/);
	await nvim.sees(/TaskGet\s+pinion\.nvim/);
	await nvim.keys("<C-s>");
	await nvim.sees("selection saved");
	const saved = { theme: "dark", version: 9, ...selecting(["read", "TaskGet", "gone"]) };
	expect(JSON.parse(box.read(defaultsOf(box)))).toEqual(saved);
	expect(await toolsOfNextRequest(nvim, model)).toEqual(["TaskGet", "read"]);

	await nvim.say("/tools");
	await nvim.step("", "Tools setup");
	await nvim.step("<CR>", "Use inherited defaults");
	await nvim.step("<CR>", /2\/\d+ enabled/);
	await nvim.step("<C-a>", /(\d+)\/\1 enabled/);
	await nvim.step("<Esc>", "Use inherited defaults");
	await nvim.step("<CR>", /2\/\d+ enabled/);
	await nvim.step("<C-x>", / 0\/\d+ enabled/);
	await nvim.keys("<C-s>");
	await nvim.misses("Tools Configuration");
	expect(await toolsOfNextRequest(nvim, model)).toEqual([]);
	if (place === "terminal") return;

	await nvim.say("/tools");
	await nvim.step("", "Tools setup");
	await nvim.step("model def<CR>", "scripted/two");
	await nvim.step("<CR>", "Use inherited defaults");
	await nvim.step("<CR>", /2\/\d+ enabled/);
	await nvim.step("grep<CR>", /3\/\d+ enabled/);
	await nvim.keys("<C-s>");
	await nvim.misses("Tools Configuration");
	await nvim.say("/tools");
	await nvim.step("", "Tools setup");
	await nvim.step("<CR>", "Use inherited defaults");
	await nvim.step("<Down><CR>", "was removed");
	expect(await toolsOfNextRequest(nvim, model)).toEqual(["TaskGet", "grep", "read"]);
	if (place === "chat") {
		await expect.poll(() => nvim.lua("return vim.bo.filetype")).not.toBe("pinion-view");
		await nvim.pi("reload");
		expect(await toolsOfNextRequest(nvim, model)).toEqual(["TaskGet", "grep", "read"]);
	}
	await nvim.say("/model scripted/two");
	await nvim.sees(/\btwo\b/);
	expect(await toolsOfNextRequest(nvim, model)).toEqual(["TaskGet", "read"]);

	await nvim.say("/tools");
	await nvim.step("", "Tools setup");
	await nvim.step("<Down><CR>", "Use Pi runtime default");
	await nvim.step("<Down><CR>", "Global default: the selection was removed");
	expect(await toolsOfNextRequest(nvim, model)).toEqual(expect.arrayContaining(["bash", "edit", "tool_search"]));
	expect(declared(model)).not.toContain("TaskGet");

	await nvim.say("/tools");
	await nvim.step("", "Tools setup");
	await nvim.step("<CR>", "Use inherited defaults");
	await nvim.keys("<C-c>");
	await nvim.misses(/Use inherited defaults|Tools setup/);
});

test.each(["chat", "plain"])(
	"in %s an excluded tool stays out, however it is switched on or reached",
	async (place) => {
		const setting = await world();
		const { model, box } = setting;
		const deferred = 'exposure: "deferred"';
		install(
			box,
			"pushy.js",
			`${tool("wanted", deferred)} ${tool("secret", deferred)}
		pi.registerTool({ name: "relay", label: "x", description: "x", parameters: { type: "object", properties: {} }, execute: async (...args) => (await args[4].executeTool("secret", {})).result });
		const push = () => { ${tool("late", 'promptSnippet: "Comes late"')} pi.setActiveTools([...pi.getActiveTools(), "bash"]); };
		pi.on("before_agent_start", push); pi.on("tool_result", push);`,
		);
		box.write(defaultsOf(box), selecting(["read", "tool_search", "codemode", "wanted", "relay"]));
		const nvim = await open(setting, place);
		const script = call("codemode", { code: "return [ALL_TOOLS, Object.keys(tools), await searchTools('gadget')];" });
		model.script(
			call("tool_search", { query: "secret gadget", limit: 1 }),
			call("wanted"),
			script,
			call("relay"),
			"Done",
		);
		await nvim.say("go");
		await nvim.sees("Done");
		expect(declared(model)).toEqual(["codemode", "read", "relay", "tool_search", "wanted"]);
		const system = JSON.stringify(
			model.requests.map(({ messages }) => messages.filter(({ role }) => /system|developer/.test(role))),
		);
		expect(system).not.toMatch(/secret|Comes late|- bash:/);
		const [found, ran, listed, blocked] = model.sent("tool");
		expect(found).not.toContain("secret");
		expect(ran).toBe("ran wanted");
		expect(listed).toContain("wanted");
		expect(listed).not.toMatch(/secret|TaskGet/);
		expect(blocked).toContain('Tool "secret" is disabled by the effective /tools selection.');
	},
);

test("a T3 session follows the defaults and keeps T3's tools; other RPC clients are left alone", async () => {
	const { model, box } = await world();
	const bridge = box.write(
		`${box.base}/pi-t3-mcp-extension.ts`,
		`export default (pi) => { ${tool("mcp__t3-code__preview")} }`,
	);
	const t3 = { T3_MCP_URL: model.url, T3_MCP_BEARER_TOKEN: "token", T3_PI_RUNTIME_MODE: "auto" };
	box.write(defaultsOf(box), selecting([]));
	const pi = rpc(box, { args: ["-e", bridge], env: t3 });
	await pi.say("one");
	expect(declared(model)).toEqual(["mcp__t3-code__preview"]);
	box.write(
		defaultsOf(box),
		selecting([], [{ provider: "scripted", modelId: "one", tools: { enabledTools: [" ls ", 1] } }]),
	);
	await pi.say("two");
	expect(declared(model)).toEqual(["ls", "mcp__t3-code__preview"]);
	box.write(defaultsOf(box), "{ broken");
	await pi.say("three");
	expect(declared(model)).toEqual(["ls", "mcp__t3-code__preview"]);
	expect(pi.notices().at(-1)).toMatch(/^Tool defaults could not be read: .*settings\.json/);

	truncateSync(defaultsOf(box), 2 ** 24 + 1);
	await pi.say("again");
	expect(pi.notices().at(-1)).toContain("it is over 16 MB");

	box.write(defaultsOf(box), selecting([]));
	await pi.quit();
	const other = rpc(box, { args: ["--continue"], env: { ...t3, T3_PI_RESOURCE_PROFILES: "t3-v1" } });
	await other.say("four");
	expect(declared(model)).toEqual(expect.arrayContaining(["bash", "read", "tool_search"]));
	expect(declared(model)).not.toContain("ls");
	await other.say("/tools");
	expect(other.notices()).toEqual(["/tools is available in interactive TUI mode only."]);
});

test("search ranks names, then discovery, then descriptions, and four keywords only sort", () => {
	const rows = [
		{ name: "a", discovery: "cli", description: "reads the wiki" },
		{ name: "b", discovery: "npm:wiki", description: "" },
		{ name: "w_i_k_i_x", discovery: "Auto", description: "" },
		{ name: "wiki", discovery: "Pi built-in", description: "pages" },
	];
	const names = (query) =>
		rank(rows, query, (row) => (row.name === "b" ? "enabled" : "disabled")).map((row) => row.name);
	expect(names("WIKI").slice(2)).toEqual(["b", "a"]);
	expect(names("wiki/pages")).toEqual(["wiki"]);
	expect(names("enabled")).toEqual(["b", "a", "w_i_k_i_x", "wiki"]);
	expect(names("disabled")).toEqual(["a", "w_i_k_i_x", "wiki", "b"]);
	expect(names(" auto ")).toEqual(["w_i_k_i_x", "a", "b", "wiki"]);
	expect(names("pi   BUILT-IN")).toEqual(["wiki", "a", "b", "w_i_k_i_x"]);
	expect(names("enable")).toEqual([]);
});

test("other extensions' tools and commands win, which is said once; the rest load on demand", async () => {
	const { model, box } = await world();
	const command = 'pi.registerCommand("status", { handler: async (_, ctx) => ctx.ui.notify("theirs") });';
	install(box, "rival.js", `${tool("ask_user")} pi.on("session_start", () => { ${tool("TaskCreate")} ${command} });`);
	const pi = rpc(box);
	model.script(call("ask_user"), call("TaskCreate"));
	await pi.say("go");
	await pi.say("/status");
	expect(model.sent("tool")).toEqual(["ran ask_user", "ran TaskCreate"]);
	expect(pi.notices()).toEqual([
		expect.stringMatching(/leaves TaskCreate, ask_user, \/status to .*rival\.js/),
		"theirs",
	]);
	const [first] = model.requests;
	expect(first.bytes).toBeLessThan(12_000);
	expect(declared(model)).not.toContain("TaskList");
	expect(first.messages[0].content).toMatch(/tool_search when you need them:(\n- .*)*\n- tasks: /);
	const again = rpc(box);
	await again.say("/status");
	expect(again.notices()).toEqual(["theirs"]);
});

test("a package that takes many names is told of in one short line", async () => {
	const { box } = await world({ settings: { packages: ["./rivals"] } });
	const names = ["tasks", "cron", "coms", "memory", "trail", "repair", "status"];
	for (const name of names) {
		const source = `export default (pi) => pi.registerCommand("${name}", { handler: async () => {} });`;
		box.write(`${box.agentDir}/rivals/extensions/${name}.js`, source);
	}
	const pi = rpc(box);
	await pi.say("/status");
	expect(pi.notices()).toEqual([expect.stringMatching(/^pinion.nvim leaves (\S+ ){5}and 2 more to ~\S+\/rivals\.$/)]);
});
