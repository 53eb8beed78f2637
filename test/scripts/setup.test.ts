import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { helpTags } from "../../scripts/lib/help-tags.mjs";
import { importFaults } from "../../scripts/lib/imports.mjs";
import { findPrograms } from "../../scripts/lib/system.mjs";
import { cloneOfCheckout, programs, run } from "../support/packages.ts";
import { ROOT } from "../support/sandbox.ts";
import { world } from "../support/world.ts";

const [NVIM] = findPrograms(process.env.PINION_NVIM ?? "nvim");

/** Calls `install.ensure`, and returns what it gave and whether it did so at once. */
const ensure = (nvim) =>
	nvim.lua(`local result
		require("pinion.install").ensure(function() end, function(err, install) result = { err = err, install = install } end)
		local at_once = result ~= nil
		vim.wait(50000, function() return result ~= nil end, 10)
		return vim.tbl_extend("error", result, { at_once = at_once })`);

async function healthOf(nvim) {
	await nvim.command("checkhealth pinion");
	await expect.poll(() => nvim.textOf("checkhealth")).toContain("pinion.log");
	return nvim.textOf("checkhealth");
}

test("a built copy is used as it is, and its Node is looked for only once", async () => {
	const { neovim } = await world();
	const nvim = await neovim();
	const install = { node: process.execPath, root: ROOT };
	expect(await ensure(nvim)).toEqual({ install, at_once: false });
	expect(await ensure(await neovim())).toEqual({ install, at_once: true });
	await nvim.pi("prompt hi");
	const report = await healthOf(nvim);
	expect(report).toMatch(/OK Node \d+.*OK git.*is built in.*OK Pi \d+.*host is running.*OK Model .*one/s);
	expect(report).not.toMatch(/ERROR|WARNING/);
});

test("an installation that cannot work says why, and leaves nothing half made", async () => {
	const { box, neovim } = await world();
	const nvim = await neovim({ plugins: [await cloneOfCheckout(box)] });
	const failure = async (env) => {
		await nvim.lua("for name, value in pairs(...) do vim.env[name] = value end", env);
		return (await ensure(nvim)).err;
	};
	const server = createServer((socket) => socket.resetAndDestroy()).listen(0, "127.0.0.1");
	onTestFinished(() => void server.close());
	await once(server, "listening");
	const registry = `http://127.0.0.1:${server.address().port}`;
	expect(await failure({ npm_config_registry: registry, npm_config_fetch_retries: "0" })).toMatch(
		/with npm failed\. Check the network.*npm error/s,
	);
	expect(
		await run("find", [join(box.home, ".local/share/nvim/pinion"), "-name", "*.draft", "-o", "-name", "lock"]),
	).toBe("");

	expect(await failure({ PATH: programs(box, "empty", {}) })).toContain("Node is not on PATH");
	expect(await healthOf(nvim)).toMatch(/ERROR No working Node.*ERROR git.*ERROR .*npm is not on PATH/s);

	const claimsToBeOld = box.write(
		join(box.base, "old.cjs"),
		'Object.defineProperty(process.versions, "node", { value: "20.0.0" })',
	);
	const oldNode = `[ "$1" = --version ] && echo v20.0.0 || exec '${process.execPath}' -r '${claimsToBeOld}' "$@"`;
	expect(await failure({ PATH: programs(box, "old", { node: oldNode }) })).toMatch(
		/Node 22\.19 or later \(.* is 20\.0\.0\).*micromamba/s,
	);
	expect(await failure({ PINION_NODE: "/no/node" })).toContain("/no/node is not a program");
});

test("npm start opens the chat after a config that resets the runtime path, in the user's own environment", async () => {
	const { box } = await world();
	box.write(join(box.home, ".config/nvim/init.lua"), "vim.o.runtimepath = vim.env.VIMRUNTIME; vim.g.mine = true");
	const report = `lua vim.fn.writefile({ vim.json.encode({ env = vim.fn.environ(), mine = vim.g.mine, filetype = vim.bo.filetype }) }, "seen.json")`;
	const args = ["start", "--prefix", ROOT, "--", "--headless", "-c", report, "-c", "qall!"];
	await run("npm", args, { cwd: box.project, env: { ...box.env, PINION_NVIM: NVIM } });
	const { env, ...seen } = JSON.parse(box.read("seen.json"));
	expect(seen).toEqual({ mine: true, filetype: "pinion-prompt" });
	expect(env).toMatchObject({ PATH: box.env.PATH.replace(/^.*node-gyp-bin:/, ""), PINION_NODE: process.execPath });
	expect(Object.keys(env).filter((name) => /^npm_|^(INIT_CWD|NODE|EDITOR)$/.test(name))).toEqual([]);
});

test("with tools too old and no conda, npm start says what to install", async () => {
	const { box } = await world();
	cpSync(join(ROOT, "scripts"), join(box.project, "scripts"), { recursive: true });
	const PATH = programs(box, "bin", { node: "echo v22.9.0", nvim: "echo NVIM v0.7.2" });
	const { status, stderr } = spawnSync(process.execPath, ["scripts/dev.mjs", "start"], {
		cwd: box.project,
		env: { PATH },
		encoding: "utf8",
	});
	expect(status).toBe(1);
	expect(stderr).toMatch(
		/Node 22\.19 or later \(.* is 22\.9\.0\).*\n.*Neovim 0\.11 or later \(.* is 0\.7\.2\).*\n.*micromamba/,
	);
});

test("the help tags are those that Neovim would write", async () => {
	const { box } = await world();
	cpSync(join(ROOT, "doc"), box.project, { recursive: true });
	box.write("sample.txt", "*a/b* *:Pi-x*\tnot*this*\nSuch as: >lua\n  *example*\n\n  *still*\n<\n *after*\n");
	await run(NVIM, ["--clean", "--headless", "-c", "helptags .", "-c", "quit"], { cwd: box.project, env: box.env });
	expect(helpTags(box.project)).toBe(box.read("tags"));
});

test("the lock file names no registry", () => {
	expect(readFileSync(join(ROOT, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});

test.each([
	["core/a.ts", 'import type { X } from "../editor/b.ts";', "higher layer"],
	["features/a/x.ts", 'await import("../b/y.ts")', "another feature"],
	["features/kit.ts", 'export * from "./a/x.ts";', "another feature"],
	["misc/a.ts", "", "no layer"],
	["features/a/x.ts", 'import "../kit.ts"; import "./deep/y.ts"; import "../../core/z.ts";', undefined],
	["pinion.ts", 'import("./extension.ts")', undefined],
])("the direction of imports in %s: %s", (file, source, fault) => {
	expect(importFaults(file, source)).toEqual(fault ? [expect.stringContaining(fault)] : []);
});
