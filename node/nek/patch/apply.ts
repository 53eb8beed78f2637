// Finds where each chunk of a file belongs, and makes the new text.
import { NekError } from "../command.ts";
import { foldPunctuation, listLines } from "../matching.ts";
import { quote } from "../output.ts";
import type { Chunk, PatchLine } from "./types.ts";

/** How far from its pin a chunk may be, when its text occurs more than once. */
const PIN_REACH = 3;
/** The most lines to compare in placing one chunk: its length, times how often its rarest line occurs. */
const MAX_COMPARISONS = 10_000_000;

type Comparison = (line: string) => string;
const EXACT: Comparison[] = [(line) => line];
const LENIENT: Comparison[] = [
	...EXACT,
	(line) => line.trimEnd(),
	(line) => line.trim(),
	(line) => foldPunctuation(line).trim(),
];

/** A chunk, and the indexes at which it could start. */
interface Placing extends Chunk {
	name: string;
	/** The lines that the file must have. */
	old: string[];
	fits: number[];
}

/** A file's lines, indexed once for each comparison that is needed. */
class Lines {
	readonly all: string[];
	readonly comparisons: Comparison[];
	readonly #indexes = new Map<Comparison, Map<string, number[]>>();

	constructor(text: string, comparisons: Comparison[]) {
		this.all = text === "" ? [] : text.replace(/\n$/, "").split("\n");
		this.comparisons = comparisons;
	}

	has(run: string[], start: number): boolean {
		return run.every((line, n) => this.all[start + n] === line);
	}

	/** Where a run of lines starts, by the strictest comparison that finds it at an allowed place. */
	find(run: string[], isAllowed: (start: number) => boolean = () => true): number[] {
		for (const compare of this.comparisons) {
			const index = this.#indexes.get(compare) ?? Map.groupBy(this.all.keys(), (n) => compare(this.all[n] as string));
			this.#indexes.set(compare, index);
			const keys = run.map(compare);
			const places = keys.map((key, offset) => ({ offset, at: index.get(key) ?? [] }));
			const rarest = places.reduce((best, place) => (place.at.length < best.at.length ? place : best));
			const allowed = rarest.at
				.map((at) => at - rarest.offset)
				.filter((start) => start >= 0 && start + run.length <= this.all.length && isAllowed(start));
			if (allowed.length * run.length > MAX_COMPARISONS)
				throw new NekError(
					"a long hunk has only lines that the file repeats. Shorten it, or pin it exactly with @@ LINE.",
				);
			const matches = (start: number) => keys.every((key, n) => compare(this.all[start + n] as string) === key);
			const starts = allowed.filter(matches);
			if (starts.length > 0) return starts;
		}
		return [];
	}
}

const without = (lines: PatchLine[], sign: string) =>
	lines.filter((line) => line.sign !== sign).map(({ text }) => text);

function headingsOf(file: Lines, heading: string, name: string): number[] {
	const whole = file.find([heading]);
	const found = whole.length > 0 ? whole : [...file.all.keys()].filter((n) => file.all[n]?.includes(heading));
	if (found.length > 0) return found;
	throw new NekError(`${name}: no line is ${quote(heading)}. After @@, give a line of the file, or its number.`);
}

function locate(file: Lines, chunk: Chunk, name: string, isEnvelope: boolean): Placing {
	const old = without(chunk.lines, "+");
	const placing = (fits: number[]) => ({ ...chunk, name, old, fits });
	const headings = chunk.heading === undefined ? undefined : headingsOf(file, chunk.heading, name);
	const last = file.all.length - old.length;
	if (old.length === 0) {
		const start = chunk.pin === undefined ? last : Math.max(0, chunk.pin - 1);
		if (start <= last && (isEnvelope || chunk.pin !== undefined || last === 0)) return placing([start]);
		throw new NekError(`${name} has no place in the file. Add lines of context to it.`);
	}
	const isAllowed = (start: number) => (!chunk.atEnd || start === last) && start >= (headings?.[0] ?? 0);
	if (chunk.pin && isAllowed(chunk.pin - 1) && file.has(old, chunk.pin - 1)) return placing([chunk.pin - 1]);
	const fits = file.find(old, isAllowed);
	// Under each heading, the first fit is meant.
	const isFirst = (fit: number, n: number) => headings?.some((at) => at <= fit && at > (fits[n - 1] ?? -1)) ?? true;
	if (fits.length > 0) return placing(fits.filter(isFirst));
	const end = chunk.lines.at(-1);
	if (old.length > 1 && end?.sign === " " && end.text === "")
		return locate(file, { ...chunk, lines: chunk.lines.slice(0, -1) }, name, isEnvelope);
	const absent = old.find((line) => file.find([line]).length === 0);
	const reason = absent === undefined ? "its lines are not together there" : `no line is ${quote(absent)}`;
	throw new NekError(`${name} is stale: ${reason}. Read the file and correct the patch.`);
}

