import { execFile } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { promisify } from "node:util";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { apply, revert } from "../../../node/features/memory/dream-changes.ts";
import { unread } from "../../../node/features/memory/dream-sources.ts";
import { promote, proposalsOf } from "../../../node/features/memory/proposals.ts";
import { flawOf, readFolder } from "../../../node/features/memory/reading.ts";
import { Recall, ranked } from "../../../node/features/memory/recall.ts";
import { isTriggered, parseRule } from "../../../node/features/memory/rules.ts";
import { keyOf, NO_RULE } from "../../../node/features/memory/scores.ts";
import { changeMemory, readMemory } from "../../../node/features/memory/store.ts";
import { entryText, parseTopic, withChange, withLine } from "../../../node/features/memory/topics.ts";
import { createSandbox, ROOT } from "../../support/sandbox.ts";

function project(files = {}) {
	const box = createSandbox();
	onTestFinished(box.remove);
	const folder = `${box.project}/.pi/memory`;
	for (const [name, content] of Object.entries(files)) box.write(`${folder}/${name}`, content);
	return {
		box,
		folder,
		read: (name) => box.read(`${folder}/${name}`),
		entries: () => readMemory(folder).entries,
		change: (step) => changeMemory(folder, step),
	};
}
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

test("a topic file as people type it reads like a clean one, and a change touches only its line", async () => {
	const typed =
		"\uFEFF# Lessons\r\n\r\n* [Lesson] Use pnpm (PINNED)\r\nA note.\r\n\r\n  1. [ LESSON ]  Test first  \r\n- [lesson](a.md) is a link";
	expect(parseTopic(typed)).toEqual(parseTopic("- [lesson] Use pnpm *(pinned)*\n- [lesson] Test first\n"));
	const { change, read } = project({ "topics/Lessons.md": typed });
	await change((memory) => {
		memory.update(memory.get("use pnpm."), { pinned: false });
		memory.add("lesson", "Two\nlines", {});
	});
	expect(read("topics/Lessons.md")).toBe(
		`${typed.replace("[Lesson] Use pnpm (PINNED)", "[lesson] Use pnpm")}\r\n- [lesson] Two lines\r\n`,
	);
});

test("any text is added, read back and removed, leaving the file as it was", async () => {
	const text = fc.string({
		unit: fc.constantFrom("a", "é", " ", "\n", "*", "(pinned)", "[done]", "-", "$&", "(", "\u2028"),
		minLength: 1,
	});
	const property = fc.property(text, fc.constantFrom("\n", "\r\n"), (typed, eol) => {
		const line = { category: "done", text: entryText(`x${typed}`), pinned: true, enforced: false };
		const file = ["# Notes", "- [lesson] kept", "prose", ""].join(eol);
		expect(parseTopic(withLine(file, line)).slice(1)).toEqual([line]);
		expect(withChange(withLine(file, line), line, undefined)).toBe(file);
	});
	await fc.assert(property, { seed: 10 });
});

test("an existing folder opens with its scores and rules, which follow a line that is reworded by hand", async () => {
	const text = "Never force push to the main branch";
	const rule = { trigger: "bash_contains push -f", action: "block" };
	const record = { class: "lesson", cue: "explicit", evidenceCount: 3, lastReinforced: daysAgo(60), other: 1, ...rule };
	const { entries, change, box, folder } = project({
		"topics/lessons.md": `# Lessons\n\n- [lesson] ${text} *(enforced)*\n- [lesson] Typed by hand\n`,
		"memory-scores.jsonl": `{"entries":{}}\n${JSON.stringify({ entries: { [keyOf({ category: "lesson", text })]: record } })}\n{"entr`,
	});
	expect(entries()[0].facts).toMatchObject(rule);
	expect(entries()[0].score).toBeCloseTo(Math.log(4) / Math.E, 3);
	expect(entries()[1].score).toBeCloseTo(0.7 * Math.log(2), 3);
	await change(() => {});
	box.write(
		`${folder}/topics/lessons.md`,
		"- [lesson] Never force push to the main branch, ever *(pinned)* *(enforced)*\n",
	);
	expect(entries()).toMatchObject([{ score: 9999, facts: { ...record, history: [{ text }] } }]);
});

