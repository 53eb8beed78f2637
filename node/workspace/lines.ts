// Differences between lists of lines.
import { diffArrays } from "diff";

/** Replaces the lines from `start` up to `end`, counted from 0. */
export interface Hunk {
	start: number;
	end: number;
	lines: string[];
}

/** The search costs the square of this. Past it, the differing middle of two texts counts as one hunk. */
const MAX_EDIT_LENGTH = 2000;

/** Lines with their "\n", so that joining them gives the text back. */
export function splitLines(text: string): string[] {
	return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Lines without their "\n". */
export function bareLines(text: string): string[] {
	const lines = text.split("\n");
	if (lines.at(-1) === "") lines.pop();
	return lines;
}

/** A line without its "\n". */
export function bare(line: string): string {
	return line.endsWith("\n") ? line.slice(0, -1) : line;
}

/** The indexes of the lines that `other` has too. No other line can match, so the search is spared them. */
function shared(lines: string[], other: string[]): number[] {
	const present = new Set(other);
	return lines.flatMap((line, index) => (present.has(line) ? [index] : []));
}

/** The index pairs of a longest common subsequence. */
function* matches(before: string[], after: string[]): Generator<[number, number]> {
	const [left, right] = [shared(before, after), shared(after, before)];
	const parts = diffArrays(
		left.map((index) => before[index]),
		right.map((index) => after[index]),
		{ maxEditLength: MAX_EDIT_LENGTH },
	);
	let [i, j] = [0, 0];
	for (const { added, removed, count } of parts ?? []) {
		if (added) j += count;
		else if (removed) i += count;
		else for (let n = 0; n < count; n++) yield [left[i++] as number, right[j++] as number];
	}
}

/** Among repeated lines an insertion or deletion fits in several places. Merges need every diff to pick the same. */
function slideDown(before: string[], hunk: Hunk, limit: number): Hunk {
	const { start, end, lines } = hunk;
	if (start < end && lines.length > 0) return hunk;
	const moving = start < end ? before.slice(start, end) : lines;
	let by = 0;
	while (end + by < limit && before[end + by] === moving[by % moving.length]) by++;
	const turn = by % moving.length;
	return { start: start + by, end: end + by, lines: [...lines.slice(turn), ...lines.slice(0, turn)] };
}

/** The fewest changed lines that turn `before` into `after`, in order. */
export function diffLines(before: string[], after: string[]): Hunk[] {
	const shorter = Math.min(before.length, after.length);
	let [head, tail] = [0, 0];
	while (head < shorter && before[head] === after[head]) head++;
	while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
	const [old, fresh] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
	const hunks: Hunk[] = [];
	let [i, j] = [0, 0];
	for (const [nextI, nextJ] of [...matches(old, fresh), [old.length, fresh.length] as const]) {
		if (nextI > i || nextJ > j) hunks.push({ start: head + i, end: head + nextI, lines: fresh.slice(j, nextJ) });
		[i, j] = [nextI + 1, nextJ + 1];
	}
	return hunks.map((hunk, index) => slideDown(before, hunk, hunks[index + 1]?.start ?? before.length));
}

/** The lines from `start` up to `end`, with these hunks of theirs applied. */
export function applyHunks(lines: string[], hunks: Hunk[], start = 0, end = lines.length): string[] {
	const pieces: string[][] = [];
	let at = start;
	for (const hunk of hunks) {
		pieces.push(lines.slice(at, hunk.start), hunk.lines);
		at = hunk.end;
	}
	pieces.push(lines.slice(at, end));
	const result: string[] = [];
	// `flat` is ten times slower, which shows in a long file.
	for (const piece of pieces) for (const line of piece) result.push(line);
	return result;
}

/** The lines that `after` has gained over `before`. */
export function addedLines(before: string, after: string): string[] {
	return diffLines(bareLines(before), bareLines(after)).flatMap((hunk) => hunk.lines);
}
