// Views as Pi's plain dialogs, which are all that an RPC client can show.
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../core/errors.ts";
import { initialAnswer, problemWith } from "./form.ts";
import { spanOf } from "./list.ts";
import { titleOf } from "./stage.ts";
import type { Action, Answer, Field, ListControl, ListView, Prose, ShowOptions, Views } from "./types.ts";

export function plainText(...parts: (Prose | undefined)[]): string {
	const paragraphs = parts.flat().map((part) => (typeof part === "object" ? (part.prefix ?? "") + part.text : part));
	return paragraphs.filter(Boolean).join("\n");
}

export function rowText<T, R>(view: ListView<T, R>, row: T): string {
	const cells = view.cells(row).map((cell) => spanOf(cell).text);
	return cells.join("  ").trim();
}

/** Pi's dialog answers with a label, so labels that repeat are numbered. */
async function select<T>(ui: ExtensionUIContext, title: string, options: [string, T][], { signal }: ShowOptions) {
	const distinct = new Set(options.map(([label]) => label)).size === options.length;
	const labels = options.map(([label], index) => (distinct ? label : `${index + 1}. ${label}`));
	const chosen = signal?.aborted ? undefined : await ui.select(title, labels, { signal });
	return chosen === undefined ? undefined : options[labels.indexOf(chosen)]?.[1];
}

/** Offers the rows and the actions that need none, then the chosen row's actions, until one closes the view. */
async function showList<T, R>(ui: ExtensionUIContext, view: ListView<T, R>, options: ShowOptions) {
	let outcome: { result?: R } | undefined;
	while (!outcome) {
		const shown = view.rows();
		const close = (result?: R) => {
			outcome = { result };
		};
		const steps = (row: T | undefined, actions: Action<ListControl<T, R>>[]): [string, () => unknown][] => {
			const control = { row, shown, targets: row === undefined ? [] : [row], query: "", close, select() {} };
			const usable = actions.filter((action) => action.label && (action.when?.(control) ?? true));
			return usable.map((action) => [`[${action.label}]`, () => action.run(control)]);
		};
		const general = view.actions.filter((action) => steps(undefined, [action]).length > 0);
		const forRows = view.actions.filter((action) => !general.includes(action));
		const open = (row: T) => async () => {
			const own = steps(row, forRows);
			await (own.length > 1 ? await select(ui, rowText(view, row), own, options) : own[0]?.[1])?.();
		};
		const rows = shown.map((row): [string, () => unknown] => [rowText(view, row), open(row)]);
		const title = plainText(titleOf(view), view.header?.(), view.status?.(""));
		const step = await select(ui, title, [...rows, ...steps(undefined, general)], options);
		if (!step) return undefined;
		try {
			await step();
		} catch (error) {
			ui.notify(messageOf(error), "error");
		}
	}
	return outcome.result;
}

async function askField(ui: ExtensionUIContext, title: string, field: Field, options: ShowOptions) {
	const answer = initialAnswer(field);
	const type = async (): Promise<Answer | undefined> => {
		const text = await ui.input(title, field.placeholder ?? answer.text, options);
		return text === undefined ? undefined : { ...answer, text };
	};
	if (!field.options) return type();
	for (;;) {
		const mark = (value: string) => (field.multiple && answer.values.includes(value) ? "✓ " : "");
		const choices = field.options.map(({ value, label }): [string, string[] | "other" | "done"] => {
			const toggled = mark(value) ? answer.values.filter((each) => each !== value) : [...answer.values, value];
			return [mark(value) + label, field.multiple ? toggled : [value]];
		});
		if (field.other) choices.push(["Other…", "other"]);
		if (field.multiple || !field.required) choices.push(["Done", "done"]);
		const chosen = await select(ui, title, choices, options);
		if (!chosen) return undefined;
		if (chosen === "other") return type();
		if (chosen !== "done") answer.values = chosen;
		if (chosen === "done" || !field.multiple) return answer;
	}
}

export function plainViews(ui: ExtensionUIContext): Views {
	let panels = 0;
	return {
		async show(view, options = {}) {
			if (view.kind === "list") return showList(ui, view, options);
			ui.notify(plainText(titleOf(view), view.text()), "info");
			return undefined;
		},
		async form(view, options = {}) {
			const answers: Answer[] = [];
			for (let field = view.fields[0]; field; field = view.fields[answers.length]) {
				const answer = await askField(ui, plainText(titleOf(view), field.prose), field, options);
				if (!answer) return undefined;
				const problem = problemWith(field, answer);
				if (problem) ui.notify(problem, "error");
				else answers.push(answer);
			}
			return answers;
		},
		panel(view) {
			const key = `pinion-panel-${++panels}`;
			const draw = () => ui.setWidget(key, [titleOf(view), ...view.rows().map((row) => rowText(view, row))]);
			const unwatch = view.watch?.(draw);
			const { promise, resolve } = Promise.withResolvers<void>();
			draw();
			return {
				enter: () => void showList(ui, view, {}),
				close() {
					unwatch?.();
					ui.setWidget(key, undefined);
					resolve();
				},
				closed: promise,
			};
		},
	};
}
