import { ansi } from "../transcript/ansi.ts";
import type { Block, Drawing } from "../transcript/block.ts";
import { joined, oneLine, row, type Section } from "../transcript/sections.ts";

export interface Widget {
	draw(): Section;
	dispose?(): void;
}

/** The end of a transcript, next to the prompt: what the agent is doing, what waits, and extensions' widgets. */
export class Footer implements Block {
	/** What is going on, in a word or two. */
	activity: string | undefined;
	/** An extension's word for "Working…". */
	workingMessage: string | undefined;
	queue: { steering: readonly string[]; followUp: readonly string[] } = { steering: [], followUp: [] };
	readonly widgets = new Map<string, Widget>();
	readonly statuses = new Map<string, string>();

	/** Drops what belongs to extensions that are about to be replaced. */
	clearExtensions(): void {
		for (const widget of this.widgets.values()) widget.dispose?.();
		this.widgets.clear();
		this.statuses.clear();
		this.workingMessage = undefined;
	}

	draw(): Drawing {
		const waiting = (label: string) => (text: string) =>
			row([`${label}: `, "PinionInfo"], [oneLine(text), "PinionMuted"]);
		const statuses = [...this.statuses].sort(([a], [b]) => a.localeCompare(b)).map(([, text]) => text);
		return {
			section: joined([
				...(this.activity ? [row([`● ${oneLine(this.activity)}`, "PinionBusy"])] : []),
				...this.queue.steering.map(waiting("Steering")),
				...this.queue.followUp.map(waiting("Follow-up")),
				...[...this.widgets.values()].map((widget) => widget.draw()),
				...(statuses.length > 0 ? [ansi(statuses.join("\x1b[0m  ").replace(/\s*\n\s*/g, " "))] : []),
			]),
		};
	}
}
