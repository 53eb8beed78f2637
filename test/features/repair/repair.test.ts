import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { SessionFile } from "../../../node/features/repair/session-file.ts";
import { gate, textOf } from "../../support/model.ts";
import { PI_CLI, ROOT } from "../../support/sandbox.ts";
import { world } from "../../support/world.ts";
import { open, rpc } from "../drive.ts";
import { answer, calls, result, sessionLines, store, user } from "../stored.ts";

const INTERRUPTED = "Error: session interrupted — tool call did not complete";
const BROKEN = [
	user("go"),
	calls(["lost", "late", "twice"]),
	result("twice"),
	result("twice", "again"),
	user("and?"),
	result("late"),
	result("stray"),
	calls(["cut"], "aborted"),
	result("cut"),
	answer("so far"),
];
const MENDED = ["go", "", "twice", "late", INTERRUPTED, "and?", "so far"];

const sent = (model) => model.requests.at(-1).messages.slice(1).map(textOf);
const backupsOf = (file) =>
	readdirSync(dirname(file)).flatMap((name) =>
		name.startsWith(`${basename(file)}.`) ? join(dirname(file), name) : [],
	);

test("a rejected request brings the offer, and /repair mends the branch", async () => {
	const setting = await world();
	const { model, box } = setting;
	const file = store(box, "broken", BROKEN, { damage: (lines) => lines.toSpliced(3, 0, '{"torn') });
	const nvim = await open(setting, "chat");
	await nvim.pi("repair");
	await nvim.sees("No session file found");
	await nvim.pi(`resume ${file}`);
	await nvim.sees("Skipped 1 damaged line");
	model.script({ status: 400, error: "Each tool message must follow its call" });
	await nvim.pi("prompt next");
	await nvim.sees("Repair this session?");
	const before = box.read(file);
	await nvim.step("<CR>", "Repaired the session:");
	expect(await nvim.textOf("pinion-chat")).toContain("read: took out a result that had no call (2 times)");
	expect(backupsOf(file).map((backup) => box.read(backup))).toEqual([before]);
	expect(box.read(file)).toContain('\n{"torn\n');

	const rest = gate();
	model.script({ text: ["slow", rest] });
	await nvim.say("again");
	await nvim.sees("slow");
	expect(sent(model)).toEqual([...MENDED, "next", "again"]);
	await nvim.say("/repair");
	await nvim.sees("Wait for the agent to finish");
	rest.open();
	await nvim.settled(5);
	await nvim.pi("repair");
	await nvim.sees("Session is clean — no orphaned tool calls");

	const second = rpc(box, { args: ["--session", file] });
	const mended = box.read(file);
	for (const command of ["/repair", "/undo", "/start-branch"]) await second.say(command);
	const refusal = expect.stringMatching(/Another Pi \(process \d+\) has this session open/);
	expect(second.notices().slice(-3)).toEqual([refusal, refusal, refusal]);
	expect(box.read(file)).toBe(mended);
	expect(backupsOf(file)).toHaveLength(1);
});

test("Pi's own UI opens with what a damaged line cut off, and /repair mends the rest", async () => {
	const setting = await world();
	const { model, box } = setting;
	const file = store(box, "gap", [answer("top"), user("torn"), ...BROKEN], { damage: (lines) => lines.with(2, "{") });
	const nvim = await open(setting, "plain", { piArgs: ["--session", file], height: 60 });
	await nvim.sees(/joined\s+the\s+conversation/);
	await nvim.say("/repair");
	await nvim.sees("Repaired the session:");
	await nvim.say("next");
	await expect.poll(() => model.requests.length).toBe(1);
	expect(sent(model)).toEqual(["top", ...MENDED, "next"]);

	const damage = (lines) => lines.with(1, lines[1].replace("null", '"e1"'));
	store(box, "cycle", [user("roundabout"), answer("round")], { damage });
	await nvim.sees(/next\s+ok/);
	await nvim.say("/resume");
	await nvim.sees("roundabout");
	await nvim.step("roundabout", /› roundabout/);
	await nvim.step("<CR>", "ended a cycle");
	await nvim.sees(/ended a cycle.*Resumed session/s);
});

test("a damaged file opens as far as it can, and says what was skipped", async () => {
	const { model, box, neovim } = await world();
	const nvim = await neovim();
	const talk = [user("one"), answer("two"), user("three"), answer("four")];
	const whole = ["one", "two", "three", "four"];
	for (const [name, damage, told, seen = whole] of [
		["torn", (lines) => lines.with(2, lines[2].slice(0, 70)), "line 3.", ["one", "three", "four"]],
		["junk", (lines) => [...lines, "123", '{"type":"message","id":"x","parentId":"e3"}'], "line 6, 7."],
		["cycle", (lines) => lines.with(1, lines[1].replace("null", '"e2"')), "ended a cycle"],
		["headless", (lines) => lines.with(0, "{"), "replaced the lost header"],
		["windows", (lines) => lines.map((line, index) => `${index ? "" : "\uFEFF"}${line}\r\n`), "byte order mark"],
	]) {
		const file = store(box, name, talk, { damage });
		const before = box.read(file);
		await nvim.pi(`resume ${file}`);
		expect(await nvim.textOf("pinion-chat")).toContain(told);
		await nvim.pi("prompt five");
		expect(sent(model)).toEqual([...seen, "five"]);
		expect(backupsOf(file).map((backup) => box.read(backup))).toEqual([before]);
	}
});

