import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { grantConsent, hasConsent } from "../../node/core/consent.ts";
import { readSettings, saveSetting } from "../../node/core/settings.ts";
import { createSandbox } from "../support/sandbox.ts";

afterEach(() => vi.unstubAllEnvs());

function setUp() {
	const box = createSandbox();
	onTestFinished(box.remove);
	vi.stubEnv("HOME", box.home);
	vi.stubEnv("XDG_STATE_HOME", "");
	const read = (cwd = box.project, trusted = true) => readSettings({ cwd, isProjectTrusted: () => trusted });
	const project = (content) => box.write(".pi/pi-config-settings.jsonc", content);
	const global = (content) => box.write(`${box.home}/.pi/pi-config-settings.json`, content);
	return { box, read, project, global };
}

test("project, global, environment and default apply in that order, past any bad value", () => {
	const { read, project, global } = setUp();
	const minutes = () => read().values.task_auto_clear_minutes;
	expect(minutes()).toBe(10);
	vi.stubEnv("PI_TASK_AUTO_CLEAR_MINUTES", "20");
	expect(minutes()).toBe(20);
	global({ task_auto_clear_minutes: "30" });
	expect(minutes()).toBe(30);
	project('\uFEFF{\r\n // mine\r\n "task_auto_clear_minutes": 40, "approval": " Edits",\r\n}');
	expect(read().values).toMatchObject({ task_auto_clear_minutes: 40, approval: "edits" });
	project({ task_auto_clear_minutes: 0 });
	expect(minutes()).toBe(30);
	expect(read().problems).toEqual([
		".pi/pi-config-settings.jsonc: task_auto_clear_minutes = 0 is ignored: it must be a whole number from 1 to 1440.",
	]);
	global("{ nope");
	expect(minutes()).toBe(20);
	expect(read().problems[0]).toContain("~/.pi/pi-config-settings.json cannot be read");
});

test("a project's file tightens, but loosens only with the user's yes to that value", async () => {
	const { box, read, project, global } = setUp();
	global({ approval: "edits" });
	project({ approval: "commands" });
	expect(read().values.approval).toBe("commands");
	expect(read(box.project, false).problems[0]).toContain("the project is not trusted");
	project({ approval: "none", editing_enable: false });
	expect(read().values).toMatchObject({ approval: "edits", editing_enable: true });
	await saveSetting("project", box.project, "approval", "none");
	expect(read().values).toMatchObject({ approval: "none", editing_enable: true });
	global({ approval: "commands" });
	project({ approval: "edits" });
	expect(read().values.approval).toBe("commands");
});

test("subfolders and worktrees use the main checkout's file", () => {
	const { box, read, project } = setUp();
	box.git("init");
	box.git("commit", "--allow-empty", "-m", "first");
	box.git("worktree", "add", `${box.base}/tree`);
	box.write(`${box.base}/tree/sub/file`, "");
	project({ task_panel: false });
	expect(read(`${box.base}/tree/sub`).values.task_panel).toBe(false);
});

test("consent holds for one project and one content, in any key order", async () => {
	const { box } = setUp();
	const consent = { project: box.project, kind: "cron", fields: { task: "ls", every: 10 } };
	await grantConsent(consent);
	expect(hasConsent({ ...consent, fields: { every: 10, task: "ls" } })).toBe(true);
	expect(hasConsent({ ...consent, fields: { task: "rm", every: 10 } })).toBe(false);
	expect(hasConsent({ ...consent, project: box.home })).toBe(false);
});

test("a settings file past its limit is refused, and the next layer applies", () => {
	const { read, project, global } = setUp();
	global({ approval: "edits" });
	project(`{ "task_panel": false ${" ".repeat(2 ** 20)}}`);
	expect(read().values).toMatchObject({ approval: "edits", task_panel: true });
	expect(read().problems).toEqual([expect.stringContaining("over 1 MB")]);
});
