import { type Static, Type } from "typebox";
import { requireAtMost } from "../../core/limits.ts";

export const MOST = { questions: 50, options: 500, characters: 200_000 };

const text = (description?: string) => Type.Optional(Type.String({ description }));
const flag = (description?: string) => Type.Optional(Type.Boolean({ description }));
const texts = Type.Optional(Type.Array(Type.String()));

const Option = Type.Object({
	value: Type.String(),
	label: Type.String(),
	description: text(),
	tradeoffs: texts,
	recommended: flag(),
});

// One flat object for all three types, as some providers reject unions of objects.
const Question = Type.Object({
	id: Type.String(),
	type: Type.Enum(["radio", "checkbox", "text"], { type: "string" }),
	prompt: Type.String({ description: "The whole question" }),
	label: text("A short name for its tab"),
	context: text(),
	recommendation: text(),
	caveats: texts,
	required: flag("Default: true"),
	options: Type.Optional(Type.Array(Option, { description: "Needed for radio and checkbox" })),
	allowOther: flag("Offers free text beside the options. Default: true"),
	default: Type.Optional(
		Type.Union([Type.String(), Type.Array(Type.String())], {
			description: "An option's value, a list of them for checkbox, or text",
		}),
	),
	placeholder: text(),
	multiline: flag("Default: true"),
});

export const Questions = Type.Object({ title: text(), context: text(), questions: Type.Array(Question) });

export type Question = Static<typeof Question>;
export type Questions = Static<typeof Questions>;

function repeated(names: string[]): string | undefined {
	return [...Map.groupBy(names, String)].find(([, same]) => same.length > 1)?.[0];
}

function faultIn({ type, prompt, options = [], default: preset }: Question): string | undefined {
	const presets = [preset ?? []].flat();
	if (!prompt.trim()) return "its prompt is empty";
	if (type !== "checkbox" && presets.length > 1) return "only a checkbox question can have several defaults";
	if (type === "text") return undefined;
	if (options.length === 0) return `a ${type} question needs options`;
	if (options.length > MOST.options) return `it has over ${MOST.options} options`;
	const values = options.map((option) => option.value);
	const twice = repeated(values);
	if (twice !== undefined) return `two options have the value "${twice}"`;
	const unknown = presets.find((value) => !values.includes(value));
	return unknown === undefined ? undefined : `the default "${unknown}" is not one of its options`;
}

/** Checks what the schema cannot. */
export function validate(form: Questions): void {
	const { questions } = form;
	requireAtMost(MOST.characters, "A form", form);
	if (questions.length > MOST.questions) throw new Error(`A form has at most ${MOST.questions} questions.`);
	const twice = repeated(questions.map((question) => question.id));
	if (twice !== undefined) throw new Error(`Two questions have the id "${twice}".`);
	for (const question of questions) {
		const fault = faultIn(question);
		if (fault) throw new Error(`Question "${question.id}": ${fault}.`);
	}
}

export const namespace = {
	name: "questions",
	description: "ask_rich_questions, a form for several questions or for choices with trade-offs",
};
