import { resolve } from "node:path";
import { type Arguments, NekError, type Options, type Result } from "../command.ts";
import type { Lookup } from "../lookup.ts";
import { firstBytes, KIB, Output, showPath } from "../output.ts";
import { mergeRanges, parseRanges, type Range } from "../ranges.ts";
import { ask } from "../session.ts";
import { IsImage, readSource } from "../source.ts";

const MAX_BYTES = 48 * KIB;
const DEFAULT_LIMIT = 400;

export const help = `Usage: nek read FILE [--limit N | --lines RANGES | --symbol NAME]
       nek read --symbol NAME

Prints numbered lines. A long file gives its beginning and a map of its declarations, with their ranges.
In Pi's bash tool, an image is attached to the result.

  --limit N        Show the first N lines (default ${DEFAULT_LIMIT})
  --lines RANGES   Show these lines, as in 20-60,100-120
  --symbol NAME    Show a declaration: parse, Parser.parse, Parser/parse or 'Parser > method parse'.
                   With no FILE, look for it in the files below the current folder
  --               Treat what follows as a path
`;

export const options: Options = { limit: { type: "string" }, lines: { type: "string" }, symbol: { type: "string" } };

function linesOf(source: string): string[] {
	const lines = source.split(/\r?\n/);
	if (lines.at(-1) === "") lines.pop();
	return lines;
}

/** Adds numbered lines while they fit, and says where to go on if they do not. Returns whether all did. */
function addLines(output: Output, lines: string[], ranges: Range[]): boolean {
	for (const [index, [first, last]] of ranges.entries()) {
		if (index > 0) output.add("…");
		for (let number = first; number <= last; number++) {
			const row = `${number}\t${lines[number - 1]}`;
			if (output.add(row)) continue;
			// Asking again for a line that fills the output alone would get no further.
			const isCut = index === 0 && number === first && output.add(firstBytes(row, output.room));
			const next = isCut ? number + 1 : number;
			const rest = next <= last ? ` Continue with --lines ${next}-${last}` : "";
			const later = index < ranges.length - 1 ? "; later ranges are not shown" : "";
			output.note(
				`Truncated at ${MAX_BYTES / KIB} KiB, ${isCut ? "within" : "before"} line ${number} of ${lines.length}.${rest}${later}`,
			);
			return false;
		}
	}
	return true;
}

async function readBeginning(path: string, source: string, limit: number): Promise<Output> {
	const lines = linesOf(source);
	const whole = new Output(MAX_BYTES);
	if (lines.length === 0) whole.note("The file is empty.");
	if (lines.length <= limit && addLines(whole, lines, [[1, lines.length]])) return whole;

	const [{ symbolsOf }, { outline }] = await Promise.all([import("../../code/symbols.ts"), import("../outline.ts")]);
	const map = outline((await symbolsOf(path, source)) ?? []);
	const output = new Output(MAX_BYTES, map);
	if (addLines(output, lines, [[1, Math.min(limit, lines.length)]]))
		output.note(
			`Truncated: lines 1-${limit} of ${lines.length}. Continue with --lines ${limit + 1}-${Math.min(2 * limit, lines.length)}`,
		);
	return output;
}

function readRanges(path: string, source: string, ranges: Range[]): Output {
	const lines = linesOf(source);
	const present = ranges
		.filter(([first]) => first <= lines.length)
		.map(([first, last]): Range => [first, Math.min(last, lines.length)]);
	if (present.length === 0)
		throw new NekError(`${showPath(path)} has ${lines.length} lines. Ask for a range within them.`);
	const output = new Output(MAX_BYTES);
	if (addLines(output, lines, present) && ranges.some(([, last]) => last > lines.length))
		output.note(`The file ends at line ${lines.length}.`);
	return output;
}

async function readSymbol({ found, caveat }: Lookup): Promise<Output> {
	const { describeSymbol } = await import("../outline.ts");
	const [first] = found;
	const output = new Output(MAX_BYTES);
	output.add(
		`${showPath(first.path)}:${describeSymbol(first)}${found.length > 1 ? `, and ${found.length - 1} more with this label` : ""}`,
	);
	addLines(output, linesOf(first.source), mergeRanges(found.map(({ start, end }) => [start.line, end.line])));
	if (caveat) output.note(caveat);
	return output;
}

/** Shows part of a file as the user sees it. The session may refuse, and learns which lines the model has read. */
async function show(path: string, select: (source: string) => Output | Promise<Output>): Promise<Result> {
	const { unsaved } = (await ask("read", { path: resolve(path) })) ?? {};
	const output = await select(unsaved ?? (await readSource(path)));
	const text = String(output).replace(/^\d+\t/gm, "");
	await ask("shown", { path: resolve(path), text });
	if (unsaved !== undefined) output.note("This is the user's unsaved buffer. The file on disk differs.");
	return { output: String(output) };
}

async function showSymbol(path: string | undefined, query: string): Promise<Result> {
	const { lookUpInFile, lookUpInWorkspace } = await import("../lookup.ts");
	if (path !== undefined) return show(path, async (source) => readSymbol(await lookUpInFile(path, source, query)));
	const lookup = await lookUpInWorkspace(query);
	return show(lookup.found[0].path, () => readSymbol(lookup));
}

async function showImage(path: string, error: unknown): Promise<Result> {
	if (!(error instanceof IsImage)) throw error;
	const label = `[${showPath(path)} is attached as an image.]`;
	if (!(await ask("attach", { path: resolve(path), mimeType: error.mimeType, label }))) throw error;
	return { output: `${label}\n` };
}

export async function run(args: Arguments): Promise<Result> {
	const [path, ...others] = args.positionals;
	const [lines, query] = [args.text("lines"), args.text("symbol")?.trim()];
	const limit = args.integer("limit", DEFAULT_LIMIT, 1);
	if (others.length > 0) throw new NekError("give one file. Run nek read again for each of the others.");
	if (lines !== undefined && query !== undefined) throw new NekError("use --lines or --symbol, not both.");
	if (query === "") throw new NekError("--symbol needs a name, as in: --symbol Parser.parse");
	if (query !== undefined) return showSymbol(path, query);
	if (path === undefined) throw new NekError("give a file, or --symbol NAME to look for a declaration.");
	if (lines !== undefined) return show(path, (source) => readRanges(path, source, parseRanges(lines)));
	return show(path, (source) => readBeginning(path, source, limit)).catch((error) => showImage(path, error));
}