/** The one fit nearest to a pin. Other chunks may have shown that the file's lines have moved by `drift`. */
function pinned({ fits, pin }: Placing, drift: number): number | undefined {
	if (pin === undefined) return undefined;
	const distance = (fit: number) => Math.abs(fit + 1 - pin - drift);
	const [best, second] = fits.filter((fit) => distance(fit) <= PIN_REACH).sort((a, b) => distance(a) - distance(b));
	return second !== undefined && distance(second) === distance(best as number) ? undefined : best;
}

/** Narrows each chunk to one fit: by its pin, or else as the nearest to a chunk that is certain. */
function settle(placings: Placing[]): void {
	let drift = 0;
	for (const placing of placings) {
		const fit = placing.fits.length === 1 ? placing.fits[0] : (pinned(placing, drift) ?? pinned(placing, 0));
		if (fit === undefined) continue;
		placing.fits = [fit];
		if (placing.pin !== undefined) drift = fit + 1 - placing.pin;
	}
	const anchors = placings.filter(({ fits, old, pin }) => fits.length === 1 && (old.length > 0 || pin));
	const narrow = (order: Placing[], pick: (placing: Placing, neighbour: Placing) => number | undefined) => {
		const certain = new Set(anchors);
		let neighbour: Placing | undefined;
		for (const placing of order) {
			// A chunk whose pin misses every fit is not guessed at.
			const fit = neighbour && placing.fits.length > 1 && !placing.pin ? pick(placing, neighbour) : undefined;
			if (fit !== undefined) placing.fits = [fit];
			if (fit !== undefined || certain.has(placing)) neighbour = placing;
		}
	};
	narrow(placings, ({ fits }, before) => fits.find((fit) => fit >= startOf(before) + before.old.length));
	narrow(placings.toReversed(), ({ fits, old }, after) => fits.findLast((fit) => fit + old.length <= startOf(after)));
	const unsure = placings.find(({ fits }) => fits.length > 1);
	if (!unsure) return;
	const lines = listLines(unsure.fits.map((fit) => fit + 1));
	throw new NekError(`${unsure.name} is ambiguous: it fits at ${lines}. Add context, or pin it with @@ LINE.`);
}

const startOf = ({ fits }: Placing) => fits[0] as number;

/** A diff that adds at a file's start or end has context on one side only, and so would still fit once applied. */
function isApplied(file: Lines, placing: Placing): boolean {
	const { lines, old } = placing;
	const fresh = without(lines, "-");
	if (old.length === 0 || fresh.length <= old.length || lines.some(({ sign }) => sign === "-")) return false;
	const start = startOf(placing);
	if (lines.at(-1)?.sign === "+") return file.has(fresh, start);
	return lines[0]?.sign === "+" && file.has(fresh, start + old.length - fresh.length);
}

/** New lines keep the patch's indentation, which is likely wrong if that of its old lines was. */
function isIndentedOtherwise(file: Lines, placing: Placing): boolean {
	const indentOf = (line = "") => /^\s*(?=\S)/.exec(line)?.[0];
	const differs = (line: string, n: number) => indentOf(line) !== indentOf(file.all[startOf(placing) + n]);
	return placing.lines.some(({ sign }) => sign === "+") && placing.old.some(differs);
}

/** A diff of a file holds its CRs and its byte order mark, which its text does not. */
function asText(chunk: Chunk): Chunk {
	return { ...chunk, lines: chunk.lines.map(({ sign, text }) => ({ sign, text: text.replace(/^\uFEFF|\r$/g, "") })) };
}

/** The text with every chunk applied, and the line at which each was found. Context keeps the file's own spelling. */
export function applyChunks(path: string, text: string, chunks: Chunk[], isEnvelope: boolean) {
	const file = new Lines(text, isEnvelope ? LENIENT : EXACT);
	const placings = chunks.map((chunk, n) => locate(file, asText(chunk), `hunk ${n + 1} of ${path}`, isEnvelope));
	settle(placings);
	const result: string[] = [];
	let isTerminated = text.endsWith("\n");
	let [at, changedUpTo] = [0, 0];
	const keepUpTo = (end: number) => {
		while (at < end) result.push(file.all[at++] as string);
	};
	for (const placing of placings.toSorted((a, b) => startOf(a) - startOf(b) || a.old.length - b.old.length)) {
		if (!isEnvelope && isApplied(file, placing))
			throw new NekError(`${placing.name} is already applied. Read the file and correct the patch.`);
		// Chunks may share context, but not what either changes.
		if (startOf(placing) < changedUpTo) throw new NekError(`${placing.name} overlaps another. Merge the two.`);
		let position = startOf(placing);
		for (const line of placing.lines) {
			if (line.sign === " ") {
				position++;
				continue;
			}
			keepUpTo(position);
			if (line.sign === "+") result.push(line.text);
			else at = ++position;
			changedUpTo = position;
			if (position === file.all.length) isTerminated = !placing.unterminated;
		}
	}
	keepUpTo(file.all.length);
	return {
		text: result.join("\n") + (isTerminated && result.length > 0 ? "\n" : ""),
		lines: placings.map((placing) => startOf(placing) + 1),
		isIndentedOtherwise: placings.some((placing) => isIndentedOtherwise(file, placing)),
	};
}
