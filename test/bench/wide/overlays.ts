// Overlays: opening each, and a move and a letter in those that grow with the project.
import { gone } from "./driver.ts";

/** A command, what it shows, and a key to type there: a letter, or where there is no search the key of its tabs. */
const GROWING = [
	["tree", /Session [Tt]ree/, "q"],
	["resume", /Resume (a session|Session)/, "c"],
	["memory", /Project memory/, "c"],
	["pi-config-settings", /Settings ·/, "<Right>"],
	["cron list", /Cron jobs/, "<Tab>"],
];
const FIXED = [
	["cron list-all", /Cron jobs/],
	["status", /Memories: /],
	["model", /gemini-2/],
	["thinking", /minimal/],
	["login", /Sign in|authentication method/],
	["trust", /Do not trust/],
	["async-status", /Background jobs/],
	["approvals", /lways allowed/],
];

async function explore({ key }, label, letter, move = "<Down>") {
	await key(`${label}: move`, move);
	if (letter) await key(`${label}: ${letter.length > 1 ? "tab" : "letter"}`, letter);
}

export async function browse(driver, [name, title, letter], command = name) {
	await driver.command(command, title, `/${name}`);
	await explore(driver, `/${name}`, letter, ["tree", "fork"].includes(name) ? "<Up>" : "<Down>");
	// In Pi's own tree, Esc first clears the search.
	for (let n = 0; n < 2 && title.test(driver.nvim.screen.text); n++) await driver.close();
}

export async function overlays(driver) {
	const { command, key, close, isChat } = driver;
	for (const each of GROWING) await browse(driver, each);
	// Pi's own list of prompts has no search.
	await browse(driver, ["fork", /Fork (before|from)/, isChat && "q"]);
	for (const [name, title] of FIXED) {
		await command(name, title);
		await close();
	}

	await command("tasks", /View all tasks/);
	await key("/tasks: the list", "<CR>", gone(/View all tasks/));
	await explore(driver, "/tasks", "c");
	await close();
	await close();
	await command("tasks focus", /H hide/);
	await close();
	await command("tasks hide", gone(/Check unit/));
	await command("tasks show", /Check unit/);

	await command("tools", /Tools setup/);
	await driver.keys("<CR>");
	await key("/tools: the list", "<CR>", /Tools Configuration/);
	await explore(driver, "/tools", "c");
	await driver.keys("<C-c>");
	// The panel would cover what later commands say.
	await driver.keys(`${driver.typed("/tasks hide")}<CR>`);
}