test("a damaged file is named and never written over, and the others still count", async () => {
	const { folder, change, read } = project({
		"topics/lessons.md": "- [lesson] Still here\n",
		"topics/old.md": Buffer.from("- [lesson] caf\xe9", "latin1"),
		"memory-scores.jsonl": '{"entries": {',
	});
	expect(readMemory(folder).entries.map(({ text }) => text)).toEqual(["Still here"]);
	expect(readMemory(folder).problems.join()).toMatch(
		/memory-scores.jsonl cannot be read.*old.md cannot be read: not UTF-8/,
	);
	await expect(change((memory) => memory.add("done", "x", {}))).rejects.toThrow("memory-scores.jsonl");
	expect(read("memory-scores.jsonl")).toBe('{"entries": {');
});

test("three processes lose none of each other's entries", async () => {
	const { folder, entries } = project();
	const code = `const { changeMemory } = await import(${JSON.stringify(`${ROOT}/node/features/memory/store.ts`)});
		for (let n = 0; n < 15; n++) await changeMemory(process.argv[1], (m) => m.add("done", process.pid + " " + n, { cue: "explicit" }));`;
	await Promise.all(
		[1, 2, 3].map(() => promisify(execFile)(process.execPath, ["--input-type=module", "-e", code, folder])),
	);
	expect(entries().filter(({ facts }) => facts.cue === "explicit")).toHaveLength(45);
});

test("search ranks rare words first, in any of their forms", () => {
	const lines = [
		"Run the tests before pushing",
		"Migrations are run by the deploy script",
		"The tests are slow",
		"重试三次",
	];
	const { folder } = project({ "topics/a.md": lines.map((line) => `- [lesson] ${line}\n`).join("") });
	const found = (query) => ranked(readMemory(folder), query, []).map(({ text }) => lines.indexOf(text));
	expect([found("running a migration"), found("重试"), found("zebra"), found("(*")]).toEqual([[1, 0], [3], [], []]);
});

test("a malformed rule is refused, and each trigger matches what it names", () => {
	const bad = [
		{ trigger: "bash_contains x" },
		{ action: "block" },
		{ trigger: "bash_regex (", action: "warn" },
		{ trigger: "tool_name x", action: "run_after" },
		{ verifier: "ask first" },
		{ trigger: "tool_name x", action: "run_after a\nb" },
		{ trigger: `tool_name ${"x".repeat(1000)}`, action: "warn" },
	];
	for (const rule of bad) expect(() => parseRule(rule)).toThrow(/needs|reads|at most|Invalid regular/);
	const hits = (trigger, deed) => isTriggered({ trigger }, { tool: "bash", paths: [], ...deed }, "/p");
	expect(hits("bash_regex ^git\\s+push", { command: "git  push" })).toBe(true);
	expect(hits("bash_regex ^git\\s+push", { command: "echo git push" })).toBe(false);
	expect(hits("bash_regex (a+)+$", { command: `${"a".repeat(60)}!` })).toBe(true);
	expect(hits("tool_name edit", { tool: "edit" })).toBe(true);
	expect(["/p/a/b.lock", "/p/a.locks"].map((path) => hits("file_modified *.lock", { paths: [path] }))).toEqual([
		true,
		false,
	]);
	expect(["/p/gen/a/b.ts", "/p/src/b.ts"].map((path) => hits("file_modified gen/**", { paths: [path] }))).toEqual([
		true,
		false,
	]);
});

test("whatever a dream suggests, pinned and enforced entries stay, nothing is enforced, and undo restores the rest", async () => {
	const texts = ["pinned", "ruled", "plain one", "plain two", "new one", ""];
	const some = fc.subarray(texts);
	const property = fc.asyncProperty(some, some, some, async (added, reinforce, remove) => {
		const { change, entries } = project({
			"topics/lessons.md": "- [lesson] pinned *(pinned)*\n- [lesson] plain one\n- [lesson] plain two\n",
		});
		await change((memory) => memory.add("lesson", "ruled", { trigger: "tool_name x", action: "block" }));
		const summary = () =>
			entries()
				.map(({ text, pinned, facts }) => `${text} ${pinned} ${facts.evidenceCount} ${facts.trigger}`)
				.sort();
		const before = summary();
		const add = added.map((text) => ({ category: "Lesson", text: `${text} *(pinned)*` }));
		const rules = [{ text: "plain one", trigger: "tool_name y", action: "block" }];
		const changes = await change((memory) => apply(memory, { add, reinforce, remove, rules }));
		expect(
			entries()
				.filter(({ pinned, facts }) => pinned || facts.trigger)
				.map(({ text }) => text),
		).toEqual(["pinned", "ruled"]);
		await change((memory) => revert(memory, JSON.parse(JSON.stringify(changes))));
		expect(summary()).toEqual(before);
	});
	await fc.assert(property, { seed: 10, numRuns: 20 });
});

