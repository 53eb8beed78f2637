import type { Binding, Body, Line, Presenter, Room } from "./frame.ts";
import { actionBindings, closeBinding, stepBindings } from "./keys.ts";
import { splitLines } from "./lines.ts";
import { Pane } from "./pane.ts";
import type { TextView } from "./types.ts";

/** A document, handed whole to a renderer that scrolls and otherwise wrapped and scrolled here. */
export class TextPresenter<R> implements Presenter {
	readonly typing = false;
	readonly #view: TextView<R>;
	readonly #close: (result?: R) => void;
	readonly #pane = new Pane();
	#text = "";
	#lines: readonly Line[] = [];

	constructor(view: TextView<R>, close: (result?: R) => void) {
		this.#view = view;
		this.#close = close;
	}

	refresh(): void {
		this.#text = this.#view.text();
	}

	bindings(room: Room): Binding[] {
		const pane = this.#pane;
		const scrolling: Binding[] = [
			...stepBindings((by) => pane.scroll(by), "scroll"),
			...pane.bindings(),
			{ name: "first", keys: ["<Home>", "g"], run: () => pane.scroll(-Infinity) },
			{ name: "last", keys: ["<End>", "G"], run: () => pane.scroll(Infinity) },
		];
		const actions = actionBindings(this.#view.actions ?? [], { close: this.#close });
		return [...(room.scrolls ? [] : scrolling), ...actions, closeBinding(() => this.#close())];
	}

	layout({ width, height, scrolls }: Room): Body {
		const { filetype, tail } = this.#view;
		const text = this.#text;
		if (scrolls) return { lines: splitLines(text), document: { filetype, tail } };
		const lines = this.#pane.wrap(text, width);
		if (lines !== this.#lines) {
			const atEnd = this.#pane.top === this.#pane.hidden;
			if (atEnd && (tail || this.#pane.top > 0)) this.#pane.top = Infinity;
			this.#lines = lines;
		}
		return { lines: this.#pane.cut(lines, height) };
	}
}
