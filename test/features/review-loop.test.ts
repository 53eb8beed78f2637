import { expect, test } from "vitest";
import { REVIEWERS } from "../../node/features/delegation.ts";
import { commitsIn, testRunIn } from "../../node/features/review-loop/commands.ts";
import { reviewOf, verdictOf } from "../../node/features/review-loop/verdict.ts";
import { call, textOf } from "../support/model.ts";
import { world } from "../support/world.ts";
import { routeChildren } from "./children.ts";

const CLEAN = '{"findings": []}';
const finding = (severity) =>
	JSON.stringify({ findings: [{ severity, file: "a.txt", line: 2, description: "Off by one" }] });

test("a commit waits for a whole review of exactly its change, and for tests", async () => {
	const { model, box, neovim } = await world();
	box.write(`${box.home}/.pi/pi-config-settings.json`, { review_loop_enforcement: true });
	box.write("package.json", { scripts: { test: "grep -q good a.txt" } });
	box.git("init");
	box.git("add", ".");
	box.git("commit", "-m", "first");
	box.git("worktree", "add", "../other");
	box.write("a.txt", "one\nbad\n");
	let answers = {};
	routeChildren(model, (_task, step, request) => {
		const prompt = textOf(request.messages[0]);
		if (prompt.includes("how this project runs its tests"))
			return step ? "Ran them" : call("bash", { command: "npm test" });
		return answers[Object.keys(answers).find((focus) => prompt.includes(`${focus} alone`))] ?? CLEAN;
	});
	const nvim = await neovim();
	async function bash(command) {
		model.script(call("bash", { command }));
		await nvim.pi("prompt go");
		return model.sent("tool").at(-1);
	}
	const commit = () => bash("git add -A && git commit -qm 'a change; with && in it' && echo committed");
	expect(await commit()).toMatch(/no complete review.*code-reviewer-quality/);
	await nvim.sees("review needed");

	answers = {
		security: finding("CRITICAL"),
		documentation: "Looks fine to me!",
		clarity: { status: 400, error: "Died" },
	};
	await nvim.pi("review-run");
	expect(await nvim.textOf("pinion-chat")).toMatch(
		/needs_review[\s\S]*quality failed: .*Died[\s\S]*docs failed[\s\S]*Tests: failed\s+Ran them/,
	);
	expect(
		await nvim.lua(
			"return vim.tbl_map(function(i) return { vim.fn.bufname(i.bufnr), i.lnum, i.text } end, vim.fn.getqflist())",
		),
	).toEqual([[expect.stringMatching(/a.txt$/), 2, "CRITICAL Off by one"]]);
	expect(await commit()).toMatch(/each of code-reviewer-quality, code-reviewer-docs,/);

	await bash("echo good >>a.txt");
	answers = { security: `Here it is:\n\`\`\`json\n${finding("suggestion")}\n\`\`\`` };
	model.script(call("subagent", { tasks: REVIEWERS.map((agent) => ({ agent, task: "Review" })) }));
	await nvim.pi("prompt review it");
	await expect.poll(() => model.sent("user").at(-1)).toContain("Background work");
	expect(JSON.stringify(model.children.slice(-5))).toContain("earlier findings");
	await bash("npm test || true");
	expect(await commit()).toContain("tests have not passed");
	await bash("npm run test");
	await nvim.sees("review: ready");
	expect(await bash("echo more >>a.txt; git commit -am sneaky")).toContain("only cd and git add before it");
	const [committing, writing] = [
		call("bash", { command: "git add -A && git commit --dry-run" }),
		call("write", { path: "a.txt", content: box.read("a.txt") }),
	].map(({ calls }) => calls[0]);
	for (const calls of [
		[writing, committing],
		[committing, writing],
	]) {
		model.script({ calls });
		await nvim.pi("prompt both");
		expect(
			model
				.sent("tool")
				.slice(-2)
				.map((text) => text.includes("on its own")),
		).toEqual([false, true]);
	}
	expect(await bash('cd "$PWD" && git commit -m hidden')).toContain("Write the folder out");
	await nvim.pi("review-status ../other");
	await nvim.sees("Status: none");

	const reviewed = box.read("a.txt");
	box.write("a.txt", `${reviewed}later\n`);
	expect(await commit()).toContain("no complete review");
	model.script(call("tool_search", { query: "review_status" }), call("review_status"));
	await nvim.pi("prompt status?");
	expect(model.sent("tool").at(-1)).toMatch(/Enforcement: on[\s\S]*Cycle: 2[\s\S]*began: yes/);
	box.git("add", "a.txt");
	box.write("a.txt", reviewed);
	expect(await bash("git add package.json && git commit -m stale")).toContain("was not reviewed");
	expect(await commit()).toBe("committed\n");
});

test("commits and test runs are found in commands as models write them", () => {
	const folders = (script) =>
		commitsIn(script, "/p").map(({ cwd, afterOtherWork }) => (afterOtherWork ? "after" : cwd));
	expect(
		folders('cd "my dir" && git add . && git -c a=b -C sub commit -m "$(cat <<\'EOF\'\nit\'s "done"; rm x\nEOF\n)"'),
	).toEqual(["/p/my dir/sub"]);
	expect(folders("GIT_AUTHOR_NAME=x /usr/bin/git commit 2>&1 | tail -1")).toEqual(["/p"]);
	expect(folders("bash -lc 'git commit -m x'")).toEqual(["/p"]);
	expect(folders("# It's ready\ntimeout -k 5 60s git commit -m 'Fix #1' # that's all")).toEqual(["/p"]);
	expect(folders("npm run format && git commit -a")).toEqual(["after"]);
	expect(folders("echo 'git commit'; git log --grep commit")).toEqual([]);
	for (const script of [
		"cargo test",
		"uv run pytest -q 2>&1",
		"CI=1 npx vitest run",
		"npm ci && npm run test",
		"# All\ncd .\ntimeout 99 pytest",
	])
		expect(testRunIn(script, "/p", "")).toBe("/p");
	for (const script of ["npm test | tail", "pytest; true", "pytest &", "pytest\ncd ..", "tox -e lint", "echo pytest"])
		expect(testRunIn(script, "/p", "")).toBeUndefined();
	expect([testRunIn("./check", "/p", "./check"), testRunIn("pytest", "/p", "./check")]).toEqual(["/p", undefined]);
});

test("warnings stop blocking at the last cycle, critical findings never, and a dead reviewer is not clean", () => {
	const status = (review, cycle) => {
		const reviews = Object.fromEntries(REVIEWERS.map((name, index) => [name, index ? { findings: [] } : review]));
		return verdictOf({ change: "x", cycle, reviews }, "x", 3).status;
	};
	const said = (text) => reviewOf({ ok: true, text });
	expect([1, 3].map((cycle) => status(said(finding("WARNING")), cycle))).toEqual(["has_findings", "clean"]);
	expect(status(said(finding("CRITICAL")), 9)).toBe("has_findings");
	for (const review of [
		{ pid: 2 ** 22 + 1, since: Date.now() },
		{ pid: process.pid, since: 1 },
		said(finding("HUH")),
		said('{"findings": {}}'),
		said(""),
	])
		expect(status(review, 9)).toBe("needs_review");
});
