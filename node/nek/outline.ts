import { type CodeSymbol, labelOf } from "../code/symbols.ts";
import { clipAround } from "./output.ts";

const MAX_SYMBOLS = 48;
const LABEL_WIDTH = 200;
/** Kinds that give way when the map is full. The methods of an `impl` name their type themselves. */
const MINOR = new Set(["const", "field", "impl", "macro", "property", "variable"]);

/** How many declarations a symbol is inside. Namespaces hold whole files, so they do not count. */
function depthOf({ parent }: CodeSymbol): number {
	return parent ? depthOf(parent) + Number(parent.kind !== "namespace") : 0;
}

/** A label of bounded length. Its end is kept. */
export function showLabel(symbol: CodeSymbol): string {
	return clipAround(labelOf(symbol), Infinity, LABEL_WIDTH);
}

/** Such as `20-60 Parser > method parse`: what `--lines` takes, and what `--symbol` takes. */
export function describeSymbol(symbol: CodeSymbol): string {
	return `${symbol.start.line}-${symbol.end.line} ${showLabel(symbol)}`;
}

/** The lines of a symbol map, two levels deep. Where not all fit, code comes before data, and outer before inner. */
export function outline(symbols: CodeSymbol[]): string[] {
	const listed = symbols.filter((symbol) => symbol.kind !== "namespace" && depthOf(symbol) < 2);
	if (listed.length === 0) return [];
	const rank = (symbol: CodeSymbol) => depthOf(symbol) + (MINOR.has(symbol.kind) ? 2 : 0);
	const chosen = new Set(listed.toSorted((a, b) => rank(a) - rank(b)).slice(0, MAX_SYMBOLS));
	const title =
		chosen.size < listed.length
			? `[Symbols: ${chosen.size} of ${listed.length}. --symbol finds the others too.]`
			: "[Symbols]";
	return [title, ...listed.filter((symbol) => chosen.has(symbol)).map(describeSymbol)];
}
