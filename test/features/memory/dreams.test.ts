import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { gate } from "../../support/model.ts";
import { world } from "../../support/world.ts";
import { rpc } from "../drive.ts";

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
	await told(pi, /cost \$0.0200 and changed this.*\n\+ Apples matter\n- Stale\n1 proposed/);
	expect(box.read(LESSONS)).toBe("- [lesson] Sacred *(pinned)*\n- [lesson] Apples matter\n");
	expect(existsSync(`${box.project}/.pi/skills`)).toBe(false);

	await talk(pi, "Pears");
	model.script("I would rather not.");
	await pi.say("/dream");
	await told(pi, "The dream changed nothing: The model's answer was not the JSON");
	expect(model.sent("user").join()).not.toContain("Apples 1");
	await pi.say("/dream undo");
	expect(box.read(LESSONS)).toBe(before);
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
	await told(third, "+ Plums matter");
	await third.say("/dream-auto off");
	await third.quit();
	const fourth = rpc(box, { env });
	await fourth.say("/dream-auto");
	await told(fourth, "in this project: off");
});