test("a rule matches what it means: quoted, anchored, and in a worktree whatever that is called", () => {
	const { box } = project();
	box.git("init");
	box.git("commit", "--allow-empty", "-m", "Start");
	box.git("worktree", "add", `${box.home}/generated`);
	const hits = (trigger, deed) => isTriggered({ trigger }, { tool: "bash", paths: [], ...deed }, box.project);
	expect(hits('bash_contains "rm -rf"', { command: "rm -rf x" })).toBe(true);
	const paths = [`${box.home}/generated/src/a.ts`];
	const matching = ["./src/a.ts", "./src/*.ts", `${box.project}/src`, "/src/", "'*.ts'"];
	const patterns = [...matching, "generated", "generated/**", "./a.ts"];
	expect(patterns.filter((pattern) => hits(`file_modified ${pattern}`, { paths }))).toEqual(matching);
});

test("nothing is written through a link", async () => {
	for (const name of ["topics/lessons.md", "memory-scores.jsonl", "promotions.md"]) {
		const { box, folder, change } = project({ "topics/a.md": "" });
		box.write("other", "{}");
		symlinkSync(`${box.project}/other`, `${folder}/${name}`);
		const step = (memory) => promote(memory, memory.add("lesson", "Tag, then push", { evidenceCount: 3 }));
		await expect(change(step)).rejects.toThrow("is a link");
		expect(box.read("other")).toBe("{}");
	}
});

test("undo gives back what a dream removed as it was typed, in its own file", async () => {
	const typed = `- [lesson] Use pnpm\n- [lesson] use pnpm.\n- [lesson] Long  ${"x".repeat(600)}\n`;
	const { change, read, entries } = project({ "topics/team.md": typed });
	const remove = entries().flatMap(({ text }, index) => (index > 0 ? text : []));
	const changes = await change((memory) => apply(memory, { remove }));
	expect(entries()).toHaveLength(1);
	await change((memory) => revert(memory, changes));
	expect(read("topics/team.md")).toBe(typed);
});

test("a line that is typed again after being invalidated is recalled, and so is one after a very long one", async () => {
	const typed = `- [lesson] ${"x".repeat(500)} (pinned)\n- [lesson] Use pnpm\n`;
	const { box, folder, change } = project({ "topics/a.md": typed });
	await change((memory) => memory.remove(memory.get("Use pnpm"), "yarn"));
	box.write(`${folder}/topics/a.md`, typed);
	const recall = new Recall({ settings: () => ({ memory_tokens: 100 }) });
	expect(recall.standing({ sessionManager: { getCwd: () => box.project } })).toMatch(/:\n- \[lesson\] Use pnpm$/);
});

test("reinforcement proposes a rule, a skill or a pin, once each, and enforces nothing", async () => {
	const texts = ["Never run `git add -A`", "Tag, then push", "Tabs are used here"];
	const { change, folder, entries } = project({ "topics/a.md": texts.map((text) => `- [lesson] ${text}\n`).join("") });
	for (let n = 0; n < 6; n++) await change((memory) => apply(memory, { reinforce: texts }));
	expect(proposalsOf(readMemory(folder))).toMatchObject([
		{ destination: "enforcement", trigger: "bash_contains git add -A", action: "block", status: "proposed" },
		{ destination: "skill", reason: "It has held true 3 times." },
		{ destination: "memory", reason: "It has held true 5 times." },
	]);
	expect(entries().filter(({ pinned, facts }) => pinned || facts.trigger)).toEqual([]);
});

