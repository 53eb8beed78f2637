import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { gate } from "../../support/model.ts";
import { world } from "../../support/world.ts";
import { open, rpc } from "../drive.ts";

const LESSONS = ".pi/memory/topics/lessons.md";
const env = { PI_DREAM_ENABLE: "true" };
const told = (pi, text) => expect.poll(() => pi.notices().join("\n")).toMatch(text);
const lesson = (text) => JSON.stringify({ add: [{ category: "lesson", text }] });

async function talk(pi, topic) {
	for (const n of [1, 2, 3]) await pi.say(`${topic} ${n}`);
}

test("/dream reads only what is new, runs one at a time, reports, proposes and is undone", async () => {
	const { model, box } = await world();
	const before = "- [lesson] Sacred *(pinned)*\n- [lesson] Stale\n";
	box.write(LESSONS, before);
	const [pi, other] = [rpc(box, { env }), rpc(box, { env })];
	await pi.say("/dream");
	await told(pi, "nothing new");
	await talk(pi, "Apples");
	const held = gate();
	const skills = [{ name: "../../Release", description: "Release it", body: "1. Tag" }];
	model.script({
		text: [
			held,
			JSON.stringify({ add: [{ category: "lesson", text: "Apples matter" }], remove: ["Sacred", "Stale"], skills }),
		],
	});
	await pi.say("/dream");
	await expect.poll(() => model.sent("user").join()).toMatch(/Sacred[\s\S]*user: Apples 1\nassistant: ok/);
	await other.say("/dream");
	await told(other, "already running");
	held.open();
	await told(pi, /for \$0.0200:\nAdded: Apples matter\nRemoved: Stale\n.*1 proposed/);
	expect(box.read(LESSONS)).toBe("- [lesson] Sacred *(pinned)*\n- [lesson] Apples matter\n");
	expect(existsSync(`${box.project}/.pi/skills`)).toBe(false);

	await talk(pi, "Pears");
	model.script("I would rather not.");
	await pi.say("/dream");
	await told(pi, "The dream changed nothing: The model's answer was not the JSON");
	expect(model.sent("user").join()).not.toContain("Apples 1");
	await pi.say("/dream undo");
	expect(box.read(LESSONS)).toBe(before);
	expect(box.read(".pi/memory/promotions.md")).not.toContain("Release");
});

test("the first automatic dream asks; one that is cut off runs at the next start; off is remembered", async () => {
	const { model, box } = await world();
	const first = rpc(box, { env });
	await talk(first, "Plums");
	await first.quit();
	expect(model.requests).toHaveLength(3);

	const asked = [];
	const second = rpc(box, { env, answer: ({ title, options }) => asked.push(title) && { value: options[1] } });
	model.script("ok", { text: [gate()] });
	await second.say("hello");
	await expect.poll(() => model.sent("user").join()).toContain("user: Plums 1");
	expect(asked.join()).toMatch(/Dream automatically[\s\S]*scripted\/one/);
	await second.quit();

	model.script(lesson("Plums matter"));
	const third = rpc(box, { env });
	await told(third, "Added: Plums matter");
	await third.say("/dream-auto off");
	await third.quit();
	const fourth = rpc(box, { env });
	await fourth.say("/dream-auto");
	await told(fourth, "in this project: off");
});

test("a worktree's session dreams at each interval, on the whole project, and asks only as an answer ends", async () => {
	const { model, box } = await world();
	box.git("init");
	box.git("commit", "--allow-empty", "-m", "Start");
	box.git("worktree", "add", `${box.home}/side`);
	box.write("src/a", "");
	const below = rpc({ ...box, project: `${box.project}/src` });
	await talk(below, "Figs");
	await below.quit();

	// Hours pass in a tenth of a second.
	const hurry = "const real = setInterval; globalThis.setInterval = (run, ms) => real(run, ms >= 3600000 ? 100 : ms);";
	const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(hurry)}`;
	const answer = ({ options }) => ({ value: options[1] });
	const pi = rpc({ ...box, project: `${box.home}/side` }, { env: { ...env, NODE_OPTIONS }, answer });
	model.script("ok", JSON.stringify({ add: [{ category: "lesson", text: "Figs matter", session: null }] }));
	await pi.say("Dates 0");
	await told(pi, "Added: Figs matter");
	expect(model.sent("user").join()).toContain("user: Figs 3");
	await pi.say("Dates 1");
	// The dream may be sent before the prompt is, or after.
	model.script(lesson("Dates matter"), lesson("Dates matter"));
	await pi.say("Dates 2");
	await told(pi, "Added: Dates matter");
	expect(model.sent("user").join()).not.toContain("user: Figs");
	expect(box.read(LESSONS)).toContain("- [lesson] Figs matter\n- [lesson] Dates matter\n");
});

test("in the chat, a dream outlives /new and /reload, spares unsaved text, and its skill is written on a yes", async () => {
	const scene = await world();
	const { model, box } = scene;
	Object.assign(box.env, env);
	box.write(LESSONS, "# Lessons\n\n- [lesson] Old\n");
	const nvim = await open(scene, "chat");
	await nvim.lua(`vim.g.topic = vim.fn.bufadd("${LESSONS}") vim.fn.bufload(vim.g.topic)`);
	await nvim.lua(`vim.api.nvim_buf_set_lines(vim.g.topic, 1, 1, false, { "Unsaved note" })`);
	await nvim.say("Kiwis");
	await nvim.settled(1);
	const skills = [{ name: "Release", description: "Release it", body: "1. Tag\n2. Push" }];
	const dream = JSON.stringify({ add: [{ category: "lesson", text: "Kiwis matter" }], skills });
	model.script({ text: [gate()] }, { text: [gate()] }, dream);
	for (const [index, command] of ["/dream", "/new", "/reload"].entries()) {
		await nvim.say(command);
		await expect.poll(() => model.requests.length).toBe(index + 2);
	}
	await nvim.sees("Added: Kiwis matter");
	await nvim.misses("dreaming");
	await expect
		.poll(() => nvim.lua("return vim.api.nvim_buf_get_lines(vim.g.topic, 0, -1, false)"))
		.toEqual(["# Lessons", "Unsaved note", "", "- [lesson] Old", "- [lesson] Kiwis matter"]);
	await nvim.say("/memory");
	await nvim.focused();
	await nvim.step("<Tab>", "2. Push");
	await nvim.step("<CR>", "Nothing is proposed");
	expect(box.read(".pi/skills/release/SKILL.md")).toBe(
		'---\nname: release\ndescription: "Release it"\n---\n\n1. Tag\n2. Push\n',
	);
});

test("the question about dreams does not come over a draft", async () => {
	const scene = await world();
	const { model, box } = scene;
	const earlier = rpc(box);
	await talk(earlier, "Limes");
	await earlier.quit();
	Object.assign(box.env, env);
	const nvim = await open(scene, "plain");
	const held = gate();
	model.script({ text: [held, "First answer"] });
	await nvim.say("hello");
	await nvim.step("half a", "half a");
	held.open();
	await nvim.sees("First answer");
	await nvim.step(" thought", "half a thought");
	await nvim.step("<CR>", "Dream automatically?");
	expect(model.sent("user").at(-1)).toBe("half a thought");
});
