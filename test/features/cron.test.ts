import { readdirSync, utimesSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { updateState } from "../../node/core/state.ts";
import { Book } from "../../node/features/cron/book.ts";
import { nextRun } from "../../node/features/cron/schedule.ts";
import { call, gate } from "../support/model.ts";
import { hostOf } from "../support/processes.ts";
import { world } from "../support/world.ts";
import { routeChildren } from "./children.ts";
import { open, rpc } from "./drive.ts";

const FILE = ".pi/cron/crons.json";
const add = (args) => call("cron_manage", { action: "add", ...args });

const runsFiles = (box) => {
	const folder = `${box.home}/.local/state/pinion/cron`;
	return readdirSync(folder).flatMap((name) => (name.endsWith(".runs.json") ? `${folder}/${name}` : []));
};

/** Waits until the last run's end is on record. */
const runEnded = (box) =>
	expect
		.poll(() =>
			runsFiles(box)
				.map((file) => box.read(file))
				.join(),
		)
		.not.toContain("runner");

/** Makes every job due, as time would. Each Pi notices within seconds, and sooner for a touched file. */
async function bringDue(box) {
	for (const file of runsFiles(box)) {
		await updateState(file, (all) => {
			for (const runs of Object.values(all)) runs.nextRun = 1;
		});
	}
	utimesSync(`${box.project}/${FILE}`, new Date(), new Date());
}

test("weekdays at 09:00 keep to local time across daylight saving, and no time comes twice", async () => {
	vi.stubEnv("TZ", "America/New_York");
	const next = (schedule, from) => new Date(nextRun(schedule, Date.parse(from))).toISOString();
	expect(next({ cron: "0 9 * * 1-5" }, "2027-03-12T14:00:00Z")).toBe("2027-03-15T13:00:00.000Z");
	expect(next({ cron: "0 9 * * MON-FRI" }, "2027-11-05T13:00:00Z")).toBe("2027-11-08T14:00:00.000Z");
	expect(next({ atHour: 1, atMinute: 30 }, "2027-11-07T05:30:01Z")).toBe("2027-11-08T06:30:00.000Z");
	expect(next({ atHour: 2, atMinute: 30 }, "2027-03-14T05:00:00Z")).toBe("2027-03-14T07:00:00.000Z");
	expect(next({ atHour: 9 }, "2027-01-01T14:00:00Z")).toBe("2027-01-02T14:00:00.000Z");
	for (const schedule of [
		{ cron: "0 0 30 2 *" },
		{ cron: "* * * * * *" },
		{ cron: "61 * * * *" },
		{ intervalMs: 5 },
		{ atHour: 24 },
		{},
	]) {
		expect(() => nextRun(schedule, 0)).toThrow();
	}
	const around = fc
		.constantFrom("2027-03-14T07:00:00Z", "2027-11-07T06:00:00Z")
		.chain((change) => fc.integer({ min: -120, max: 120 }).map((minutes) => Date.parse(change) + minutes * 60_000));
	const property = fc.property(
		around,
		fc.constantFrom("*/15 * * * *", "30 1 * * *", "0 * * * *"),
		(now, cron) => nextRun({ cron }, now) > now,
	);
	await fc.assert(property, { seed: 4, numRuns: 300 });
	vi.unstubAllEnvs();
});

test("records typed by hand are read, run only in their own folder, and are removed one at a time", async () => {
	const { box } = await world();
	const [file, runsFile] = [FILE, "runs.json"].map((name) => `${box.project}/${name}`);
	const book = new Book({ scope: "session", root: box.project, file, runsFile });
	const typed = { ID: 1, Task: "Tidy", cwd: "gone", cron: "", athour: "9" };
	const copy = { id: "1", task: "Other", cwd: "/old/place", intervalMs: 60_000 };
	box.write(FILE, { jobs: [copy] });
	expect(() => book.list()).toThrow('no list named "tasks"');
	box.write(FILE, { version: "1", tasks: [typed, copy, { task: "No id" }] });
	const [first, second, third] = book.list();
	expect(first).toMatchObject({ state: "scheduled", cwd: `${box.project}/gone`, stored: { id: "1", atHour: 9 } });
	expect([second.cwd, third.problem]).toEqual([box.project, "it needs an id"]);
	await book.remove(first);
	await book.remove(third);
	expect(JSON.parse(box.read(FILE)).tasks).toEqual([copy]);

	await book.claim([second]);
	const [key] = Object.keys(JSON.parse(box.read(runsFile)));
	const stateAfter = (lastRun) =>
		box.write(runsFile, { [key]: { runner: process.pid, lastRun } }) && book.list()[0].state;
	// The second began before the machine did, so that process id is another's.
	expect([stateAfter(Date.now()), stateAfter(1)]).toEqual(["running", "scheduled"]);
});

test("a persisted job fires once among several Pis, never overlaps, and goes on when its runner dies", async () => {
	const { model, box, neovim } = await world();
	box.git("init");
	const first = await neovim();
	routeChildren(model, () => (model.children.length === 1 ? { text: [gate()] } : "Summary made"));
	model.script(add({ persist: true, cron: "0 9 * * 1-5", task: "Summarise", description: "Morning" }));
	await first.pi("cron --persist every weekday at 09:00, summarise");
	expect(model.sent("user")[0]).toContain("persist set to true: every weekday at 09:00");
	expect(box.git("status", "--porcelain", "-uall")).toBe(`?? ${FILE}\n`);
	const stored = box.read(FILE);
	await bringDue(box);
	await expect.poll(() => model.children.length).toBe(1);

	const others = [rpc(box), rpc(box)];
	await bringDue(box);
	await Promise.all(others.map((pi) => pi.say("/status")));
	expect(others[0].notices().join()).toMatch(/Morning \(cron 0 9 \* \* 1-5, project, running/);
	expect(model.children).toHaveLength(1);
	process.kill(await hostOf(first), "SIGKILL");
	await first.sees("The host was killed");
	await bringDue(box);
	await expect.poll(() => model.sent("user").join()).toMatch(/Cron: Morning: complete[\s\S]*Summary made/);
	await runEnded(box);
	await Promise.all(others.map((pi) => pi.say("/status")));
	expect(others[1].notices().at(-1)).toMatch(/scheduled; last run .*next .*\$0\.0200 in all/);
	expect(model.children).toHaveLength(2);
	expect(box.read(FILE)).toBe(stored);
});

test("a cloned project's jobs wait for consent, broken ones stay on disk, and three failures pause one", async () => {
	const scene = await world();
	const { model, box } = scene;
	const theirs = {
		id: "aaaaaa-1",
		cwd: "/old/place",
		description: "Theirs",
		task: "Do it",
		intervalMs: 40 * 86_400_000,
		nextRun: 5,
	};
	const broken = { id: "bbbbbb-2", description: "Odd", task: "x", atHour: 99, extra: true };
	box.write(FILE, `\uFEFF${JSON.stringify([theirs, broken], null, 1).replaceAll("\n", "\r\n")}`);
	routeChildren(model, () => ({ status: 400, error: "No good" }));
	const nvim = await open(scene, "chat");
	await nvim.step(":Pi cron list<CR>", /needs consent +every 40d +Theirs[\s\S]*broken/);
	expect(await nvim.textOf("pinion-chat")).toMatch(/"Odd" cannot run: its time of day[\s\S]*run only once you agree/);
	expect(model.requests).toEqual([]);
	await nvim.focused();
	await nvim.step("<CR>", "at your cost");
	await nvim.step("<Down><CR>", /scheduled +every 40d/);
	await nvim.keys("<Esc>");
	for (let failures = 1; failures <= 3; failures++) {
		await bringDue(box);
		await expect.poll(() => model.sent("user").filter((text) => text.includes("No good")).length).toBe(failures);
		await runEnded(box);
	}
	await expect.poll(() => nvim.textOf("pinion-chat")).toContain("paused after 3 failures");
	await nvim.pi("cron rm aaa");
	expect(JSON.parse(box.read(FILE).slice(1))).toEqual({ version: 1, tasks: [broken] });

	const listed = nvim.pi("cron list");
	await nvim.sees(/broken +daily/);
	await nvim.focused();
	await nvim.step("x", 'Remove "Odd"?');
	await nvim.step("<CR>", "No jobs here");
	await nvim.keys("<Esc>");
	await listed;

	box.write(FILE, "{ damaged");
	model.script(
		add({ persist: true, at_hour: 9, task: "x" }),
		add({ cron: "0 0 30 2 *", task: "x" }),
		add({ interval_seconds: 60, task: "/compact" }),
		add({ interval_seconds: 60, task: "/status" }),
	);
	await nvim.pi("cron name it every minute");
	expect(model.sent("tool").slice(-4)).toEqual([
		expect.stringMatching(/crons.json cannot be read/),
		expect.stringMatching(/never comes/),
		expect.stringMatching(/compact cannot be scheduled/),
		expect.stringMatching(/^Scheduled/),
	]);
	await nvim.pi("reload");
	await bringDue(box);
	await nvim.sees("Async jobs: none");
	expect(box.read(FILE)).toBe("{ damaged");
	await nvim.pi("cron --project x");
	await nvim.sees("Use --persist");
	await nvim.pi("new");
	await nvim.pi("status");
	await nvim.sees("Crons: none");
});
