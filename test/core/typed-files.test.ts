// Each JSON file that people edit, as editors save it. Topic and agent files are tested with their features.
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { readSettings } from "../../node/core/settings.ts";
import { readText } from "../../node/core/state.ts";
import { Book } from "../../node/features/cron/book.ts";
import { parseScores } from "../../node/features/memory/scores.ts";
import { readExtraction } from "../../node/features/questions/preferences.ts";
import { TaskStore } from "../../node/features/tasks/store.ts";
import { readDefaults } from "../../node/features/tools/profiles.ts";
import { createSandbox } from "../support/sandbox.ts";

const FORMS = {
	clean: (text) => text,
	"CRLF and a BOM": (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`,
	"one line and a BOM": (text) => `\uFEFF${text.replace(/\n\s*/g, "")}`,
	"tabs, blank lines and trailing spaces": (text) => `\n${text.replaceAll("  ", "\t").replaceAll("\n", " \n\n")}\n\n`,
	"comments and a trailing comma": (text) => `// Mine\n${text.replace(/\n}$/, ", /* the last */\n}")}`,
};

const tools = { enabledTools: ["read"] };
const FILES = [
	{
		name: ".pi/pi-config-settings.json",
		data: { approval: "edits" },
		read: (_file, cwd) => readSettings({ cwd, isProjectTrusted: () => true }).values.approval,
		right: "edits",
	},
	{
		name: ".pi/tasks/tasks-one.json",
		data: { tasks: [{ id: "1", subject: "Café", status: "pending" }] },
		read: (_file, cwd) => new TaskStore(cwd, "one").read().get("1").subject,
		right: "Café",
	},
	{
		name: ".pi/cron/crons.json",
		data: { tasks: [{ id: "1", task: "Café", atHour: 9 }] },
		read: (file, root) => new Book({ scope: "session", root, file, runsFile: `${file}.runs` }).list()[0].stored,
		right: { id: "1", task: "Café", atHour: 9 },
	},
	{
		name: ".pi/webui/settings.json",
		data: { resourceDefaults: { tools, modelProfiles: [{ provider: "p", modelId: "m", tools }] } },
		read: () => readDefaults({ provider: "p", id: "m" }),
		right: { global: ["read"], model: ["read"] },
	},
	{
		name: ".pi/agent/pi-rich-questions.json",
		data: { version: 1, extraction: { mode: "session" } },
		read: readExtraction,
		right: { mode: "session" },
	},
	{
		name: ".pi/memory/memory-scores.jsonl",
		data: { entries: { key: { trigger: " Bash_Contains DROP", action: "Block " } } },
		read: (file) => parseScores(file, readText(file)).entries.key,
		right: { trigger: "bash_contains DROP", action: "block" },
	},
];

test.each(FILES)("$name reads the same however it was saved", ({ name, data, read, right }) => {
	const box = createSandbox();
	vi.stubEnv("HOME", box.home);
	onTestFinished(() => vi.unstubAllEnvs() && box.remove());
	for (const [form, save] of Object.entries(FORMS)) {
		const file = box.write(join(box.home, name), save(JSON.stringify(data, null, 2)));
		expect(read(file, box.home), form).toEqual(right);
	}
});
