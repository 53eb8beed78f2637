// Turns any text into lines that fit the screen.
import { sliceByColumn, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Line } from "./frame.ts";
import type { Prose, Span } from "./types.ts";

const CONTROL_PICTURES = 0x2400;

/** Splits text into lines, with a visible stand-in for each control character but Tab. */
export function splitLines(text: string): string[] {
	const standIn = (char: string) => (char < " " ? String.fromCharCode(CONTROL_PICTURES + char.charCodeAt(0)) : "�");
	return text
		.replaceAll("\r\n", "\n")
		.replace(/[^\P{Cc}\n\t]/gu, standIn)
		.split("\n");
}

export function oneLine(text: string): string {
	return /\p{Cc}/u.test(text) ? splitLines(text).join(" ").replaceAll("\t", " ") : text;
}

/** Cuts one line to a width, with an ellipsis. */
export function clip(text: string, width: number): string {
	if (visibleWidth(text) <= width) return text;
	return width < 1 ? "" : `${sliceByColumn(text, 0, width - 1, true)}…`;
}

export function pad(text: string, width: number): string {
	return text + " ".repeat(Math.max(0, width - visibleWidth(text)));
}

export function textOf(line: Line): string {
	return typeof line === "string" ? line : line.map((span) => span.text).join("");
}

export function wrap(prose: Prose, width: number): Span[][] {
	return [prose].flat().flatMap((paragraph) => {
		const { text, style, prefix = "" } = typeof paragraph === "string" ? { text: paragraph } : paragraph;
		const indent = visibleWidth(prefix);
		const room = Math.max(2, width - indent);
		return splitLines(text.replaceAll("\t", "    "))
			.flatMap((line) => (visibleWidth(line) <= room ? line : wrapTextWithAnsi(line, room)))
			.map((line, index) => [{ text: (index === 0 ? prefix : " ".repeat(indent)) + line, style }]);
	});
}

/** Sets groups of spans side by side, on as many lines as they need. */
export function flow(groups: Span[][], width: number): Span[][] {
	const lines: Span[][] = [];
	for (const group of groups) {
		const last = lines.at(-1);
		if (last && visibleWidth(`${textOf(last)}  ${textOf(group)}`) <= width) last.push({ text: "  " }, ...group);
		else lines.push([...group]);
	}
	return lines;
}

/** The line of tabs that holds the active one. */
export function tabLine(labels: string[], active: number, width: number): Line {
	const tabs = labels.map((label, index): Span[] => {
		const text = clip(oneLine(label), Math.min(24, width - 8));
		return [index === active ? { text: `[${text}]`, style: "accent" } : { text: ` ${text} `, style: "muted" }];
	});
	const lines = flow(tabs, width - 4);
	const at = lines.findIndex((line) => line.some((span) => span.style === "accent"));
	return [{ text: at > 0 ? "‹ " : "" }, ...(lines[at] ?? []), { text: at < lines.length - 1 ? " ›" : "" }];
}

export function blank(count: number): string[] {
	return Array(Math.max(0, count)).fill("");
}

export function clamp(value: number, least: number, most: number): number {
	return Math.max(least, Math.min(value, most));
}
