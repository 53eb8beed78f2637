// A session's open questions, which another screen may answer. The first answer wins, and closes the others' view.
import { EventEmitter } from "node:events";
import { problemWith } from "./form.ts";
import { plainText, rowText } from "./plain.ts";
import { titleOf } from "./stage.ts";
import type { Answer, Field, FormView, ListView, ShowOptions, TextView, Views } from "./types.ts";

/** A question as plain data: `choices` to pick from, or `fields` to fill in. */
export interface OpenQuestion {
	id: string;
	title: string;
	text: string;
	choices: string[];
	fields: (Pick<Field, "multiple" | "other" | "initial"> & {
		text: string;
		options?: { value: string; label: string; detail: string }[];
	})[];
}

/** With neither, the question is cancelled. */
export interface Reply {
	choice?: number;
	answers?: Answer[];
}

type Close<R> = (result?: R) => void;
interface Offer {
	title: string;
	text?: string;
	choices?: [label: string, run: () => unknown][];
	fields?: Field[];
	fill?(answers: Answer[]): void;
}

function offerOf<T, R>(view: ListView<T, R> | TextView<R>, close: Close<R>): Offer {
	const title = titleOf(view);
	if (view.kind === "text") {
		const choices: Offer["choices"] = view.actions?.map((action) => [
			action.label ?? action.name,
			() => action.run({ close }),
		]);
		return { title, text: view.text(), choices };
	}
	const shown = view.rows();
	const pick = (row: T) => view.actions[0]?.run({ row, shown, targets: [row], query: "", close, select() {} });
	return {
		title,
		text: plainText(view.header?.()),
		choices: shown.map((row) => [rowText(view, row), () => pick(row)]),
	};
}

function formOffer(view: FormView, close: Close<Answer[]>): Offer {
	function fill(answers: Answer[]): void {
		const checked = view.fields.map((field, index) => {
			const { values = [], text = "" } = answers[index] ?? {};
			const offered = field.options?.map(({ value }) => value).filter((value) => values.includes(value)) ?? [];
			const answer = { values: field.multiple ? offered : offered.slice(0, 1), text };
			const problem = problemWith(field, answer);
			if (problem) throw new Error(view.fields.length > 1 ? `${field.label}: ${problem}` : problem);
			return answer;
		});
		close(checked);
	}
	return { title: titleOf(view), fields: view.fields, fill };
}

export class Asked extends EventEmitter<{ change: [] }> {
	readonly #open = new Map<string, { offer(): Offer; close(): void }>();

	/** The oldest first. */
	list(): OpenQuestion[] {
		return [...this.#open].map(([id, { offer }]) => {
			const { title, text = "", choices = [], fields = [] } = offer();
			const pages = fields.map(({ prose, options, multiple, other, initial }) => ({
				text: plainText(prose),
				options: options?.map(({ value, label, detail }) => ({ value, label, detail: plainText(detail) })),
				multiple,
				other,
				initial,
			}));
			return { id, title, text, choices: choices.map(([label]) => label), fields: pages };
		});
	}

	/** A choice may lead to a further question, and settles only when that has. */
	async answer(id: string, { choice, answers }: Reply): Promise<void> {
		const question = this.#open.get(id);
		if (!question) throw new Error("That question has already been answered.");
		if (answers) question.offer().fill?.(answers);
		else if (choice === undefined) question.close();
		else await question.offer().choices?.[choice]?.[1]();
	}

	/** `views`, with their questions listed here. */
	including(views: Views): Views {
		const { pick } = views;
		return {
			panel: views.panel,
			show: (view, options) =>
				view.question
					? this.#race(
							options,
							(own) => views.show(view, own),
							(close) => offerOf(view, close),
						)
					: views.show(view, options),
			form: (view, options) =>
				view.question && !view.fields.some(({ secret }) => secret)
					? this.#race(
							options,
							(own) => views.form(view, own),
							(close) => formOffer(view, close),
						)
					: views.form(view, options),
			pick:
				pick &&
				((title, labels, options) =>
					this.#race(
						options,
						(own) => pick(title, labels, own),
						(close) => ({ title, choices: labels.map((label, index) => [label, () => close(index)]) }),
					)),
		};
	}

	async #race<R>(
		{ signal }: ShowOptions = {},
		show: (options: ShowOptions) => Promise<R | undefined>,
		offer: (close: Close<R>) => Offer,
	): Promise<R | undefined> {
		const [id, elsewhere] = [crypto.randomUUID(), new AbortController()];
		let given: R | undefined;
		const close: Close<R> = (result) => {
			given = result;
			this.#open.delete(id);
			elsewhere.abort();
		};
		this.#open.set(id, { offer: () => offer(close), close });
		this.emit("change");
		try {
			const result = await show({ signal: AbortSignal.any([elsewhere.signal, ...(signal ? [signal] : [])]) });
			return elsewhere.signal.aborted ? given : result;
		} finally {
			this.#open.delete(id);
			this.emit("change");
		}
	}
}
