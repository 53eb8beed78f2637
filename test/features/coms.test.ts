import { createConnection } from "node:net";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { SETTING_KEYS } from "../../node/core/settings-table.ts";
import { connect } from "../../node/core/sockets.ts";
import { Queue } from "../../node/features/coms/queue.ts";
import { call, gate, textOf } from "../support/model.ts";
import { world } from "../support/world.ts";
import { open, rpc } from "./drive.ts";

const directory = (box) => Object.values(JSON.parse(box.read(`${box.home}/.local/state/pinion/coms/peers.json`)));

/**
 * Has `reply(prompt, step)` answer peers' messages, and notes each of those in `heard` and each reply that a sender's
 * model is given in `told`. The script is left to turns that a user began.
 */
function routePeers(model, reply) {
	const log = { heard: [], told: [] };
	model.intercept = ({ messages }) => {
		const at = messages.findLastIndex(({ role }) => role === "user");
		const [text, step] = [textOf(messages[at]), messages.slice(at).filter(({ role }) => role === "assistant").length];
		if (/^\[(reply from|failed:|timed out:)/.test(text)) {
			log.told.push(...text.split(/\n\n(?=\[)/));
			return "Noted";
		}
		if (!/^(\[from |Your answer to)/.test(text)) return undefined;
		if (step === 0) log.heard.push(text);
		return () => reply(/^(?:\[from .*?\] )?(.*)/.exec(text)[1], step, messages);
	};
	return log;
}

async function online(box, name, flags = "") {
	const pi = rpc(box);
	await pi.say(`/coms start --cname ${name} ${flags}`);
	return pi;
}

/** Has a peer's model make one call, and gives its result. */
async function use(model, pi, name, args) {
	model.script(call(`coms_${name}`, args), "Used");
	const answers = () => pi.of("message_end").filter(({ message }) => message.content[0]?.text === "Used").length;
	const before = answers();
	pi.send({ type: "prompt", message: "go", streamingBehavior: "followUp" });
	await expect.poll(answers).toBe(before + 1);
	return pi.of("tool_execution_end").at(-1).result.content[0].text;
}

test("the chat, a terminal Pi and a plain Pi talk, and the window shows it", async () => {
	const scene = await world();
	const { model } = scene;
	const hold = gate();
	const log = routePeers(model, (prompt) => (prompt === "slow" ? { text: [hold] } : `Re: ${prompt}`));
	const [chat, terminal, plain] = await Promise.all(["chat", "terminal", "plain"].map((place) => open(scene, place)));
	await chat.pi("coms");
	await chat.pi("coms-queue");
	await chat.sees(/Use \/coms start[\s\S]*coms not active — no queue/);
	await chat.pi("coms start ann");
	await chat.sees('"ann" is not understood');
	await chat.pi("coms start --cname ann");
	await terminal.say("/coms start --cname bob --purpose Knows the schema");
	await terminal.sees("Online as bob");
	await plain.say("/coms start --cname Bob");
	await plain.sees("is already");
	await plain.say("/coms start --cname cy --explicit");
	await plain.sees("Online as cy");

	model.script(call("coms_list"), call("coms_send", { target: "ann", prompt: "Hello\nthere" }), "Sent");
	await plain.say("go");
	await chat.sees(/\[from cy @ .*\n?.*Hello[\s\S]*Re: Hello/);
	await plain.sees("reply from ann");
	expect(model.sent("tool")[0]).toMatch(/^ann .*idle, scripted\/one, context \d+%.*\nbob .*Knows the schema$/);

	await chat.step(":Pi coms window<CR>", /bob +idle +scripted\/one +context 0% +0 queued +Knows/);
	await chat.sees(/cy +idle/);
	await chat.focused();
	for (const message of ["quick", "slow", "last"]) {
		await chat.step("s", "Message to bob");
		await chat.step(`${message}<C-s>`, `this agent: ${message}`);
	}
	await chat.sees(/bob +working .*1 queued/);
	await chat.keys("<Esc>");
	await chat.misses("Peers of ann");
	await chat.command("Pi coms-queue");
	await chat.sees(/to bob +processing +slow[\s\S]*to bob +queued +last/);
	await chat.focused();
	await chat.keys("<Esc>");
	await chat.misses("Messages under way");
	await chat.command("Pi coms window");
	await chat.sees("Peers of ann");
	await chat.focused();
	await terminal.say("/coms-queue");
	await terminal.sees(/from ann +processing +slow[\s\S]*from ann +queued +last/);
	await terminal.focused();
	await terminal.step("jx", /processing +slow/);
	await chat.step("<CR>", /this agent: quick[\s\S]*bob: Re: quick[\s\S]*\(failed\): The peer's user killed it/);
	await chat.step("<Esc>", "Peers of ann");
	await chat.step("t", "There are no tasks");
	await chat.step("<Esc>", "Peers of ann");
	await Promise.all([terminal.stop(), plain.stop()]);
	await chat.sees("No other peer is online");
	expect(log.told).toHaveLength(1);
});

test("queues, conversations, schemas, tasks and hops", async () => {
	const { model, box } = await world();
	box.write(`${box.home}/.pi/pi-config-settings.json`, { coms_max_hops: 2 });
	const hold = gate();
	const log = routePeers(model, (prompt, step, messages) => {
		if (prompt === "hold") return { text: [hold, "Held"] };
		if (prompt.startsWith("Your answer to")) return '```json\n{"n": 1}\n```';
		if (!prompt.startsWith("pass ")) return `Re: ${prompt}`;
		const [, target, ...rest] = prompt.split(" ");
		return step
			? textOf(messages.at(-1))
			: call("coms_tasks_create", { target, tasks: [{ subject: `pass ${rest.join(" ")}`, description: "" }] });
	});
	const [ann, bob, cy] = await Promise.all(["ann", "bob", "cy"].map((name) => online(box, name)));
	const act = (name, args, pi = ann) => use(model, pi, name, { target: "bob", ...args });
	const send = async (prompt, args, pi) => /msg_id (\S+),/.exec(await act("send", { prompt, ...args }, pi))[1];
	const preview = async () => /preview_id (\S+)/.exec(await act("queue_inspect"))[1];
	const told = (count) => expect.poll(() => log.told.length).toBe(count);

	await send("hold");
	const [one, two, three, four] = [
		await send("one"),
		await send("two"),
		await send("three"),
		await send("secret four"),
	];
	const theirs = await send("theirs", {}, cy);
	expect(await act("queue_inspect")).toMatch(/covers 4 queued[\s\S]*processing[\s\S]*position 4$/);
	expect(await act("queue_inspect")).not.toContain("secret");
	expect(await act("queue_edit", { msg_id: theirs, new_content: "x" })).toContain("not_owned");
	const stale = await preview();
	expect(await act("queue_delete", { msg_id: four, preview_id: await preview() })).toContain("Cleared");
	expect(await act("queue_clear", { preview_id: stale })).toContain("preview_stale");
	expect(await act("queue_clear", { preview_id: stale })).toContain("invalid_preview");
	await act("queue_edit", { msg_id: one, new_content: "uno" });
	await act("queue_prioritize", { msg_id: three });
	expect([await act("get", { msg_id: two }), await act("get", { msg_id: four })]).toEqual([
		"pending",
		expect.stringMatching(/^error \(cleared/),
	]);
	hold.open();
	await told(5);
	expect(log.heard.map((text) => /\] (\w+)/.exec(text)[1])).toEqual(["hold", "three", "uno", "two", "theirs"]);
	expect(await act("get", { msg_id: one })).toBe("complete\nRe: uno");

	await send("again", { conversation_id: one });
	await told(6);
	expect(log.heard.at(-1)).toContain("Q: uno\nA: Re: uno");
	const response_schema = { type: "object", required: ["n"], properties: { n: { type: "number" } } };
	await send("count", { response_schema });
	await told(7);
	expect([log.heard.at(-2), log.told.at(-1)]).toEqual([
		expect.stringContaining('"required":["n"]'),
		expect.stringMatching(/\] {"n": 1}$/),
	]);

	const tasks = [{ subject: "Build it", description: "All of it" }];
	await act("tasks_create", { tasks });
	await told(8);
	expect(await act("tasks_create", { tasks })).toContain(
		"#2 [pending] Report completion to sender [blocked by #1, #3]",
	);
	await told(9);
	expect(await act("task_update", { task_id: "1", subject: "Mine" }, cy)).toContain("not_owned");
	await act("task_update", { task_id: "1", status: "in_progress" });
	expect(await act("task_delete", { task_id: "1" })).toContain("in progress");
	await act("task_delete", { task_id: "3" });
	expect(await act("task_get", { task_id: "1" }, cy)).toMatch(/in_progress[\s\S]*All of it/);
	expect(await act("task_list")).not.toContain("#3");
	expect(await act("send", { target: "nobody", prompt: "x" })).toMatch(/No peer "nobody".*bob/);
	expect(await act("send", { prompt: "x", clearPrevious: true })).toContain("not accepted");

	await send("pass ann");
	await told(10);
	expect(log.told.at(-1)).toContain("You are answering ann");
	const relay = routePeers(model, (_prompt, step, messages) => {
		const next = { ann: "cy", bob: "ann" }[
			/from (\w+)/.exec(textOf(messages.findLast(({ role }) => role === "user")))[1]
		];
		return step ? textOf(messages.at(-1)) : call("coms_tasks_create", { target: next, tasks });
	});
	await send("go round");
	await expect.poll(() => relay.told.join()).toContain("passed through 2 peers");
	expect(relay.heard).toHaveLength(2);
	await bob.say("/coms stop");
	expect(await act("list", {}, bob)).toContain("coms not active");
});

test("a message settles once when the user types, aborts or reloads, and when time runs out", async () => {
	const scene = await world();
	const { model, box } = scene;
	let hold = gate();
	const log = routePeers(model, (prompt, step) => {
		if (prompt === "steered" && log.heard.length === 1 && step === 0)
			return { text: ["Busy", hold], ...call("bash", { command: "true" }) };
		return prompt === "steered" ? "For the peer" : { text: ["Stalled", hold] };
	});
	const chat = await open(scene, "chat");
	await chat.pi("coms start --cname bob");
	const ann = await online(box, "ann");
	await use(model, ann, "send", { target: "bob", prompt: "steered" });
	await chat.sees("Busy");
	model.script("Private answer");
	await chat.say("my private question");
	await chat.sees("Steering:");
	hold.open();
	await expect.poll(() => log.told).toEqual([expect.stringMatching(/\] For the peer$/)]);

	hold = gate();
	await use(model, ann, "send", { target: "bob", prompt: "aborted" });
	await chat.sees("Stalled");
	await chat.command("Pi abort");
	await expect.poll(() => log.told[1]).toMatch(/failed: bob.*user aborted it/);
	box.write(`${box.home}/.pi/pi-config-settings.json`, { coms_timeout_ms: 1000 });
	await use(model, ann, "send", { target: "bob", prompt: "late" });
	await expect.poll(() => log.told[2]).toMatch(/timed out: bob/);
	hold.open();
	await chat.misses("Working");

	box.write(`${box.home}/.pi/pi-config-settings.json`, {});
	hold = gate();
	model.script(call("coms_send", { target: "ann", prompt: "across a reload" }), "Asked");
	await chat.say("ask");
	await chat.sees("Asked");
	await chat.misses("Working");
	await chat.command("Pi reload");
	await chat.sees("Reloaded");
	hold.open();
	await expect.poll(() => log.told[3]).toMatch(/reply from ann.*Stalled/);
	await chat.command("Pi new");
	await expect.poll(() => directory(box).length).toBe(1);
	expect(await use(model, ann, "list")).toBe("No other peer is online.");
	expect(log.told).toHaveLength(4);
});

test("bad frames, false names and a full queue are refused, under a long path, and the peer goes on", async () => {
	const { model, box } = await world();
	box.env.TMPDIR = box.write(`../${"long".repeat(30)}/x`, "").slice(0, -2);
	const hold = gate();
	const log = routePeers(model, () => ({ text: [hold, "Done"] }));
	const [ann] = await Promise.all([online(box, "ann"), online(box, "bob")]);
	const [annEntry, bobEntry] = ["ann", "bob"].map((name) => directory(box).find((entry) => entry.name === name));
	for (const [bytes, complaint] of [
		["Content-Length: 5\r\n\r\n{nope", "malformed"],
		[`Content-Length: 99000000\r\n\r\n${"x".repeat(5 * 2 ** 20)}`, "over the limit"],
	]) {
		const socket = createConnection(bobEntry.socket).on("error", () => {});
		socket.write(bytes);
		let heard = "";
		socket.on("data", (data) => (heard += data));
		await expect.poll(() => heard).toContain(complaint);
		socket.destroy();
	}
	const stranger = await connect(bobEntry.socket);
	await expect(stranger.rpc.sendRequest("inspect", {})).rejects.toThrow("hello first");
	await expect(stranger.rpc.sendRequest("hello", { id: annEntry.id, nonce: "guess" })).rejects.toThrow(
		"does not vouch",
	);
	await expect(stranger.rpc.sendRequest("send", { prompt: 5 })).rejects.toThrow("Bad send request");
	stranger.close();

	model.script({ calls: Array(203).fill({ name: "coms_send", args: { target: "bob", prompt: "x" } }) });
	await ann.say("flood");
	expect(model.sent("tool").filter((text) => text.includes("queue_full"))).toHaveLength(2);
	const preview_id = /preview_id (\S+)/.exec(await use(model, ann, "queue_inspect", { target: "bob" }))[1];
	await use(model, ann, "queue_clear", { target: "bob", preview_id });
	hold.open();
	await expect.poll(() => log.told).toEqual([expect.stringMatching(/Done$/)]);
});

test("8 peers, 1,000 messages and seeded kills: none is lost silently, and none handled twice", {
	timeout: 240_000,
}, async () => {
	const { model, box } = await world();
	const names = Array.from({ length: 8 }, (_, index) => `p${index}`);
	// Over 1,000 turns the other features would take much of the time.
	const others = SETTING_KEYS.filter((key) => key.endsWith("_enable") && key !== "coms_enable");
	box.write(`${box.home}/.pi/pi-config-settings.json`, Object.fromEntries(others.map((key) => [key, false])));
	const peers = [];
	for (const pair of [0, 2, 4, 6])
		peers.push(...(await Promise.all(names.slice(pair, pair + 2).map((name) => online(box, name)))));
	const random = await fc.sample(fc.noBias(fc.nat(1e6)), { seed: 9, numRuns: 1002 });
	// The last two only receive, and each dies with one of its messages in hand.
	const lives = { 6: 5 + (random.pop() % 30), 7: 40 + (random.pop() % 30) };
	const targetOf = (index) => ((index % 6) + 1 + (random[index] % 7)) % 8;
	const log = routePeers(model, (prompt) => {
		const target = targetOf(Number(prompt.slice(1)));
		if (--lives[target] === 0) peers[target].kill();
		return `Re: ${prompt}`;
	});
	const route = model.intercept;
	const plans = names.slice(0, 6).map(() => []);
	for (const index of random.keys())
		plans[index % 6].push({ name: "coms_send", args: { target: names[targetOf(index)], prompt: `m${index}` } });
	// None sends before all are in their own turn, since one that is answering a peer may not send to it.
	const [asked, allAsked] = [new Set(), gate()];
	model.intercept = (request) => {
		const [, sender] = /^send (\d)/.exec(textOf(request.messages.at(-1))) ?? [];
		if (sender && asked.add(sender).size === plans.length) allAsked.open();
		return sender ? { text: [allAsked], calls: plans[sender] } : route(request);
	};
	for (const index of plans.keys()) peers[index].send({ type: "prompt", message: `send ${index}` });
	const results = () => peers.flatMap((pi) => pi.of("tool_execution_end")).map(({ result }) => result.content[0].text);
	await expect.poll(() => results().length, { timeout: 200_000, interval: 250 }).toBe(1000);
	const idOf = (text) => /msg_id (\S+),/.exec(text)?.[1];
	const accepted = results().flatMap((text) => idOf(text) ?? []);
	await expect.poll(() => log.told.length, { timeout: 200_000 }).toBe(accepted.length);
	expect(log.told.map(idOf).sort()).toEqual(accepted.sort());
	expect(results().filter((text) => !idOf(text) && !/offline|No peer|in time/.test(text))).toEqual([]);
	const heard = log.heard.map((text) => /\] (m\d+)/.exec(text)[1]);
	expect(new Set(heard).size).toBe(heard.length);
	const failed = log.told.filter((text) => !text.startsWith("[reply from"));
	expect(failed.filter((text) => !/^\[failed: p[67].*offline/.test(text))).toEqual([]);
	expect([failed.length >= 2, accepted.length - failed.length > 700]).toEqual([true, true]);
});

test("whatever happens to a queue, each message settles at most once and the rest keep their order", async () => {
	const step = fc.tuple(
		fc.constantFrom("add", "add", "next", "finish", "clear", "settle"),
		fc.constantFrom("a", "b"),
		fc.nat(),
	);
	const property = fc.property(fc.array(step, { maxLength: 60 }), (steps) => {
		const [queue, added, settled] = [new Queue(), [], []];
		for (const [kind, id, pick] of steps) {
			const message = { msg_id: `m${added.length}`, from: { id }, settle: () => settled.push(message) };
			if (kind === "add") queue.add(added[added.push(message) - 1]);
			else if (kind === "next" && !queue.processing) queue.next();
			else if (kind === "finish") queue.settle(queue.processing, {});
			else if (kind === "settle") queue.settle(added[pick % added.length], {});
			else if (kind === "clear") {
				const others = queue.all.filter((each) => each.from.id !== id || each === queue.processing);
				queue.clear(id, /preview_id (\S+)/.exec(queue.inspect(id))[1]);
				expect(queue.all).toEqual(others);
			}
		}
		expect(new Set(settled).size).toBe(settled.length);
		expect(queue.all).toEqual(added.filter((message) => !settled.includes(message)));
	});
	await fc.assert(property, { seed: 5, numRuns: 300 });
});
