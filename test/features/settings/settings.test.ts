import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SETTINGS } from "../../../node/core/settings-table.ts";
import { ROOT } from "../../support/sandbox.ts";
import { PLACES, world } from "../../support/world.ts";
import { declared, open, rpc } from "../drive.ts";

const FILE = ".pi/pi-config-settings.jsonc";

test.each(PLACES)("/pi-config-settings and /status in %s", async (place) => {
	const setting = await world();
	const { box } = setting;
	box.git("init");
	box.write(FILE, '{\n  "dco": true, // mine\n  "approval": "always"\n}\n');
	const nvim = await open(setting, place, { env: { PI_TASK_AUTO_CLEAR_MINUTES: "20" } });
	await nvim.say("/pi-config-settings");
	await nvim.step("", /approval\s+none\s+default !/);
	await nvim.sees(/^╭ Settings · project ─+╮\n/);
	await nvim.sees(/\n╰─+╯(\n.*){1,2}$/);
	await nvim.step("<CR>", "approval (project)");
	await nvim.step("edits<CR>", /approval\s+edits\s+project/);
	expect(box.read(FILE)).toBe('{\n  "dco": true, // mine\n  "approval": "edits"\n}\n');
	await nvim.step("<Del>", /approval\s+none\s+default/);
	expect(box.read(FILE)).toContain("// mine");
	await nvim.step("<Tab><Right><Up>", /❯ task_auto_clear_minutes\s+20\s+environment/);
	await nvim.step("<CR>", "› 20");
	await nvim.step("00<CR>", "It must be a whole number from 1 to 1440.");
	await nvim.step("<BS><CR>", /task_auto_clear_minutes\s+200\s+global/);
	expect(JSON.parse(box.read(`${box.home}/${FILE}`))).toEqual({ task_auto_clear_minutes: 200 });
	await nvim.keys("<Esc>");
	await nvim.misses("Settings ·");

	await nvim.say("/status");
	await nvim.step("", "Git: main, dirty (1 changed file)");
	await nvim.sees(/Loaded: 0 context files, 0 skills, \d+ tools/);
	await nvim.sees("Tasks: none");
});

test("a feature that is switched off has no tools, and a bad value is reported once", async () => {
	const { model, box } = await world();
	box.write(`${box.home}/${FILE}`, { tasks_enable: false, approval: 3 });
	const pi = rpc(box);
	await pi.say("go");
	await pi.say("/status");
	expect(declared(model)).not.toContain("TaskCreate");
	const [problem, status, ...rest] = pi.notices();
	expect(problem).toBe(`~/${FILE}: approval = 3 is ignored: it must be one of none, edits, commands.`);
	expect(status).toContain("Git: not a repository");
	expect(status).not.toContain("Tasks:");
	expect(rest).toEqual([]);
});

test("the manual gives every setting as the table has it", () => {
	const manual = readFileSync(`${ROOT}/doc/pinion-settings.txt`, "utf8").replace(/\s+/g, " ");
	for (const [key, { description, range, default: initial }] of Object.entries(SETTINGS)) {
		expect(manual).toContain(
			`\`${key}\` ${range}; default: ${(typeof initial === "string" && initial) || JSON.stringify(initial)} ${description}`,
		);
	}
});