test("a dream reads each whole line of a session once, and not a fork's copy of it", async () => {
	const { box } = project();
	const lines = (...entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
	const header = { type: "session", id: "s", cwd: box.project, timestamp: daysAgo(3) };
	const said = (content, days) => ({ type: "message", timestamp: daysAgo(days), message: { role: "user", content } });
	const whole = lines(header, said("é\u2028one", 2), said(null, 2), null);
	box.write("s/1.jsonl", `${whole}{"type":"mess`);
	const fork = { ...header, parentSession: "1.jsonl", timestamp: daysAgo(1) };
	box.write("s/2.jsonl", lines(fork, said("é\u2028one", 2), said("two", 0)));
	box.write("s/3.jsonl", lines({ ...header, cwd: box.home }, said("elsewhere", 0)));
	const wanted = { folder: `${box.project}/s`, root: box.project, read: {} };
	expect(await unread({ ...wanted, asked: false })).toEqual([]);
	expect(await unread({ ...wanted, asked: true })).toMatchObject([
		{ text: "## Session s\nuser: two" },
		{ text: "## Session s\nuser: é\u2028one", end: Buffer.byteLength(whole) },
	]);
});

test("a rule reaches a clone with its topic file, and goes when it is taken out of that", async () => {
	const part = fc.string({ unit: fc.constantFrom("a", " b", "`", "*", ":", "$&", "\\"), minLength: 1 });
	const property = fc.asyncProperty(part, part, async (operand, command) => {
		const rule = parseRule({ trigger: `bash_contains ${operand}`, action: `run_after ${command}` });
		const before = "1. [lesson] Careful\r\nA note.\r\n";
		const [mine, theirs] = [project({ "topics/a.md": before }), project()];
		await mine.change((memory) => memory.update(memory.get("Careful"), { facts: rule }));
		cpSync(`${mine.folder}/topics`, `${theirs.folder}/topics`, { recursive: true });
		expect(theirs.entries()).toMatchObject([{ facts: rule }]);
		await theirs.change((memory) => memory.update(memory.get("Careful"), { facts: NO_RULE }));
		expect(theirs.read("topics/a.md")).toBe(before);
		mine.box.write(`${mine.folder}/topics/a.md`, before);
		expect(mine.entries()[0].facts.trigger).toBeUndefined();
	});
	await fc.assert(property, { seed: 10, numRuns: 15 });
});

test("a typed rule counts in any form, and a label with no usable rule is told of once and kept", async () => {
	const typed = [
		"- [lesson] Typed (Enforced)\n\n\t* Trigger : Tool_Name edit\n\tACTION: `Block`",
		"- [lesson] Noted\n  - action: ask first",
		"- [lesson] Bare *(enforced)*",
		"- [lesson] Half *(enforced)*\n  - trigger: `tool_name read`\n",
	].join("\n");
	const { box, change, entries, read } = project({ "topics/a.md": typed });
	expect(entries()[0].facts).toMatchObject({ trigger: "tool_name edit", action: "block" });
	const told = [];
	const ctx = { sessionManager: { getCwd: () => box.project }, ui: { notify: (text) => told.push(text) } };
	const recall = new Recall({ settings: () => ({ memory_tokens: 100 }) });
	expect(recall.standing(ctx).match(/\w+ \(enforced/g)).toEqual(["Typed (enforced"]);
	for (const pinned of [true, false])
		await change((memory) => memory.entries.slice(1).map((entry) => memory.update(entry, { pinned })));
	recall.standing(ctx);
	expect(told).toEqual([expect.stringMatching(/^"Bare" in a.md .* NOT enforced.*\n"Half" .* needs an action/)]);
	expect([read("topics/a.md"), entries().filter(flawOf).length]).toEqual([typed, 2]);
});

test("what is kept from a change is what the files say, and a change that fails leaves no trace", async () => {
	const { change, entries, folder } = project({ "topics/lessons.md": "- [lesson] a\n- [lesson] b (pinned)\n" });
	const text = fc.constantFrom("a", "b", "c", "d");
	const steps = {
		add: (memory, one) => memory.find(one) ?? memory.add("lesson", one, {}),
		reword: (memory, one, other) => memory.update(memory.get(one), { text: other }),
		pin: (memory, one) => memory.update(memory.get(one), { pinned: !memory.get(one).pinned }),
		rule: (memory, one) => memory.update(memory.get(one), { facts: { trigger: "tool_name x", action: "warn" } }),
		invalidate: (memory, one, other) => memory.remove(memory.get(one), other),
		fail: (memory, one) => memory.reinforce(memory.get(one)) ?? memory.get("absent"),
	};
	const plain = (all) => JSON.parse(JSON.stringify(all.map((entry) => ({ ...entry, score: 0 }))));
	await change(() => {});
	const property = fc.asyncProperty(fc.constantFrom(...Object.values(steps)), text, text, async (step, one, other) => {
		await change((memory) => step(memory, one, other)).catch(({ message }) => expect(message).toMatch(/that text/));
		expect(plain(entries())).toEqual(plain(readFolder(folder).entries));
	});
	await fc.assert(property, { seed: 10, numRuns: 60 });
});
