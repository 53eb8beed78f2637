// Questions as a form, and its answers as data and text.
import type { Answer, Field, Paragraph, Style, Views } from "../../views/types.ts";
import type { Question, Questions } from "./schema.ts";

export interface RichAnswer extends Pick<Question, "id" | "type" | "prompt"> {
	value: string | string[] | null;
	labels?: string[];
	other?: string;
	skipped: boolean;
}

function noted(prefix: string, style: Style, texts: string | string[] | undefined): Paragraph[] {
	return [texts || []].flat().map((text) => ({ text, prefix, style }));
}

function fieldOf(question: Question, shared: string | undefined): Field {
	const { type, required = true } = question;
	const presets = [question.default ?? []].flat();
	const blocks = [
		noted("", "muted", shared),
		noted("", "heading", required ? question.prompt : `${question.prompt} (optional)`),
		[question.context || []].flat(),
		[
			...noted("Recommendation: ", "success", question.recommendation),
			...noted("Caveat: ", "warning", question.caveats),
		],
	];
	const prose = blocks.flatMap((block) => (block.length > 0 ? ["", ...block] : [])).slice(1);
	const common = { label: question.label || question.id, prose, required, placeholder: question.placeholder };
	if (type === "text") return { ...common, multiline: question.multiline ?? true, initial: { text: presets[0] } };
	const options = question.options?.map(({ value, label, description, tradeoffs, recommended }) => ({
		value,
		label: recommended ? `${label} (recommended)` : label,
		detail: [...noted("", "muted", description), ...noted("± ", "muted", tradeoffs)],
	}));
	const other = question.allowOther ?? true;
	return { ...common, options, other, multiple: type === "checkbox", initial: { values: presets } };
}

function answerOf({ id, type, prompt, options = [] }: Question, { values, text }: Answer): RichAnswer {
	const own = text.trim();
	if (type === "text") return { id, type, prompt, value: own && text.trimEnd(), skipped: own === "" };
	const chosen = options.filter((option) => values.includes(option.value));
	const value = type === "radio" ? (chosen[0]?.value ?? null) : chosen.map((option) => option.value);
	const labels = chosen.map((option) => option.label);
	return { id, type, prompt, value, labels, ...(own && { other: own }), skipped: !own && chosen.length === 0 };
}

/** Undefined when cancelled: partial answers are never passed on. */
export async function askQuestions(
	views: Views,
	{ title, context, questions }: Questions,
	signal?: AbortSignal,
): Promise<RichAnswer[] | undefined> {
	const fields = questions.map((question, index) => fieldOf(question, index === 0 ? context : undefined));
	const answers = await views.form({ kind: "form", title: title || "Questions", question: true, fields }, { signal });
	return answers && questions.map((question, index) => answerOf(question, answers[index] ?? { values: [], text: "" }));
}

export function answersText(answers: RichAnswer[]): string {
	const entries = answers.map(({ prompt, type, value, labels = [], other, skipped }, index) => {
		const given = type === "text" ? value : [...labels, ...(other ? [`Other: ${other}`] : [])].join("; ");
		return `${index + 1}. ${prompt}\nAnswer: ${skipped ? "(skipped)" : given}`;
	});
	return entries.join("\n\n");
}
