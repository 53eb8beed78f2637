import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { call, textOf } from "../../support/model.ts";
import { embeddingEnv } from "../../support/sandbox.ts";
import { PLACES, world } from "../../support/world.ts";
import { load } from "../children.ts";
import { open, rpc } from "../drive.ts";

const LESSONS = ".pi/memory/topics/lessons.md";
const ruled =
	"# Lessons\n\n- [lesson] Keep commits small *(enforced)*\n  - trigger: `bash_contains add -A`\n  - action: `block`\n";
const loadMemory = call("tool_search", { query: "memory", limit: 10 });
const add = (text, more) => call("memory_add", { category: "lesson", text, ...more });
const bash = (command) => call("bash", { command });
const system = (request) => textOf(request.messages[0]);

test("what is added is in the next session's context, under a budget, and the request's start stays put", async () => {
	const { model, box } = await world();
	const first = rpc(box);
	model.script(
		add("Use tabs in Makefiles"),
		add("use tabs in makefiles."),
		add("Never use tabs in Makefiles"),
		add("Half a rule", { trigger: "bash_contains x" }),
		loadMemory,
		call("memory_edit", { op: "invalidate", text: "Never use tabs in Makefiles", supersededBy: "tabs" }),
		call("memory_edit", { op: "update", text: "Use tabs in Makefiles", newText: "Makefiles need tabs" }),
		add("Deploy on Fridays", { pinned: true }),
		call("memory_reflect", { query: "What about makefiles?" }),
		"They need tabs [1].",
		call("memory_consolidate"),
		"Contradictions: None. Merges: [2]",
		call("memory_topics"),
		call("memory_search", { query: "makefile" }),
	);
	await first.say("go");
	expect(model.sent("tool").toSpliced(4, 1)).toEqual([
		"Remembered: [lesson] Use tabs in Makefiles",
		"Reinforced, with evidence 2: Use tabs in Makefiles",
		expect.stringMatching(/^Remembered: \[lesson\] Never use tabs.*\nIf it repeats or replaces/),
		expect.stringContaining("A rule needs an action"),
		"Invalidated: Never use tabs in Makefiles",
		"Updated: Makefiles need tabs",
		"Remembered: [lesson] Deploy on Fridays (pinned)",
		"They need tabs [1].\n\nEntries:\n[1] [lesson] Makefiles need tabs",
		expect.stringMatching(/Merges: \[2\]\n\nEntries:\n\[2\] \[lesson\] Makefiles need tabs$/),
		expect.stringMatching(/^lessons.md: 2 entries, hotness/),
		"- [lesson] Makefiles need tabs (score 1.10, provisional, evidence 2)",
	]);
	await first.quit();

	const many = Array.from({ length: 2000 }, (_, n) => `- [done] Finished chore number ${n}\n`).join("");
	box.write(".pi/memory/topics/completions.md", `${many}- [done] Moved the zebra importer to Rust\n`);
	const second = rpc(box);
	await second.say("hello");
	const start = system(model.requests.at(-1));
	expect(start).toContain("- [lesson] Deploy on Fridays (pinned)\n- [lesson] Makefiles need tabs\n");
	expect(start.match(/^- \[\w+\] .*\n/gm).join("").length).toBeLessThanOrEqual(1700 * 4);
	model.script(add("A later lesson"));
	await second.say("Where is the zebra importer?");
	await second.say("And the zebra importer's tests?");
	expect(system(model.requests.at(-1))).toBe(start);
	expect(model.sent("user").filter((text) => text.includes("Moved the zebra importer"))).toHaveLength(1);
});

