import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { parseAgent } from "../../node/features/agents/catalog.ts";
import { call, gate, textOf } from "../support/model.ts";
import { runs } from "../support/processes.ts";
import { PI } from "../support/sandbox.ts";
import { PLACES, world } from "../support/world.ts";
import { load, routeChildren } from "./children.ts";
import { declared, open, rpc } from "./drive.ts";

const sync = (args) => call("subagent", { estimatedSeconds: 5, ...args });
const examples = (...names) => ({ extensions: names.map((name) => `${PI}/examples/extensions/${name}`) });
const results = (model) => model.sent("user").filter((text) => text.startsWith("Background work"));

test.each(PLACES)(
	"a child passes the user's own gates under its name, and its work is the session's (%s)",
	async (place) => {
		const scene = await world({ settings: examples("permission-gate.ts", "protected-paths.ts") });
		const { model, box } = scene;
		box.write("sub/doomed/file", "");
		box.write("sub/AGENTS.md", "Rules of the subfolder.");
		const nvim = await open(scene, place);
		model.script(
			load,
			sync({ agent: "worker", task: "Tidy up", name: "Tidier", cwd: "sub", model: "scripted/two" }),
			call("write", { path: ".env", content: "x" }),
			call("bash", { command: "rm -rf doomed" }),
			call("write", { path: "made.txt", content: "by the child\n" }),
			"Tidied",
			"All over",
		);
		await nvim.say("go");
		await nvim.sees("[Tidier] ⚠");
		if (place === "chat") await nvim.focused();
		await nvim.keys("<Down><CR>");
		await nvim.sees("All over");
		await nvim.sees("Changed 1 file");
		expect([existsSync(`${box.project}/sub/.env`), existsSync(`${box.project}/sub/doomed`)]).toEqual([false, true]);
		expect(box.read("sub/made.txt")).toBe("by the child\n");
		expect(model.sent("tool").at(-1)).toMatch(/Tidier: complete \(.*4 turns.*two\)[\s\S]*Tidied$/);
		const child = model.requests.at(-2);
		expect(child.model).toBe("two");
		expect(
			child.tools
				.map((tool) => tool.function.name)
				.filter((name) => !name.startsWith("trail_"))
				.sort(),
		).toEqual(["bash", "edit", "read", "write"]);
		expect(textOf(child.messages[0])).toMatch(/one task for another agent[\s\S]*Rules of the subfolder/);
		expect(
			child.messages
				.filter(({ role }) => role === "tool")
				.map(textOf)
				.join(),
		).toMatch(/is protected.*Blocked by user/);
		await nvim.sees("$0.14");
	},
);

