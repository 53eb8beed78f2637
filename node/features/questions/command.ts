import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { requireAtMost } from "../../core/limits.ts";
import { choose, inform } from "../../views/dialogs.ts";
import type { Kit } from "../kit.ts";
import { extractQuestions, textOf } from "./extract.ts";
import { answersText, askQuestions } from "./form.ts";
import { chooseExtraction, type Extraction, readExtraction, saveExtraction } from "./preferences.ts";
import { MOST, namespace } from "./schema.ts";

const USAGE = "Run /rich-questions after an answer that asks you something. Also: /rich-questions config, or reset.";

async function save(ctx: ExtensionCommandContext, extraction: Extraction): Promise<void> {
	try {
		await saveExtraction(extraction);
		const model =
			extraction.mode === "session"
				? "the session model, with low thinking"
				: `${extraction.provider}/${extraction.modelId}, with ${extraction.thinkingLevel} thinking`;
		ctx.ui.notify(`Questions will be extracted by ${model}.`, "info");
	} catch (error) {
		ctx.ui.notify(`The choice was not saved. ${messageOf(error)}`, "error");
	}
}

async function setUp(kit: Kit, ctx: ExtensionCommandContext): Promise<Extraction | undefined> {
	const extraction = await chooseExtraction(kit.views(ctx), ctx);
	if (extraction) await save(ctx, extraction);
	return extraction;
}

function savedExtraction(ctx: ExtensionCommandContext): Extraction | undefined {
	try {
		return readExtraction();
	} catch (error) {
		ctx.ui.notify(messageOf(error), "error");
		return undefined;
	}
}

async function offerDemo(kit: Kit, ctx: ExtensionCommandContext): Promise<void> {
	const wanted = await choose(kit.views(ctx), {
		title: "Rich questions",
		message: "This session has no answer to take questions from yet. Shall the agent show you a demo?",
		choices: [
			{ label: "Yes", value: true },
			{ label: "No", value: false },
		],
	});
	if (!wanted) return ctx.ui.notify(USAGE, "info");
	kit.tools.activate(namespace);
	kit.pi.sendUserMessage("demo pi-rich-questions", { deliverAs: "followUp" });
}

async function answer(kit: Kit, ctx: ExtensionCommandContext, message: string): Promise<void> {
	requireAtMost(MOST.characters, "An answer to take questions from", message);
	const extraction = savedExtraction(ctx) ?? (await setUp(kit, ctx));
	if (!extraction) return;
	const views = kit.views(ctx);
	// Closing the notice aborts the request, and the reply closes the notice.
	const waiting = new AbortController();
	const { signal } = waiting;
	void inform(views, { title: "Rich questions", text: "Extracting questions…", signal }).then(() => waiting.abort());
	const form = await extractQuestions(kit.pi, ctx, { message, extraction, signal }).finally(() => waiting.abort());
	if (!form) return;
	if (form.questions.length === 0) return ctx.ui.notify("No questions were found in the last answer.", "info");
	const answers = await askQuestions(views, form);
	if (answers) kit.pi.sendUserMessage(answersText(answers), { deliverAs: "followUp" });
}

export async function richQuestions(kit: Kit, word: string, ctx: ExtensionCommandContext): Promise<void> {
	if (word === "reset") return save(ctx, { mode: "session" });
	if (word !== "" && word !== "config") return ctx.ui.notify("Usage: /rich-questions [config|reset]", "error");
	if (ctx.mode !== "tui") return ctx.ui.notify("/rich-questions is available in interactive TUI mode only.", "warning");
	if (word === "config") return void (await setUp(kit, ctx));
	await ctx.waitForIdle();
	const messages = ctx.sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? entry.message : []));
	if (!messages.some(({ role }) => role === "user" || role === "assistant")) return offerDemo(kit, ctx);
	const completed = messages.map((each) =>
		each.role === "assistant" && each.stopReason === "stop" ? textOf(each.content) : "",
	);
	const message = completed.findLast((text) => text.trim());
	if (message) await answer(kit, ctx, message);
	else ctx.ui.notify("There is no completed answer to take questions from.", "warning");
}
