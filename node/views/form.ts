import type { Binding, Body, Input, Line, Presenter, Room } from "./frame.ts";
import { closeBinding, stepBindings } from "./keys.ts";
import { blank, clamp, oneLine, tabLine, wrap } from "./lines.ts";
import { Pane } from "./pane.ts";
import type { Answer, Field, FormView, Paragraph } from "./types.ts";

interface Page {
	field: Field;
	answer: Answer;
	/** The index of the selected option. The one after the last is "Other". */
	cursor: number;
	/** Whether the text field is open. */
	typing: boolean;
}

const LEAST_TEXT_LINES = 4;

export function initialAnswer(field: Field): Answer {
	return { values: field.initial?.values ?? [], text: field.initial?.text ?? "" };
}

function isAnswered(answer: Answer): boolean {
	return answer.values.length > 0 || answer.text.trim() !== "";
}

/** Why an answer will not do, if so. */
export function problemWith(field: Field, answer: Answer): string | undefined {
	return field.required && !isAnswered(answer) ? "This needs an answer." : field.validate?.(answer.text);
}

function summary({ field, answer }: Page): string {
	const labels = field.options?.filter(({ value }) => answer.values.includes(value)).map(({ label }) => label) ?? [];
	return [...labels, field.secret ? answer.text.replace(/./gsu, "•") : answer.text].filter(Boolean).join(", ");
}

/** A page for each field and, when there are several, one more to check and submit them. */
export class FormPresenter implements Presenter {
	readonly #pages: Page[];
	readonly #close: (answers?: Answer[]) => void;
	readonly #pane = new Pane();
	#at = 0;
	/** Whether the next layout scrolls to the selected option, and whether the last one showed it. */
	#reveal = false;
	#inSight = true;
	#warned = false;