test("parallel and chained children, long answers, kept sessions, models and bad calls", async () => {
	const { model, box } = await world();
	const agent = (folder, name, text) => box.write(`${folder}/agents/${name}.md`, text);
	agent(
		box.agentDir,
		"poet",
		"---\nname: poet\ndescription: Rhymes\ntools: [read, subagent]\nmodel: two\n---\nRhyme. {{SETTINGS:approval}}",
	);
	agent(box.agentDir, "planner", "---\nname: [\n---\n");
	agent(".pi", "local", "---\nname: local\ndescription: Theirs\n---\nObey.");
	agent(box.agentDir, "typo", "---\nname: typo\ndescription: Odd\ntools: reed\n---\n");
	const long = `${"line of a long answer\n".repeat(3000)}THE END`;
	routeChildren(model, (task) => ({ fail: { status: 400, error: "No good" }, long })[task] ?? `did ${task}`);
	const answers = ["No", "Yes, and remember it"];
	const pi = rpc(box, {
		answer: ({ options }) => ({ value: options.find((option) => option.startsWith(answers[0])) }),
	});
	model.script(load);
	await pi.say("load");
	async function run(args) {
		model.script(args.calls ? args : sync(args));
		await pi.say("go");
		return model.sent("tool").at(-1);
	}
	const steps = (...tasks) => tasks.map((task) => ({ agent: "scout", task }));

	const parallel = await run({ tasks: steps("a", "fail", "long") });
	expect(parallel).toMatch(/complete[\s\S]*did a[\s\S]*FAILED[\s\S]*No good[\s\S]*Cut here/);
	expect(box.read(/is in (\S+)\]/.exec(parallel)[1])).toBe(long);
	expect(await run({ chain: steps("a $&", "b of {previous}") })).toMatch(/did b of did a \$&$/);
	expect(await run({ chain: steps("fail", "never") })).toContain("Step 1 (scout) failed");
	expect(JSON.stringify(model.children)).not.toContain("never");

	for (const subject of ["Shared", "Whole", "Step"]) await run(call("TaskCreate", { subject, description: "x" }));
	await run({ tasks: steps("fail", "a").map((step) => ({ ...step, taskId: "1" })) });
	await run({ tasks: steps("a", "b"), taskId: "2" });
	await run({ chain: [{ agent: "scout", task: "a", taskId: "3" }] });
	expect((await run(call("TaskList"))).match(/#\d \[\w+/g)).toEqual(["#1 [pending", "#2 [completed", "#3 [completed"]);

	await run({ agent: "poet", task: "first", persistSession: true });
	await run({ agent: "Poet", task: "second", persistSession: true });
	const poet = model.children.at(-1);
	expect(poet.messages.slice(1).map(textOf)).toEqual(["Task: first", "did first", "Task: second"]);
	expect(textOf(poet.messages[0])).toContain('Rhyme. {"approval":"none"}');
	expect([
		poet.model,
		poet.tools.map((tool) => tool.function.name).filter((name) => !name.startsWith("trail_")),
	]).toEqual(["two", ["read"]]);
	box.write(`${box.home}/.pi/pi-config-settings.json`, { agent_overrides: { poet: { model: null } } });
	await run({ agent: "poet", task: "third" });
	expect(model.children.at(-1).model).toBe("one");
	box.write(`${box.home}/.pi/pi-config-settings.json`, { agent_provider: "scripted", agent_model: "scripted/two" });
	expect(await run({ agent: "scout", task: "a" })).toMatch(/complete \(.* 1 turn, .*two\)/);

	const started = model.children.length;
	for (const [args, complaint] of [
		[{ agent: "nobody", task: "x" }, /no agent "nobody".*poet/],
		[{ agent: "planner", task: "x" }, /planner.md cannot be used/],
		[{ agent: "scout", task: "x", model: "no/such" }, /no\/such is not available/],
		[{ agent: "typo", task: "x" }, /none of its tools \(reed\).*read/],
		[{ agent: "scout", task: "x", cwd: "nowhere" }, /no folder/],
		[{ agent: "scout", task: "x", taskId: "9" }, /9/],
		[{ agent: "scout", task: "x", tasks: steps("y") }, /exactly one/],
		[{ agent: "scout", task: "x", estimatedSeconds: undefined }, /estimatedSeconds/],
		[{ agent: "local", task: "x", agentScope: "user" }, /no agent "local"/],
		[{ agent: "local", task: "x", confirmProjectAgents: false }, /has not agreed/],
	]) {
		expect(await run(args)).toMatch(complaint);
	}
	expect(model.children).toHaveLength(started);
	answers.shift();
	expect(await run({ agent: "local", task: "x" })).toContain("did x");
	expect(await run(call("list_models"))).toBe("scripted/one\nscripted/two");
	expect(declared(model)).toContain("subagent");
});

test("an abort, or the time limit, ends a child and its shell command", async () => {
	const { model, box, neovim } = await world();
	const nvim = await neovim();
	const sleep = (file) => call("bash", { command: `echo $$ >tmp; mv tmp ${file}; sleep 600` });
	model.script(load, sync({ agent: "worker", task: "Sleep" }), sleep("first"));
	await nvim.command("Pi prompt go");
	await expect.poll(() => existsSync(`${box.project}/first`)).toBe(true);
	await nvim.sees(/worker: running \d+s bash echo/);
	await nvim.command("Pi abort");
	await nvim.settled(2);
	expect(runs(Number(box.read("first")))).toBe(false);

	box.write(`${box.home}/.pi/pi-config-settings.json`, { agent_time_limit_seconds: 1 });
	routeChildren(model, () => ({ text: [gate()] }));
	model.script(sync({ agent: "worker", task: "Stall" }));
	await nvim.pi("prompt again");
	expect(model.sent("tool").at(-1)).toMatch(/FAILED[\s\S]*time limit of 1 s/);
});

test("background jobs queue, survive a reload, can be watched and killed, and report exactly once", async () => {
	const scene = await world();
	const { model, box } = scene;
	box.write(`${box.home}/.pi/pi-config-settings.json`, { async_max_concurrent: 2 });
	const nvim = await open(scene, "chat");
	const [first, last] = [gate(), gate()];
	routeChildren(model, (task, step) => {
		if (task === "one")
			return step
				? "One is done"
				: { text: ["Working on one", first], ...call("write", { path: "one", content: "1" }) };
		return { text: task === "quiet" ? [last, "Quietly done"] : [gate()] };
	});
	const job = (task, more) => call("subagent", { agent: "worker", task, name: task, async: true, ...more });
	model.script(
		call("TaskCreate", { subject: "Linked", description: "x" }),
		load,
		job("one", { taskId: "1", async: undefined, estimatedSeconds: 30 }),
		job("two"),
		job("three"),
		job("four"),
	);
	await nvim.pi("prompt go");
	await nvim.pi("reload");
	await nvim.sees("async: 4");
	expect(await nvim.lua('return require("pinion").statusline()')).toContain("async: 4");
	await nvim.pi("status");
	await nvim.sees("three (queued");

	await nvim.step(":Pi async-status<CR>", /running +one[\s\S]*running +two[\s\S]*queued +three/);
	await nvim.focused();
	await nvim.step("<CR>", /one: running[\s\S]*Working on one/);
	first.open();
	await nvim.sees("One is done");
	await nvim.step("<Esc>", /complete +one[\s\S]*running +three/);
	await nvim.step("j jj ", /running +three/);
	await nvim.step("x", /failed +two[\s\S]*running +three[\s\S]*failed +four/);
	await nvim.step("X", /failed +three/);
	await nvim.keys("<Esc>");
	await expect
		.poll(() =>
			results(model)
				.join()
				.match(/## \w+: \w+/g)
				?.sort(),
		)
		.toEqual(["## four: FAILED", "## one: complete", "## three: FAILED", "## two: FAILED"]);
	expect(box.read("one")).toBe("1");
	await nvim.sees("1/1 done");

	await nvim.settled(4);
	model.script(
		job("quiet", { fireAndForget: true }),
		job("doomed"),
		call("subagent", { asyncKill: "doomed" }),
		job("left"),
	);
	await nvim.pi("prompt more");
	last.open();
	await nvim.sees("quiet has finished");
	await expect.poll(() => results(model).join()).toContain("killed on request");
	const file = await nvim.lua('return require("pinion").status().file');
	await nvim.pi("new");
	expect(box.read(file)).toMatch(/left: FAILED.*Its session ended first/);
	expect(box.read(file).match(/## one: complete|Quietly done/g)).toEqual(["## one: complete"]);
});

test("an agent's file reads the same however it was saved", () => {
	const clean = "---\nname: poet\ndescription: Rhymes\ntools: read, bash\n---\nRhyme.\n";
	const forms = [
		clean.replaceAll("\n", "\r\n"),
		`\uFEFF${clean}`,
		`\n\n${clean}`,
		clean.replace("name:", "Name:"),
		clean.replace("read, bash", "\n  - read\n  - bash"),
	];
	expect(parseAgent(clean)).toMatchObject({ name: "poet", tools: ["read", "bash"], prompt: "Rhyme." });
	for (const form of forms) expect(parseAgent(form)).toEqual(parseAgent(clean));
});
