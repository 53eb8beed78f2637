// The three common dialogs. Each gives undefined when it was cancelled or aborted, or the editor has gone.
import { fuzzy } from "./fuzzy.ts";
import type { Action, Field, ListControl, ListView, ShowOptions, Views } from "./types.ts";

export interface Choice<T> {
	label: string;
	detail?: string;
	value: T;
}

/** Rows are cut to one line, so a list with one longer than this also shows the selected row whole. */
export const LONG_ROW = 72;

interface Dialog extends ShowOptions {
	title: string;
	/** Wrapped above the rest, and scrolled if it is long. */
	message?: string;
}

/** An action on the selected row, which applies only when there is one. */
export function onRow<T, R = void>(
	action: Pick<Action<never>, "name" | "keys" | "label">,
	run: (row: T, control: ListControl<T, R>) => unknown,
	when: (row: T) => boolean = () => true,
): Action<ListControl<T, R>> {
	return {
		...action,
		when: ({ row }) => row !== undefined && when(row),
		run: (control) => control.row !== undefined && run(control.row, control),
	};
}

export interface ChooseOptions<T> extends Dialog {
	choices: Choice<T>[];
	selected?: T;
	/** Called when it is cancelled with Ctrl+C, which in a series of screens means all of them. */
	onQuit?(): void;
}

export async function choose<T>(
	views: Views,
	{ title, message, choices, selected, signal, onQuit }: ChooseOptions<T>,
): Promise<T | undefined> {
	const rows = choices.map(({ label, detail = "" }, index) => ({
		index,
		label,
		detail,
		text: detail ? `${label}  ${detail}` : label,
	}));
	type Row = (typeof rows)[number];
	const list: ListView<Row, number> = {
		kind: "list",
		title,
		question: true,
		header: () => message || [],
		rows: () => rows,
		id: (row) => String(row.index),
		cells: ({ label, detail }) => (detail ? [label, { text: detail, style: "muted" }] : [label]),
		widths: rows.some((row) => row.detail) ? undefined : () => [Number.POSITIVE_INFINITY],
		preview: rows.some((row) => row.text.length > LONG_ROW) ? (row) => row.text : undefined,
		filter: fuzzy((row) => row.text),
		selected: String(choices.findIndex((choice) => choice.value === selected)),
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "choose" }, (row, { close }) => close(row.index)),
			{
				name: "quit",
				keys: ["<C-c>"],
				run({ close }) {
					close();
					onQuit?.();
				},
			},
		],
	};
	// A picker has no place for a message, and cannot tell going back from quitting.
	const labels = rows.map((row) => row.text);
	const picked = views.pick && !message && !onQuit ? await views.pick(title, labels, { signal }) : "absent";
	const index = picked === "absent" ? await views.show(list, { signal }) : picked;
	return index === undefined ? undefined : choices[index]?.value;
}

type Question = Dialog &
	Pick<Field, "placeholder" | "secret" | "multiline" | "required" | "validate"> & { value?: string };

export async function ask(
	views: Views,
	{ title, message, value, signal, ...rest }: Question,
): Promise<string | undefined> {
	const field: Field = { ...rest, label: title, prose: message ? [message] : [], initial: { text: value } };
	const answers = await views.form({ kind: "form", title, question: true, fields: [field] }, { signal });
	return answers?.[0]?.text;
}

export async function inform(
	views: Views,
	{ title, text, filetype, signal }: ShowOptions & { title: string; text: string; filetype?: string },
): Promise<void> {
	await views.show({ kind: "text", title, text: () => text, filetype }, { signal });
}