test(":Pi terminal mends the file that its options name before Pi reads it", async () => {
	const { box, neovim } = await world();
	const nvim = await neovim({ width: 200, height: 50 });
	const talk = [user("one"), answer("two")];
	store(box, "cycle", talk, { damage: (lines) => lines.with(1, lines[1].replace("null", '"e1"')) });
	await nvim.command("Pi terminal --continue");
	await nvim.sees(/ended\s+a\s+cycle/);

	const damage = ([header, ...rest]) => [header.replace('"version":3', '"version":2'), '{"torn', ...rest];
	const old = store(box, "old", talk, { damage });
	const before = box.read(old);
	await nvim.command("Pi terminal --session old");
	await nvim.sees("Skipped 1 damaged line");
	expect(backupsOf(old).map((backup) => box.read(backup))).toEqual([before]);
});

test("Pi's CLI gets past a cycle of parents, and leaves the file alone if another Pi has it", async () => {
	const { model, box } = await world();
	const damage = (lines) => [...lines.with(1, lines[1].replace("null", '"e1"')), "123"];
	const file = store(box, "cycle", [user("one"), answer("two")], { damage });
	const before = box.read(file);
	await rpc(box, { args: ["--continue"] }).say("three");
	expect(sent(model)).toEqual(["one", "two", "three"]);

	box.write(file, before);
	const options = { cwd: box.project, env: box.env, encoding: "utf8", timeout: 20_000 };
	const refused = spawnSync(process.execPath, [PI_CLI, "-e", ROOT, "--session", file, "-p", "four"], options);
	expect(refused).toMatchObject({ status: 1, stderr: expect.stringMatching(/not opened. Another Pi.*--fork/) });
	await rpc(box, { args: ["--fork", file] }).say("four");
	expect(sent(model)).toEqual(["one", "two", "four"]);
	expect([file, ...backupsOf(file)].map((each) => box.read(each))).toEqual([before, before]);
});

const STAND_IN = { id: "id", cwd: "/" };
const fileOf = (lines) => new SessionFile(Buffer.from(lines.join("\n")), STAND_IN);
const entriesOf = (bytes) =>
	String(bytes)
		.split("\n")
		.flatMap((line) => (/^\{"type.*\}$/.test(line) ? JSON.parse(line) : []));

test("the active branch need not end the file, and a result on another branch does not count", () => {
	const lines = sessionLines([user("go"), calls(["a"]), user("here"), { message: result("a"), parentId: "e1" }]);
	const file = fileOf(lines);
	expect(file.pair("e2")).toEqual([{ tool: "read", fault: "unanswered" }]);
	const session = SessionManager.inMemory("/", {}, entriesOf(file.toBytes()));
	expect(session.buildSessionContext().messages.map(textOf)).toEqual(["go", "", INTERRUPTED, "here"]);
	expect(session.getBranch("e3").map(({ id }) => id)).toEqual(["e0", "e1", "e3"]);
});

test("any file is mended in one go, to a branch that pairs, and loses no line", async () => {
	const id = fc.constantFrom("a", "b", "c");
	const message = fc.oneof(
		fc.constant(user("u")),
		id.map(result),
		fc.tuple(fc.uniqueArray(id), fc.constantFrom("toolUse", "aborted")).map(([ids, stop]) => calls(ids, stop)),
	);
	const rarely = (value) => fc.option(value, { freq: 2, nil: undefined });
	const item = fc.record({ message, parent: rarely(fc.nat(20)), torn: fc.nat(8) });
	await fc.assert(
		fc.property(fc.array(item, { maxLength: 16 }), (items) => {
			const entries = items.map(({ message, parent }) =>
				parent === undefined ? message : { message, parentId: `e${parent}` },
			);
			const lines = sessionLines(entries).map((line, index) =>
				items[index - 1]?.torn === 0 ? line.slice(0, 50) : line,
			);
			const file = fileOf(lines);
			file.pair(null);
			const bytes = file.toBytes();
			const unlinked = (text) => text.replace(/"parentId":[^,]*/g, "");
			for (const line of lines) expect(unlinked(String(bytes))).toContain(unlinked(line));
			const again = new SessionFile(bytes, STAND_IN);
			expect([again.pair(null), [...again.fixes]]).toEqual([[], []]);
			const waiting = new Set();
			for (const message of SessionManager.inMemory("/", {}, entriesOf(bytes)).buildSessionContext().messages) {
				if (message.role === "toolResult") expect(waiting.delete(message.toolCallId)).toBe(true);
				else expect(waiting.size).toBe(0);
				if (message.stopReason === "toolUse") for (const part of message.content) waiting.add(part.id);
			}
			expect(waiting.size).toBe(0);
		}),
		{ seed: 5, numRuns: 400 },
	);
});
