import { Type } from "typebox";
import { textResult } from "../../core/tools.ts";
import { completing, type Kit } from "../kit.ts";
import { askUser } from "./ask-user.ts";
import { answersText, askQuestions, type RichAnswer } from "./form.ts";
import { namespace, Questions, validate } from "./schema.ts";

interface Outcome {
	cancelled: boolean;
	answers: RichAnswer[];
	error?: string;
}

export function questions(kit: Kit): void {
	kit.tools.add({
		name: "ask_user",
		label: "Ask user",
		description: "Ask the user one question. They choose an option or type their own answer.",
		promptGuidelines: ["When you need a decision from the user, call ask_user instead of asking in plain text."],
		annotations: { readOnlyHint: true },
		parameters: Type.Object({ question: Type.String(), options: Type.Optional(Type.Array(Type.String())) }),
		async execute(_id, { question, options = [] }, signal, _update, ctx) {
			if (!ctx.hasUI) throw new Error("There is no user to ask: Pi is running without a UI.");
			const answer = await askUser(kit.views(ctx), question, options, signal);
			return answer === undefined ? { ...textResult("User cancelled"), terminate: true } : textResult(answer);
		},
	});

	kit.tools.add<typeof Questions, Outcome, unknown>({
		name: "ask_rich_questions",
		label: "Ask questions",
		description:
			"Ask the user radio, checkbox and text questions in one form. Prefer it when a decision needs context, recommendations, caveats or trade-offs for each option. Nothing is cut, so write them in full.",
		namespace,
		annotations: { readOnlyHint: true },
		parameters: Questions,
		async execute(_id, form, signal, _update, ctx) {
			if (ctx.mode !== "tui") {
				const error = "ask_rich_questions needs Pi's interactive TUI. Ask in plain text.";
				return { ...textResult(error, { cancelled: true, answers: [], error }), isError: true };
			}
			if (form.questions.length === 0) throw new Error("Give at least one question.");
			validate(form);
			const answers = await askQuestions(kit.views(ctx), form, signal);
			if (!answers) return textResult("User cancelled the questions.", { cancelled: true, answers: [] });
			return textResult(answersText(answers), { cancelled: false, answers });
		},
	});

	kit.pi.registerCommand("rich-questions", {
		description: "Answer the questions in the last reply through a form",
		getArgumentCompletions: completing("config", "reset"),
		async handler(args, ctx) {
			const { richQuestions } = await import("./command.ts");
			await richQuestions(kit, args.trim().toLowerCase(), ctx);
		},
	});
}
