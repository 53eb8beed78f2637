// Each way of installing, with real npm and git, outside the checkout.
import { execFile } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, renameSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";
import { quickfix } from "../support/editing.ts";
import { call } from "../support/model.ts";
import { cloneOfCheckout, NPM_ENV, run } from "../support/packages.ts";
import { PI_CLI, ROOT } from "../support/sandbox.ts";
import { world } from "../support/world.ts";

vi.setConfig({ testTimeout: 600_000 });
const INSTALLING = { timeout: 500_000 };

/** Asks for a change in the chat, and sees it made. */
async function doMainJob({ model, box }, nvim) {
	box.write("a.txt", "old\n");
	model.script(call("edit", { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] }), "Changed it.");
	await nvim.command("Pi prompt change it");
	await expect.poll(() => nvim.events("PinionSettled"), INSTALLING).toHaveLength(1);
	await nvim.sees("Changed it.");
	expect(box.read("a.txt")).toBe("new\n");
	await nvim.pi("nvim-changed-files");
	expect((await quickfix(nvim)).items).toEqual([expect.stringMatching(/^a\.txt:1 /)]);
}

/** Installs a package with npm, which hoists Pi beside it, and uses all that it ships. */
async function useThroughNpm(place, spec) {
	const { box, neovim } = place;
	const prefix = join(box.base, "prefix");
	await run("npm", ["install", "--prefix", prefix, spec], { cwd: box.base, env: { ...box.env, ...NPM_ENV } });
	const nvim = await neovim({ plugins: [join(prefix, "node_modules/pinion.nvim")] });
	await doMainJob(place, nvim);
	expect(existsSync(join(box.home, ".local/share/nvim/pinion/versions"))).toBe(false);
	await nvim.command("help pinion-nek");

	box.write("a.py", "def f():\n  needle\n");
	for (const name of ["nek", "nekocli"]) {
		const hits = await run(join(prefix, "node_modules/.bin", name), ["grep", "needle"], {
			cwd: box.project,
			env: box.env,
		});
		expect(hits).toBe("a.py:2: [function f]   needle\n");
	}
}

test("the tarball of npm pack does the main job", async () => {
	const place = await world();
	const clone = await cloneOfCheckout(place.box);
	symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
	place.box.write(join(clone, "dist/stale.js"), "");
	const [{ filename, files }] = JSON.parse(await run("npm", ["pack", "--json"], { cwd: clone, env: place.box.env }));
	expect(files.map(({ path }) => path)).not.toContain("dist/stale.js");
	await useThroughNpm(place, join(clone, filename));
});

test("npm install of a git URL does the main job", async () => {
	const place = await world();
	await useThroughNpm(place, `git+file://${await cloneOfCheckout(place.box)}`);
});

test("a bare clone builds at the first :Pi and after an update, and drops versions that nobody uses", async () => {
	const place = await world();
	const clone = await cloneOfCheckout(place.box);
	const data = join(place.box.home, ".local/share/nvim/pinion");
	const start = () => place.neovim({ plugins: [clone], env: NPM_ENV });
	const versions = () => readdirSync(join(data, "versions"));

	// Two editors ask at once, and one installation serves both.
	const [first, second] = await Promise.all([start(), start()]);
	await first.command("Pi");
	await first.sees("Installing Pi");
	await doMainJob(place, second);
	await first.sees("one · medium");
	const [old] = versions();

	const abandoned = place.box.write(join(data, "versions/abandoned/users/99999999"), "");
	const users = join(data, "versions", old, "users");
	for (const file of [abandoned, ...readdirSync(users).map((pid) => join(users, pid))]) utimesSync(file, 0, 0);
	appendFileSync(join(clone, "node/host/main.ts"), 'console.error("the update runs");\n');
	await doMainJob(place, await start());
	expect(place.box.read(join(place.box.home, ".local/state/nvim/pinion.log"))).toContain("the update runs");
	expect(versions()).toHaveLength(2);
	expect(versions()).toContain(old);
	expect(readdirSync(join(data, "dependencies"))).toHaveLength(1);
	expect(place.box.git("-C", clone, "status", "--porcelain", "--ignored")).toBe(" M node/host/main.ts\n");

	await first.pi("prompt are you still there?");
	await first.sees(/^.*\bok\b/m);
});

test("pi install of a git URL, and of a path, does the main job, and beside the plugin loads once", async () => {
	const place = await world();
	const { box, model } = place;
	const url = "https://git.invalid/owner/pinion.nvim";
	box.git("config", "--global", `url.file://${await cloneOfCheckout(box)}.insteadOf`, url);
	function pi(...args) {
		const options = { cwd: box.project, env: { ...box.env, ...NPM_ENV } };
		const running = promisify(execFile)(process.execPath, [PI_CLI, ...args], options);
		running.child.stdin.end();
		return running;
	}
	async function changeWithPi(...args) {
		box.write("a.txt", "old\r\n");
		model.script(call("write", { path: "a.txt", content: "new\n" }), "Changed it.");
		expect(await pi(...args, "-p", "change it")).toEqual({ stdout: "Changed it.\n", stderr: "" });
		// Pi's own write would drop the CR.
		expect(box.read("a.txt")).toBe("new\r\n");
	}

	await pi("install", `git:${url}`);
	await changeWithPi();

	const moved = join(box.base, "by-path");
	renameSync(join(box.agentDir, "git/git.invalid/owner/pinion.nvim"), moved);
	await pi("remove", `git:${url}`);
	await pi("install", moved);
	await changeWithPi();

	// A second copy would leave its tools to the first, and note that it has said so.
	await doMainJob(place, await place.neovim());
	const terminal = await place.start("terminal");
	await terminal.say("hello");
	await terminal.sees(/hello.*\bok\b/s);
	expect(existsSync(join(box.home, ".local/state/pinion/notices.json"))).toBe(false);
});
