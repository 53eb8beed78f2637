import { expect, test } from "vitest";
import { call, gate, textOf } from "../../support/model.ts";
import { world } from "../../support/world.ts";
import { declared, rpc } from "../drive.ts";
import { answer, store, user } from "../stored.ts";

const READY = "Ready to work on this branch. Use /return or /cancel when done.";
const summary = (words) => expect.stringMatching(new RegExp(`summary of a branch.*${words}`, "s"));

/** The native chat, where `ask` sends a prompt and gives what the model then saw of the conversation. */
async function chat() {
	const setting = await world();
	const { model } = setting;
	const nvim = await setting.neovim();
	const sent = () => model.requests.at(-1).messages.slice(1).map(textOf);
	async function ask(prompt, ...replies) {
		model.script(...replies);
		await nvim.pi(`prompt ${prompt}`);
		return sent();
	}
	async function says(command, words) {
		await nvim.pi(command);
		expect(await nvim.textOf("pinion-chat")).toContain(words);
	}
	return { ...setting, nvim, sent, ask, says };
}

test("fixing a wrong turn, and the position after a restart", async () => {
	const { model, box, neovim, nvim, ask, says } = await chat();
	await says("undo", "No user message to undo to.");
	await ask("hello", "hi");
	await ask("a table", "a whole data grid");
	await nvim.pi("undo");
	expect(await nvim.textOf("pinion-prompt")).toBe("a table");
	expect(await nvim.textOf("pinion-chat")).not.toContain("data grid");
	expect(await ask("a simple table", "a table")).toEqual(["hello", "hi", "a simple table"]);

	// It waits for the answer, and then takes back that turn too.
	const rest = gate();
	model.script({ text: ["slow", rest] });
	await nvim.command("Pi prompt third");
	await nvim.sees("slow");
	await nvim.command("Pi undo");
	rest.open();
	await nvim.settled(7);
	await nvim.pi("undo");
	const { file } = await nvim.lua('return require("pinion").status()');
	const again = await neovim();
	await again.pi(`resume ${box.write("../copy.jsonl", box.read(file))}`);
	await again.pi("prompt next");
	expect(model.sent("user")).toEqual(["hello", "next"]);

	// Here the only prompt is the leaf.
	await says(
		`resume ${store(box, "lone", [{ type: "thinking_level_change", thinkingLevel: "off" }, user("lone")])}`,
		"lone",
	);
	await says("undo", "Already at the start.");
	await nvim.pi("start-branch");
	await nvim.pi("cancel");
	expect(await ask("then")).toEqual(["lone", "then"]);
	// And here it is the root.
	await nvim.pi(`resume ${store(box, "old", [user("old"), answer("older")])}`);
	await nvim.pi("start-fresh");
	expect(await ask("clean")).toEqual(["clean"]);
	expect(declared(model)).toContain("read");
});

test("a spike, a dead end, a fresh review, and branches within branches", async () => {
	const { model, nvim, ask, says, sent } = await chat();
	await says("return", "No return point.");
	await says("start-branch", READY);
	await ask("before anything", "so");
	await says("cancel", "Cancelled. Branch abandoned without summary.");
	expect(await ask("feature", "begun")).toEqual(["feature"]);

	await says("start-branch", READY);
	expect(await ask("zod?", "use lazy")).toEqual(["feature", "begun", "zod?"]);
	await nvim.sees('Branch "zod?", depth 1');
	model.script({ status: 400, error: "no summary today" }, "SPIKE");
	await says("return", "no summary today");
	await says("return", "Returned. Branch summary attached.");
	expect(sent().join()).toContain("use lazy");
	await nvim.misses("depth 1");
	const main = ["feature", "begun", summary("SPIKE"), "go on", "ok"];
	expect(await ask("go on")).toEqual(main.slice(0, -1));

	await nvim.pi("start-branch");
	await ask("a grammar?", "too big");
	await nvim.pi("start-fresh");
	expect(await ask("review", "three issues")).toEqual(["review"]);
	await nvim.sees('Branch "review", depth 2');
	await nvim.pi("start-fresh");
	await nvim.sees("Branch, depth 3");
	await nvim.pi("cancel");
	model.script("REVIEW");
	await nvim.pi("return");
	expect(sent().join()).not.toContain("grammar");
	expect(await ask("and?")).toEqual([...main, "a grammar?", "too big", summary("REVIEW"), "and?"]);
	await nvim.pi("cancel");
	expect(await ask("back")).toEqual([...main, "back"]);
	await says("cancel", "No return point.");
});

test("a skill-driven review, with stacked tasks that each run once", async () => {
	const { model, nvim, ask, says, sent } = await chat();
	const push = (prompt) => call("push-task", { prompt });
	await ask(
		"write it",
		call("tool_search", { query: "push-task" }),
		push("dropped"),
		push("first"),
		push("second"),
		"queued",
	);
	expect(model.sent("tool").at(-1)).toBe("Task stored. Run /start-branch or /start-fresh to begin.");
	await nvim.sees("3 tasks for /start-branch");
	model.script("found three");
	await nvim.pi("start-fresh");
	expect(sent()).toEqual(["second"]);
	await nvim.sees('Branch "second", depth 1');
	model.script("FINDINGS");
	await nvim.pi("return");

	await nvim.pi("start-branch");
	expect(model.sent("user")).toEqual(["write it", summary("FINDINGS"), "first"]);
	const requests = model.requests.length;
	await says("start-branch", READY);
	await nvim.pi("cancel");
	await nvim.pi("cancel");
	await says("discard-task", "Task discarded.");
	await says("discard-task", "No pending task.");
	await says("start-fresh", READY);
	expect(model.requests).toHaveLength(requests);
});

test("in RPC mode /undo hands the prompt back, and with nobody to agree the files stay", async () => {
	const { model, box } = await world();
	const pi = rpc(box);
	model.script(call("write", { path: "a.txt", content: "a\n" }));
	await pi.say("make a");
	await pi.say("/undo");
	const asked = pi.of("extension_ui_request");
	expect(asked.find(({ method }) => method === "select").title).toContain("a.txt  is deleted");
	expect(asked.find(({ method }) => method === "set_editor_text").text).toBe("make a");
	expect(box.read("a.txt")).toBe("a\n");
});