	constructor(view: FormView, close: (answers?: Answer[]) => void) {
		this.#close = close;
		this.#pages = view.fields.map((field) => {
			const answer = initialAnswer(field);
			const chosen = field.options?.findIndex(({ value }) => answer.values.includes(value)) ?? 0;
			return { field, answer, cursor: field.multiple ? 0 : Math.max(0, chosen), typing: !field.options };
		});
	}

	get typing(): boolean {
		return this.#pages[this.#at]?.typing ?? false;
	}

	typed(input: string, text: string): void {
		const page = this.#pages[Number(input)];
		if (!page || page.answer.text === text) return;
		page.answer.text = text;
		if (!page.field.multiple && text.trim()) page.answer.values = [];
		this.#warned = false;
	}

	bindings(): Binding[] {
		const page = this.#pages[this.#at];
		const count = this.#pages.length + 1;
		const turn = (by: number) => () => this.#turnTo((this.#at + by + count) % count);
		const tabs: Binding[] = [
			{ name: "next", keys: this.typing ? ["<Tab>"] : ["<Tab>", "<Right>", "l"], label: "switch", run: turn(1) },
			{ name: "previous", keys: this.typing ? ["<S-Tab>"] : ["<S-Tab>", "<Left>", "h"], run: turn(-1) },
		];
		const submit: Binding = { name: "accept", keys: ["<CR>", "<C-s>"], label: "submit", run: () => this.#submit() };
		return [
			...(page ? this.#pageBindings(page) : [submit]),
			...(this.#pages.length > 1 ? tabs : []),
			...this.#pane.bindings(),
			{ name: "quit", keys: ["<C-c>"], run: () => this.#close() },
			closeBinding(() => this.#cancel(), "cancel"),
		];
	}

	layout({ width, height }: Room): Body {
		const page = this.#pages[this.#at];
		const labels = this.#pages.map(({ field, answer }) => `${isAnswered(answer) ? "✓ " : ""}${field.label}`);
		const lines = labels.length > 1 ? [tabLine([...labels, "Submit"], this.#at, width), ""] : [];
		const prose = this.#pane.wrap(page ? page.field.prose : this.#review(), width);
		const options = page?.field.options ? this.#options(page, width) : [];
		const gap = blank(prose.length > 0 && options.length > 0 ? 1 : 0);
		const first = prose.length + gap.length + options.slice(0, page?.cursor).flat().length;
		const last = first + (options[page?.cursor ?? 0]?.length ?? 1) - 1;
		const free = height - lines.length;
		const field = page?.typing ? this.#input(page, width, prose.length > 0 ? Math.floor(free / 2) : free) : undefined;
		const pane = this.#pane;
		const body = [...prose, ...gap, ...options.flat()];
		const range = this.#reveal ? { first, last } : undefined;
		const selected = lines.length + first;
		lines.push(...pane.cut(body, free - (field ? field.height + 1 : 0), range));
		this.#reveal = false;
		this.#inSight = first >= pane.top && first < pane.top + pane.shown;
		if (!field) return { lines, selected: options.length > 0 && this.#inSight ? selected - pane.top : undefined };
		if (body.length > 0) lines.push("");
		return { lines: [...lines, ...blank(field.height)], input: { ...field, row: lines.length } };
	}

	#input({ field, answer }: Page, width: number, most: number): Omit<Input, "row"> {
		const lines = field.multiline ? "lines" : "line";
		const needed = field.secret ? 1 : wrap(answer.text, width - 4).length;
		return {
			id: String(this.#at),
			kind: field.secret ? "secret" : lines,
			value: answer.text,
			placeholder: field.placeholder && oneLine(field.placeholder),
			height: clamp(field.multiline ? Math.max(needed + 1, LEAST_TEXT_LINES) : needed, 1, most),
		};
	}

	#options({ field, answer, cursor, typing }: Page, width: number): Line[][] {
		const rows = (field.options ?? []).map((option) => ({ ...option, on: answer.values.includes(option.value) }));
		const own = answer.text.trim();
		if (field.other) rows.push({ value: "", label: own && !typing ? `Other: ${own}` : "Other…", on: own !== "" });
		const [off, on] = field.multiple ? ["[ ]", "[x]"] : ["( )", "(•)"];
		return rows.map((row, index) => {
			const prefix = `${index === cursor ? "❯" : " "} ${row.on ? on : off} `;
			const label = wrap([{ text: row.label, prefix, style: index === cursor ? "accent" : undefined }], width);
			const detail = wrap(row.detail ?? [], width - prefix.length);
			return [...label, ...detail.map((line) => [{ text: " ".repeat(prefix.length) }, ...line])];
		});
	}

	#review(): Paragraph[] {
		return this.#pages.flatMap((page): Paragraph[] => {
			const missing = page.field.required ? "Needs an answer" : "Skipped";
			const answer: Paragraph = isAnswered(page.answer)
				? { text: summary(page), prefix: "  " }
				: { text: missing, prefix: "  ", style: page.field.required ? "warning" : "muted" };
			return [{ text: page.field.label, style: "heading" }, answer];
		});
	}

	#pageBindings(page: Page): Binding[] {
		const { field } = page;
		const label = this.#pages.length > 1 ? "next" : "submit";
		if (page.typing) {
			const keys = field.multiline ? ["<C-s>", "<CR>"] : ["<CR>", "<C-s>"];
			const back = () => Object.assign(page, { typing: false });
			return [
				{ name: "accept", keys, label, run: () => this.#advance(page) },
				...(field.options ? [{ name: "back", keys: ["<Esc>"], label: "back", run: back }] : []),
			];
		}
		const count = (field.options?.length ?? 0) + (field.other ? 1 : 0);
		const step = (by: number) => {
			if (this.#inSight) page.cursor = (page.cursor + by + count) % count;
			this.#reveal = true;
		};
		return [
			...stepBindings(step, "move"),
			{ name: "mark", keys: ["<Space>"], label: field.multiple ? "toggle" : undefined, run: () => this.#toggle(page) },
			{ name: "accept", keys: ["<CR>"], label: field.multiple ? label : "choose", run: () => this.#accept(page) },
			{ name: "skip", keys: ["<C-s>"], label: field.required ? undefined : "skip", run: () => this.#advance(page) },
		];
	}

	#toggle(page: Page): void {
		const { field, answer, cursor } = page;
		// An option that is out of sight is first shown, never chosen blind.
		this.#reveal = true;
		if (!this.#inSight) return;
		const value = field.options?.[cursor]?.value;
		if (value === undefined) page.typing = true;
		else if (answer.values.includes(value)) answer.values = answer.values.filter((each) => each !== value);
		else if (field.multiple) answer.values = [...answer.values, value];
		else Object.assign(answer, { values: [value], text: "" });
	}

	#accept(page: Page): void {
		const value = page.field.options?.[page.cursor]?.value;
		const { multiple, required } = page.field;
		const settled = multiple ? isAnswered(page.answer) || !required : page.answer.values[0] === value;
		if (value === undefined || !settled || !this.#inSight) this.#toggle(page);
		if (value !== undefined && this.#inSight) this.#advance(page);
	}

	#advance(page: Page): void {
		const problem = problemWith(page.field, page.answer);
		if (problem) throw new Error(problem);
		if (this.#pages.length === 1) this.#submit();
		else this.#turnTo(this.#at + 1);
	}

	#turnTo(index: number): void {
		for (const page of this.#pages) page.typing = !page.field.options;
		this.#at = index;
		this.#pane.top = 0;
		this.#reveal = false;
		this.#warned = false;
	}

	#submit(): void {
		for (const [index, { field, answer }] of this.#pages.entries()) {
			const problem = problemWith(field, answer);
			if (!problem) continue;
			this.#turnTo(index);
			throw new Error(problem);
		}
		this.#close(this.#pages.map((page) => page.answer));
	}

	/** Esc is also how Vim's users leave Insert mode, so one too many must not cost them what they wrote. */
	#cancel(): void {
		const lengthy = this.#pages.length > 1 || this.#pages[0]?.field.multiline;
		const written = this.#pages.some(({ field, answer }) => answer.text !== initialAnswer(field).text);
		if (lengthy && written && !this.#warned) {
			this.#warned = true;
			throw new Error("Cancel again to discard what you wrote.");
		}
		this.#close();
	}
}
