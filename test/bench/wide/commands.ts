// The commands that open no list, and those that leave the session.
import { existsSync } from "node:fs";
import { bash } from "../../support/editing.ts";
import { gone } from "./driver.ts";
import { replacing } from "./project.ts";

/** A command and what it shows. */
const PLAIN = [
	["session", /Tokens/],
	["name Timed", /Timed/],
	["session-sync", /No other Pi/],
	["pidash start", /token=/],
	["pidiff start", /🌐 pidiff/],
	["pidiff stop", gone(/🌐 pidiff/)],
	["pidash stop", gone(/🌐 pidash/)],
	["review-status", /Status: /],
	["external-ai-models-refresh", /No program is set up/],
	["repair", /Session is clean/],
	["trail courier tariff", /unit\d+\.ts[:|]\d+.*Prices/],
	["trail blast", /\d places|\.ts:\d+ .*(changed|price)/],
	["export ../export.html", /[Ee]xported|Saved/],
];

export async function commands(driver, { files, changed }) {
	const { rig, command, key, isChat } = driver;
	await driver.tool("push-task", { prompt: "Look again" });
	await command("discard-task", /Task discarded/);
	await command("start-branch", /Branch, depth 1/);
	await command("cancel", /Branch abandoned/);
	await command("start-fresh", /Branch, depth 1/);
	await driver.ask("Look around");
	await command("return", /Returned/);

	await driver.run(bash(replacing("after", "later", files, changed)));
	await command("undo", /Restore the files too/);
	await driver.step("/undo: restore", () => driver.press("<Down>", "<CR>", /Restored \d+/));
	await driver.clearDraft();
	await command("undo-restore", /as before the last/);

	// Pi's own UI would write to the machine's clipboard.
	if (isChat) await command("copy", /Copied/);
	for (const each of PLAIN) await command(...each);
	await rig.scriptAll(...Array(5).fill('{ "findings": [] }'));
	await command("review-run", /Tests: passed/);
	await rig.script(JSON.stringify({ add: [{ category: "lesson", text: "Label each parcel" }] }));
	await command("dream", /Added: Label/);
	await command("dream undo", /are undone/);
	await command("logout", /Sign out of|to logout/);
	await key("/logout: accept", "<CR>", /Signed out|Removed/);
}

export async function leaving(driver) {
	const { command, keys, key, typed, isChat } = driver;
	// Pi compacts only what lies before the last 20,000 tokens.
	for (let n = 0; n < 3; n++) await driver.run(bash("seq -f %050g 1000"));
	await command("compact", /[Cc]ompacted/);
	await command("reload", /Reloaded/);
	await command("clone", /Cloned/);
	for (const [name, title, move] of [
		["fork", /Fork (before|from)/, isChat ? "<Down>" : "<Up>"],
		["tree", /Session [Tt]ree/, "<PageUp>"],
		["resume", /Resume (a session|Session)/, "late"],
	]) {
		await driver.step(`/${name}: accept`, async () => {
			await driver.press(typed(`/${name}`), "<CR>", title);
			await keys(move);
			// Pi's own tree asks first about a summary.
			return driver.press(
				name === "tree" && !isChat ? "<CR>" : "",
				"<CR>",
				name === "resume" ? (text) => !title.test(text) && /Depot/.test(text) : gone(title),
			);
		});
		await driver.clearDraft();
	}
	if (isChat) {
		await command("sessions new", gone(/Depot/));
		await command("sessions", /Open sessions/);
		await keys("<Up>");
		await key("/sessions: switch", "<CR>", /Depot/);
	}
	await command("new", gone(/Depot/));
	if (isChat) await command("sessions worktree timed", () => existsSync(`${driver.rig.box.project}-timed`));
	if (isChat) await command("quit", gone(/Ask Pi/));
}
