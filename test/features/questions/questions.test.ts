import { existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { parseQuestions } from "../../../node/features/questions/extract.ts";
import { call } from "../../support/model.ts";
import { PLACES, world } from "../../support/world.ts";
import { declared, open, rpc } from "../drive.ts";

const options = (...labels) => labels.map((label) => ({ value: label.toLowerCase(), label }));
const form = {
	title: "Design",
	questions: [
		{
			id: "db",
			type: "radio",
			prompt: "Which database?",
			context: "We store orders. ".repeat(8),
			recommendation: "SQLite, until there are several servers.",
			caveats: ["Moving later takes a day."],
			options: [
				{ value: "lite", label: "SQLite", description: "One file.", tradeoffs: ["One writer"], recommended: true },
				{ value: "pg", label: "Postgres" },
			],
		},
		{ id: "extras", type: "checkbox", prompt: "Which extras?", options: options("Auth", "Logs"), default: ["logs"] },
		{ id: "notes", type: "text", prompt: "Anything else?" },
	],
};
const search = call("tool_search", { query: "ask_rich_questions" });

test.each(PLACES)("ask_user and ask_rich_questions in %s", async (place) => {
	const setting = await world();
	const { model } = setting;
	const nvim = await open(setting, place);
	const asking = (question, more) => ({ name: "ask_user", args: { question, ...more } });
	const calls = [asking("Colour?", { options: ["Red", "Green"] }), asking("Size?", { options: ["S"] }), asking("Why?")];
	model.script({ calls }, search, call("ask_rich_questions", form), "Thanks");
	await nvim.say("ask me");
	await nvim.step("", "2 more waiting");
	await nvim.step("grn<CR>", "❯ S");
	await nvim.step("huge<CR>", "Enter submit");
	await nvim.step("because<CR>", "± One writer");
	await nvim.step("<CR>", "[x] Logs");
	await nvim.step("<Space><Up><CR>", "Esc back");
	await nvim.step("metrics<CR>", "Anything else?");
	await nvim.step("<C-s>", "This needs an answer.");
	await nvim.step(`one${place === "plain" ? "<C-j>" : "<CR>"}two`, "│ two");
	await nvim.step("<C-s>", "Auth, Logs, metrics");
	await nvim.step("<CR>", "Thanks");
	const results = model.sent("tool");
	expect(results.slice(0, 3)).toEqual(["Green", "huge", "because"]);
	expect(results.at(-1)).toBe(
		"1. Which database?\nAnswer: SQLite\n\n2. Which extras?\nAnswer: Auth; Logs; Other: metrics\n\n3. Anything else?\nAnswer: one\ntwo",
	);

	model.script(call("ask_rich_questions", form), "Never mind");
	await nvim.say("again");
	await nvim.step("", "Enter choose");
	await nvim.step("<CR>", "[x] Logs");
	await nvim.step("<Esc>", "Never mind");
	expect(model.sent("tool").at(-1)).toBe("User cancelled the questions.");
	if (place !== "chat") return;
	model.script(call("ask_rich_questions", form));
	await nvim.say("once more");
	await nvim.sees("Enter choose");
	await nvim.command("Pi abort");
	await nvim.misses("Enter choose");
	await nvim.settled(4);
});

test.each(["chat", "plain"])("/rich-questions in %s: demo, set-up, fallbacks and reset", async (place) => {
	const setting = await world();
	const { model, box } = setting;
	const file = `${box.agentDir}/pi-rich-questions.json`;
	const nvim = await open(setting, place);
	model.script("Tabs or spaces, friend?");
	await nvim.say("/rich-questions");
	await nvim.step("", "Shall the agent");
	await nvim.step("<CR>", "Tabs or spaces, friend?");
	expect(model.sent("user")).toEqual(["demo pi-rich-questions"]);
	expect(declared(model)).toContain("ask_rich_questions");

	await nvim.say("/rich-questions");
	await nvim.step("", "Dedicated extraction model");
	await nvim.step("<Down><CR>", "scripted/two");
	expect(existsSync(file)).toBe(false);
	await nvim.step("two<CR>", /❯ low/);
	const found = { questions: [{ id: "i", type: "radio", prompt: "Indent?", options: options("Tabs", "Spaces") }] };
	model.script('{"questions": [{"id": 1}]}', `Here:\n\`\`\`json\n${JSON.stringify(found)}\n\`\`\``, "Noted, then?");
	await nvim.step("<CR>", "Original message:");
	const attempts = model.requests.slice(1).map((request) => [request.model, request.reasoning_effort]);
	expect(attempts).toEqual([
		["two", "low"],
		["one", "medium"],
	]);
	expect(JSON.parse(box.read(file)).extraction).toEqual({
		mode: "dedicated",
		provider: "scripted",
		modelId: "two",
		thinkingLevel: "low",
	});
	expect(statSync(file).mode & 0o777).toBe(0o600);
	await nvim.step("<Down><CR>", "Noted, then?");
	expect(model.sent("user").at(-1)).toBe("1. Indent?\nAnswer: Spaces");

	await nvim.say("/rich-questions reset");
	await expect.poll(() => JSON.parse(box.read(file))).toEqual({ version: 1, extraction: { mode: "session" } });
	model.script('{"questions": []}', { status: 400, error: "No" }, "Fine");
	await nvim.say("/rich-questions");
	await nvim.sees("No questions were found");
	expect(model.requests.at(-1)).toMatchObject({ model: "one", reasoning_effort: "low" });
	await nvim.misses("Extracting");
	await nvim.say("/rich-questions");
	await nvim.step("", /\(optional\)[\s\S]*Noted, then\?/);
	await nvim.step("go on<C-s>", "Fine");
	expect(model.sent("user").at(-1)).toContain("Answer: go on");
});

test("in RPC mode ask_user uses plain dialogs, a cancel ends the run, and the form is refused", async () => {
	const { model, box } = await world();
	const pi = rpc(box, { answer: ({ options }) => (options ? { value: options[1] } : { cancelled: true }) });
	const asks = [call("ask_user", { question: "Which?", options: ["a", "b"] }), call("ask_user", { question: "Why?" })];
	model.script(search, call("ask_rich_questions", form), ...asks);
	await pi.say("go");
	const [, rich, chosen, cancelled] = pi.of("tool_execution_end");
	expect(rich).toMatchObject({ isError: true, result: { details: { cancelled: true, answers: [] } } });
	expect([chosen, cancelled].map(({ result }) => result.content[0].text)).toEqual(["b", "User cancelled"]);
	expect(model.requests).toHaveLength(4);
});

test.each([
	[[{ type: "slider" }], "does not fit the schema"],
	[[{ options: [] }], "needs options"],
	[[{ options: options("A", "a") }], 'two options have the value "a"'],
	[[{ default: "z" }], 'the default "z" is not one'],
	[[{ options: options(...Array.from({ length: 501 }, (_, n) => `o${n}`)) }], "over 500 options"],
	[Array.from({ length: 51 }, (_, n) => ({ id: `q${n}` })), "at most 50 questions"],
	[[{ context: "x".repeat(200_000) }], "at most 200,000 characters"],
	[[{}, {}], 'Two questions have the id "q"'],
])("questions that will not do are refused: %#", (faults, message) => {
	const questions = faults.map((fault) => ({ id: "q", type: "radio", prompt: "?", options: options("A"), ...fault }));
	expect(() => parseQuestions(JSON.stringify({ questions }))).toThrow(message);
});