test("rules block, warn, verify and run commands, in a subagent too, and only the user lifts one", async () => {
	const { model, box } = await world();
	box.git("init");
	const asked = [];
	let agrees = false;
	function answer({ title, options }) {
		asked.push(title);
		return agrees ? { value: options.find((option) => /allow|yes|let the/i.test(option)) } : { cancelled: true };
	}
	const pi = rpc(box, { answer });
	model.script(
		add("No forcing", { trigger: "bash_contains --force", action: "block" }),
		add("Locks are generated", { trigger: "file_modified *.lock", action: "block" }),
		add("Notes are public", { trigger: "file_modified notes/**", action: "warn" }),
		add("Format after writing", { trigger: "file_modified *.c", action: "run_after echo formatted | tee ran" }),
		add("Read before shipping", { verifier: "tool_called read before ship" }),
	);
	await pi.say("remember");
	model.script(
		bash("touch forced --force"),
		call("write", { path: "a.lock", content: "x" }),
		bash("mkdir notes && echo x > notes/a"),
		bash("echo ship"),
		call("read", { path: "notes/a" }),
		bash("echo ship"),
		call("write", { path: "a.c", content: "x" }),
		loadMemory,
		call("memory_remove", { text: "No forcing" }),
	);
	await pi.say("work");
	expect(model.sent("tool").slice(5).toSpliced(7, 1)).toEqual(
		[
			'Blocked by a project memory: "No forcing"',
			"Locks are generated",
			'warns: "Notes are public"',
			"Call read first",
			"x",
			"ship\n",
			"the user has not agreed to that",
			"not agreed to lift it",
		].map((text) => expect.stringContaining(text)),
	);
	expect(["a.lock", "ran"].filter((name) => existsSync(`${box.project}/${name}`))).toEqual([]);
	expect(asked.join()).toMatch(/echo formatted[\s\S]*lift a rule/);
	await pi.quit();

	agrees = true;
	model.script(
		load,
		call("subagent", { agent: "worker", task: "Do it", cwd: ".", estimatedSeconds: 5 }),
		bash("echo --force"),
		call("write", { path: "b.c", content: "x" }),
		"Done",
	);
	await rpc(box, { answer }).say("delegate");
	const child = model.requests.at(-2);
	expect(system(child)).toContain("No forcing (enforced on bash_contains --force: block)");
	expect(
		child.messages
			.filter(({ role }) => role === "tool")
			.map(textOf)
			.join(),
	).toMatch(/Blocked by a project memory[\s\S]*\(exit code 0\):\nformatted/);
});

test("while the rules cannot be read, nothing that they might forbid runs", async () => {
	const { model, box } = await world();
	box.write(LESSONS, "- [lesson] No forcing *(enforced)*\n");
	box.write(".pi/memory/memory-scores.jsonl", "<<<<<<< HEAD");
	const pi = rpc(box);
	model.script(bash("echo hi"), call("read", { path: LESSONS }));
	await pi.say("go");
	expect(model.sent("tool")).toEqual([
		expect.stringMatching(/rules cannot be checked.*memory-scores.jsonl/),
		expect.stringContaining("No forcing"),
	]);
	expect(pi.notices().join()).toContain("memory-scores.jsonl cannot be read");
});

test.each(PLACES)("/memory searches, pins, edits, deletes and takes a proposal (%s)", async (place) => {
	const scene = await world();
	const { box } = scene;
	box.write(LESSONS, "# Lessons\n\n- [lesson] Keep commits small\n- [lesson] Retry flaky uploads\n");
	box.write(
		".pi/memory/promotions.md",
		"### abc\n- destination: enforcement\n- status: proposed\n- text: Keep commits small\n- reason: Often said\n- trigger: bash_contains add -A\n- action: block\n",
	);
	const nvim = await open(scene, place);
	await nvim.say("/memory");
	await nvim.sees("1 proposed");
	if (place !== "plain") await nvim.focused();
	await nvim.step("<Tab>", "Enforce it: on bash_contains add -A: block");
	await nvim.step("<CR>", "Nothing is proposed");
	await nvim.step("<Esc>", /rule +Keep commits small/);
	await nvim.keys("uploading");
	await nvim.misses("Keep commits");
	await nvim.step("<C-t>", /pinned +Retry/);
	await nvim.step("<CR>", "Edit this lesson");
	await nvim.step(" twice<CR>", "Was: Retry flaky uploads");
	expect(box.read(LESSONS)).toBe(`${ruled}- [lesson] Retry flaky uploads twice *(pinned)*\n`);
	await nvim.step("<C-x>", "Delete this memory?");
	await nvim.keys("<CR>");
	await expect.poll(() => box.read(LESSONS)).toBe(ruled);
});

test("with the embedding model, a search finds an entry that shares no word with it", {
	timeout: 240_000,
}, async () => {
	const { model, box } = await world();
	box.write(LESSONS, "- [lesson] Passwords are hashed with argon2\n- [lesson] Buttons are blue\n");
	const pi = rpc(box, { env: embeddingEnv });
	model.script(loadMemory, call("memory_search", { query: "how do we store login credentials" }));
	pi.send({ type: "prompt", message: "go" });
	await expect.poll(() => pi.of("agent_settled").length, { timeout: 220_000 }).toBe(1);
	expect(pi.notices()).toEqual([]);
	expect(model.sent("tool").at(-1)).toMatch(/^- \[lesson\] Passwords are hashed[^\n]*$/);
	expect(pi.of("extension_ui_request").map(({ statusText }) => statusText)).toContain(
		"memory: embedding memories, 0 of 2",
	);
});
