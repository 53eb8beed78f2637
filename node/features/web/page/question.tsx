import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { OpenQuestion, Reply } from "../../../views/asked.ts";
import type { Answer } from "../../../views/types.ts";
import { act, useAttempt } from "./api.ts";
import { Problem } from "./markup.tsx";

/** Answers under way, by question, which a look at another session must not lose. */
const begun = new Map<string, Answer[]>();

export function Question({
	session,
	question: { id, title, text, choices, fields },
}: {
	session: string;
	question: OpenQuestion;
}): JSX.Element {
	const [answers, setAnswers] = useState(
		begun.get(id) ??
			fields.map(({ initial }): Answer => ({ values: initial?.values ?? [], text: initial?.text ?? "" })),
	);
	begun.set(id, answers);
	const [problem, attempt] = useAttempt();
	const reply = (given: Reply) => attempt(act(session, "answer", { id, ...given }));
	const change = (at: number, part: Partial<Answer>) =>
		setAnswers((all) => all.map((answer, index) => (index === at ? { ...answer, ...part } : answer)));
	return (
		<section class="question" aria-label={title}>
			<h3>{title}</h3>
			{text && <pre>{text}</pre>}
			{fields.map(({ text: prose, options, multiple, other }, at) => {
				const { values = [], text: typed } = answers[at] ?? {};
				const toggled = (value: string) =>
					values.includes(value) ? values.filter((each) => each !== value) : [...values, value];
				return (
					<fieldset key={at}>
						<legend class="typed">{prose}</legend>
						{options?.map(({ value, label, detail }) => (
							<label key={value}>
								<input
									type={multiple ? "checkbox" : "radio"}
									name={`${id}-${at}`}
									checked={values.includes(value)}
									onChange={() => change(at, multiple ? { values: toggled(value) } : { values: [value], text: "" })}
								/>{" "}
								{label} <span class="muted typed">{detail}</span>
							</label>
						))}
						{(!options || other) && (
							<textarea
								aria-label="Your answer"
								placeholder={options && "Something else"}
								value={typed}
								onInput={({ currentTarget }) =>
									change(at, { text: currentTarget.value, values: multiple ? values : [] })
								}
							/>
						)}
					</fieldset>
				);
			})}
			<Problem text={problem} />
			<div class="row">
				{choices.map((label, choice) => (
					<button key={choice} type="button" onClick={() => reply({ choice })}>
						{label}
					</button>
				))}
				{fields.length > 0 && (
					<button type="button" class="primary" onClick={() => reply({ answers })}>
						Answer
					</button>
				)}
				<button type="button" class="quiet" onClick={() => reply({})}>
					Cancel
				</button>
			</div>
		</section>
	);
}
