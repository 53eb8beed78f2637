import { existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { PLACES, world } from "../../support/world.ts";
import { declared, open, rpc } from "../drive.ts";
import { SHOP } from "./project.ts";

const QUESTION = "How is the invoice total computed?";
const REFUSAL = expect.stringMatching(/call trail_find_code[\s\S]*src\/billing\/invoice\.ts:4/);
const load = call("tool_search", { query: "trail code map", limit: 10 });
const bash = (command) => call("bash", { command });
const find = (query, more) => call("trail_find_code", { query, ...more });
const maps = (box) => `${box.home}/.local/state/pinion/trail`;

async function shop(options) {
	const place = await world(options);
	for (const [path, text] of Object.entries(SHOP)) place.box.write(path, text);
	for (const args of [["init"], ["add", "."], ["commit", "-m", "First"]]) place.box.git(...args);
	return place;
}

/** `turn(prompt, ...replies)` gives the results of the replies' calls. */
const turns =
	(model, pi) =>
	async (prompt, ...replies) => {
		model.script(...replies, "Done");
		await pi.say(prompt);
		return model.sent("tool").slice(-replies.length);
	};

test("the tools follow every change, keep to the project and outlive a damaged index", async () => {
	const { model, box } = await shop();
	const [pi, other] = [rpc(box), rpc(box)];
	const turn = turns(model, pi);
	await pi.say("/status");
	expect(existsSync(maps(box))).toBe(false);
	await Promise.all([pi.say("/trail invoice total"), other.say("/trail invoice total")]);
	for (const each of [pi, other]) expect(each.notices().at(-1)).toMatch(/^src\/billing\/invoice\.ts:4 /);

	symlinkSync(box.home, `${box.project}/away`);
	const [, ...results] = await turn(
		"go",
		load,
		call("trail_file_api", { path: "src/money.ts" }),
		call("trail_find_all", { pattern: "roundCents(", fixed: true, path: "src/billing" }),
		call("trail_find_all", { pattern: "roundCents(" }),
		call("trail_find_all", { pattern: "a".repeat(2001) }),
		call("trail_trace_calls", { symbol: "roundCents" }),
		call("trail_repo_map"),
		call("trail_repo_map"),
		call("trail_refresh"),
		...["..", "away", "/nowhere", "absent", "README.md"].map((path) => find("invoice", { path })),
	);
	expect(results).toEqual([
		"1-3 export function roundCents(amount: number)",
		"src/billing/invoice.ts:5 [computeInvoiceTotal] return roundCents(lines.reduce((a, b) => a + b, 0));",
		expect.stringContaining("Bad regex"),
		"The pattern is over 2000 characters.",
		"src/money.ts:1 function roundCents is called by:\n  src/billing/invoice.ts:5 computeInvoiceTotal",
		expect.stringContaining("src/billing/ (1 file) computeInvoiceTotal"),
		expect.stringContaining("Call trail_find_code"),
		"The map has 3 files.",
		...Array(3).fill(expect.stringContaining("is outside the project")),
		"absent does not exist.",
		expect.stringContaining("is not in the map"),
	]);

	const outside = (act, reply) => () => {
		act();
		return reply;
	};
	const changes = await turn(
		"go",
		call("edit", { path: "src/money.ts", edits: [{ oldText: "roundCents", newText: "giraffe" }] }),
		find("giraffe"),
		call("trail_blast_radius"),
		bash("echo 'def walrus(): pass' > new.py"),
		find("walrus"),
		outside(() => box.write("deep/er/zoo.py", "def okapi(): pass"), find("okapi")),
		outside(() => box.git("stash", "--include-untracked"), find("roundCents")),
		outside(() => writeFileSync(`${maps(box)}/${readdirSync(maps(box))[0]}`, "ruined".repeat(999)), find("roundCents")),
		call("trail_repo_map"),
	);
	expect(changes.slice(1)).toEqual([
		expect.stringMatching(/^src\/money\.ts:1 export function giraffe/),
		expect.stringContaining("computeInvoiceTotal uses roundCents"),
		expect.anything(),
		"new.py:1 def walrus(): pass",
		"deep/er/zoo.py:1 def okapi(): pass",
		...Array(2).fill(expect.stringMatching(/^src\/money\.ts:1 export function roundCents/)),
		expect.stringContaining("Call trail_find_code"),
	]);
});

test("with nothing watched, the map still follows edits, commands and branches", async () => {
	const { model, box } = await shop();
	box.write(`${maps(box)}-marks`, "in the way");
	const pi = rpc(box);
	const write = (path, content) => call("write", { path, content });
	const stash = () => {
		box.git("stash");
		return find("roundCents");
	};
	const results = await turns(model, pi)(
		"go",
		find("roundCents"),
		...[write("src/money.ts", "function giraffe() {}"), find("giraffe")],
		...[write("new.ts", "function okapi() {}"), find("okapi")],
		...[bash("echo 'def walrus(): pass' > new.py"), find("walrus")],
		stash,
	);
	const files = [2, 4, 6, 7].map((place) => results[place].split(":")[0]);
	expect(files).toEqual(["src/money.ts", "new.ts", "new.py", "src/money.ts"]);
	await pi.say("/status");
	expect(pi.notices().at(-1)).toMatch(/Code map: 5 files$/m);
});

test("the gate sends the first look at the code through the map, and nothing else", async () => {
	const { model, box } = await shop();
	const turn = turns(model, rpc(box));
	const read = (path) => call("read", { path });
	const [money, mail] = ["Math.round", "retryDelivery"].map((text) => expect.stringContaining(text));

	// While no map can be made, the gate is open.
	box.write(maps(box), "in the way");
	expect(await turn(QUESTION, read("src/mail.ts"))).toEqual([mail]);
	rmSync(maps(box));
	await turn("go", find("invoice"));
	expect(model.requests[0].bytes).toBeLessThan(12_000);
	expect(
		await turn(
			`${QUESTION}\nTake your time.`,
			read("src/mail.ts"),
			bash("grep -rn retry src"),
			bash("nek grep retry"),
			read("README.md"),
			bash("nek grep Shop --glob '*.md'"),
			bash("echo retryDelivery | grep retry"),
			find("mail"),
			read("src/mail.ts"),
		),
	).toEqual([
		REFUSAL,
		REFUSAL,
		REFUSAL,
		...Array(2).fill(expect.stringContaining("# Shop")),
		mail,
		expect.stringContaining("src/mail.ts"),
		mail,
	]);
	expect(model.sent("user").at(-1)).toMatch(/The code map suggests.*\nsrc\/billing\/invoice\.ts:4/);

	expect((await turn(QUESTION, read("src/billing/invoice.ts"), read("src/mail.ts")))[1]).toEqual(mail);
	expect(await turn("Thanks, carry on as you were", read("src/mail.ts"))).toEqual([mail]);
	expect(await turn("invoice", read("src/mail.ts"))).toEqual([mail]);
	expect(await turn(`${QUESTION} See mail.ts.`, read("src/mail.ts"), bash("rg round"))).toEqual([mail, REFUSAL]);

	// A subagent is not gated, has an overview of its own, and does not open its parent's gate.
	const task = call("subagent", { agent: "worker", task: "Look", estimatedSeconds: 1 });
	const before = model.requests.length;
	const overview = call("trail_repo_map");
	const child = [bash("nek grep Math"), overview, overview, "Looked"];
	const results = await turn(QUESTION, call("tool_search", { query: "subagent" }), task, ...child, bash("rg round"));
	expect(results.at(-1)).toEqual(REFUSAL);
	const seen = model.requests[before + 5].messages.filter(({ role }) => role === "tool").map(({ content }) => content);
	const lent = model.requests[before + 5].tools
		.map((tool) => tool.function.name)
		.filter((name) => /^trail_/.test(name));
	expect(lent.sort()).toEqual(
		["file_api", "find_all", "find_code", "repo_map", "trace_calls"].map((name) => `trail_${name}`),
	);
	expect(seen).toEqual([money, expect.stringContaining("3 files"), expect.stringContaining("Call trail_find_code")]);

	// In another worktree it has that one's map.
	box.git("worktree", "add", "../fix");
	box.write("../fix/zoo.py", "def walrus(): pass\n");
	const away = call("subagent", { agent: "worker", task: "Look", cwd: `${box.base}/fix`, estimatedSeconds: 1 });
	await turn("go", away, find("walrus"), "Looked");
	expect(model.requests.at(-2).messages.at(-1).content).toBe("zoo.py:1 def walrus(): pass");

	// A new Pi meets the map on disk. Without the tool that the gate asks for, there is no gate.
	expect(await turns(model, rpc(box))(QUESTION, read("src/mail.ts"))).toEqual([REFUSAL]);
	expect(await turns(model, rpc(box, { args: ["--tools", "read"] }))(QUESTION, read("src/mail.ts"))).toEqual([mail]);
	box.write(".pi/settings.json", {});
	const untrusted = rpc(box, { args: ["--no-approve"] });
	expect(await turns(model, untrusted)(QUESTION, read("src/mail.ts"))).toEqual([mail]);
	expect(declared(model)).not.toContain("trail_find_code");
	box.write(`${box.home}/.pi/pi-config-settings.json`, { trail_enable: false });
	expect(await turns(model, rpc(box, { args: ["--approve"] }))(QUESTION, read("src/mail.ts"))).toEqual([mail]);
	expect(declared(model)).not.toContain("trail_find_code");
});

test("pointers join a later request if there was no map, and a first prompt if an earlier session left one", async () => {
	const { model, box } = await shop();
	const first = rpc(box);
	const onceMapped = async () => {
		while (first.notices().at(-1)?.includes("Code map: 3 files") !== true) await first.say("/status");
		return bash("true");
	};
	await turns(model, first)(QUESTION, onceMapped, bash("true"));
	expect(model.requests).toHaveLength(3);
	expect(model.sent("user")).toEqual([QUESTION, expect.stringMatching(/^The code map suggests.*\nsrc\/billing/)]);
	const pi = rpc(box);
	await expect.poll(() => pi.say("/status").then(() => pi.notices().at(-1))).toContain("Code map: 3 files");
	await pi.say(QUESTION);
	expect(model.sent("user").at(-1)).toMatch(/The code map suggests.*\nsrc\/billing\/invoice\.ts:4/);
});

test("a prompt starts a large build, which shows its progress and misses no file", async () => {
	const { model, box } = await world();
	const filler = `// ${"padding ".repeat(100)}\n`.repeat(100);
	for (let n = 0; n < 45; n++) box.write(`src/f${n}.ts`, `${filler}function part${n}() {}\n`);
	const pi = rpc(box);
	await pi.say("go");
	const statuses = () => pi.of("extension_ui_request").filter(({ statusKey }) => statusKey === "trail");
	await expect.poll(() => statuses()[0]?.statusText).toMatch(/^indexing \d+%$/);
	const [, all] = await turns(model, pi)("go", load, call("trail_find_all", { pattern: "function" }));
	expect(all.split("\n")).toHaveLength(45);
	expect(statuses().at(-1).statusText).toBeUndefined();
});

test.each(PLACES)("/trail shows hits and the blast radius in %s", async (place) => {
	const here = await shop();
	const nvim = await open(here, place);
	const shows = (text) =>
		place === "plain"
			? nvim.sees(text)
			: expect
					.poll(() =>
						nvim.lua(
							"return vim.iter(vim.fn.getqflist()):map(function(e) return vim.fn.fnamemodify(vim.fn.bufname(e.bufnr), ':.') .. ':' .. e.lnum .. ' ' .. e.text end):join('\\n')",
						),
					)
					.toContain(text);
	await nvim.say("/trail where are messages sent again");
	await shows("src/mail.ts:2 export function retryDelivery()");
	here.box.write("src/money.ts", SHOP["src/money.ts"].replace("round(", "floor("));
	await nvim.say("/trail blast");
	await shows("src/billing/invoice.ts:5 computeInvoiceTotal uses roundCents");
	if (place === "plain") return;
	if (place === "chat") await nvim.settled(2).then(() => nvim.pi("reload"));

	// A save in the middle of a turn is in the next answer.
	const save = async () => {
		await nvim.lua(
			"local b = vim.fn.bufadd('src/mail.ts'); vim.fn.bufload(b); vim.fn.appendbufline(b, 0, 'function walrus() {}'); vim.api.nvim_buf_call(b, function() vim.cmd('write') end)",
		);
		return find("walrus");
	};
	here.model.script(find("mail"), save, "Finished");
	await nvim.say("go");
	await nvim.sees("Finished");
	expect(here.model.sent("tool").at(-1)).toBe("src/mail.ts:1 function walrus()");
});
