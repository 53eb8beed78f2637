import { isDeepStrictEqual } from "node:util";
import type { Binding, Line } from "./frame.ts";
import { clamp, wrap } from "./lines.ts";
import type { Prose, Span } from "./types.ts";

/** A window on lines that may not all fit. */
export class Pane {
	top = 0;
	/** How many lines the last `cut` showed, and how many it left out. */
	shown = 0;
	hidden = 0;
	#last: { prose: Prose; width: number; lines: Span[][] } | undefined;

	/** The same lines as before, unless something differs. Pi's UI asks for a frame at each turn of its spinner. */
	wrap(prose: Prose, width: number): readonly Span[][] {
		if (this.#last?.width !== width || !isDeepStrictEqual(this.#last.prose, prose))
			this.#last = { prose, width, lines: wrap(prose, width) };
		return this.#last.lines;
	}

	/** At most `height` lines, of which the last says what is left out. `reveal` is a range to bring into sight. */
	cut(lines: readonly Line[], height: number, reveal?: { first: number; last: number }): Line[] {
		this.shown = lines.length <= height ? lines.length : Math.max(1, height - 1);
		this.hidden = lines.length - this.shown;
		if (reveal) this.top = Math.min(reveal.first, Math.max(this.top, reveal.last + 1 - this.shown));
		this.top = clamp(this.top, 0, this.hidden);
		if (this.hidden === 0) return [...lines];
		const end = this.top + this.shown;
		const text = `── ${this.top + 1}-${end} of ${lines.length} · Ctrl+F/B scroll ──`;
		return [...lines.slice(this.top, end), [{ text, style: "muted" }]];
	}

	scroll(by: number): void {
		this.top = clamp(this.top + by, 0, this.hidden);
	}

	bindings(): Binding[] {
		return [
			{ name: "scroll_down", keys: ["<C-f>", "<PageDown>"], run: () => this.scroll(this.shown) },
			{ name: "scroll_up", keys: ["<C-b>", "<PageUp>"], run: () => this.scroll(-this.shown) },
		];
	}
}
