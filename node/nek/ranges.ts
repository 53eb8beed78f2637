import { NekError } from "./command.ts";

/** One-based and inclusive. */
export type Range = [first: number, last: number];

/** In order, with those that overlap or touch made one. */
export function mergeRanges(ranges: Range[]): Range[] {
	const merged: Range[] = [];
	for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
		const previous = merged.at(-1);
		if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
		else merged.push([first, last]);
	}
	return merged;
}

/** Reads `20-60,100-120`. A range may be one line, or `20-` for all that follow. */
export function parseRanges(text: string): Range[] {
	const ranges = text.split(",").map((part): Range => {
		const [, from, dash, to] = /^\s*(\d+)\s*(-)?\s*(\d+)?\s*$/.exec(part) ?? [];
		const [first, last] = [Number(from), dash ? Number(to ?? Infinity) : Number(from)];
		if (first >= 1 && last >= first && (dash || !to)) return [first, last];
		throw new NekError(`"${part}" is not a range. Lines count from 1, as in: --lines 20-60,100-120`);
	});
	return mergeRanges(ranges);
}
