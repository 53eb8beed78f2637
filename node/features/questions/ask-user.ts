import { requireAtMost } from "../../core/limits.ts";
import { ask, LONG_ROW, onRow } from "../../views/dialogs.ts";
import { fuzzy } from "../../views/fuzzy.ts";
import type { Views } from "../../views/types.ts";
import { MOST } from "./schema.ts";

interface Row {
	id: string;
	label: string;
	/** Absent when it is still to be typed. */
	answer?: string;
}

/** One question, answered with an option or in the user's own words. */
export function askUser(views: Views, question: string, options: string[], signal?: AbortSignal) {
	requireAtMost(MOST.characters, "A question with its options", [question, ...options].join(""));
	if (options.length > MOST.options) throw new Error(`A question has at most ${MOST.options} options.`);
	const type = () => ask(views, { title: "Question", message: question, required: true, signal });
	if (options.length === 0) return type();
	const rows = options.map((label, index): Row => ({ id: String(index), label, answer: label }));
	const matching = fuzzy((row: Row) => row.label);
	return views.show<Row, string>(
		{
			kind: "list",
			title: "Question",
			question: true,
			header: () => question,
			rows: () => [...rows, { id: "own", label: "Type my own answer…" }],
			id: (row) => row.id,
			cells: (row) => [row.id === "own" ? { text: row.label, style: "muted" } : row.label],
			preview: options.some((option) => option.length > LONG_ROW) ? (row) => row.label : undefined,
			filter: (_all, query) => [...matching(rows, query), { id: "own", label: `Answer: ${query}`, answer: query }],
			actions: [
				onRow<Row, string>({ name: "accept", keys: ["<CR>"], label: "choose" }, async (row, { close }) => {
					const answer = row.answer ?? (await type());
					if (answer !== undefined) close(answer);
				}),
			],
		},
		{ signal },
	);
}
