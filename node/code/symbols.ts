import type { SgNode } from "@ast-grep/napi";
import { KINDS, type Kind, named, RULES } from "./declarations.ts";
import { type Language, parse, type Tree } from "./parse.ts";

/** A one-based line and a zero-based column. */
export interface Position {
	line: number;
	column: number;
}

export interface CodeSymbol {
	kind: Kind;
	name: string;
	/** The names of what it belongs to, outermost first. */
	owners: string[];
	/** The declaration that it is written inside. */
	parent?: CodeSymbol;
	start: Position;
	/** Just past its last character. */
	end: Position;
}

/** Nodes that add a keyword, decorators or parameters to the declaration inside them. */
const WRAPPERS = new Set(["export_statement", "ambient_declaration", "decorated_definition", "template_declaration"]);
const WRAPPING = new Set<Language>(["javascript", "typescript", "tsx", "python", "cpp"]);
/** Nodes that belong to the declaration after them. */
const PREFIXES = new Set(["attribute_item", "decorator"]);
/** A function directly inside one of these is a method. */
const TYPES = new Set<Kind>(["class", "impl", "interface", "struct", "trait", "union"]);

const isBefore = (a: Position, b: Position) => a.line < b.line || (a.line === b.line && a.column < b.column);

/** A step to a parent or a sibling searches the tree from its root, so none is taken in vain. */
function extentOf(node: SgNode, language: Language): Pick<CodeSymbol, "start" | "end"> {
	let whole = node;
	for (
		let outer = WRAPPING.has(language) ? node.parent() : null;
		outer && WRAPPERS.has(String(outer.kind()));
		outer = outer.parent()
	)
		whole = outer;
	let first = whole;
	const mayHavePrefix = language === "rust" || (WRAPPING.has(language) && node.kind() === "method_definition");
	for (
		let prefix = mayHavePrefix ? whole.prev() : null;
		prefix && PREFIXES.has(String(prefix.kind()));
		prefix = prefix.prev()
	)
		first = prefix;
	const { start, end } = whole.range();
	const from = first === whole ? start : first.range().start;
	return {
		start: { line: from.line + 1, column: from.column },
		// A C macro takes its line ending with it.
		end: end.column === 0 ? { line: end.line, column: Infinity } : { line: end.line + 1, column: end.column },
	};
}

/** The declarations in a tree, in source order, each before those inside it. */
export function symbolsIn({ language, root }: Tree): CodeSymbol[] {
	const rules = RULES[language];
	const symbols: CodeSymbol[] = [];
	for (const node of root.findAll({ rule: { any: Object.keys(rules).map((kind) => ({ kind })) } })) {
		const rule = rules[node.kind()];
		const declared = typeof rule === "string" ? named(rule, node.field("name")) : rule?.(node);
		if (!declared?.name) continue;
		const extent = extentOf(declared.whole ?? node, language);
		let parent = symbols.at(-1);
		while (parent && !isBefore(extent.start, parent.end)) parent = parent.parent;
		symbols.push({
			kind: declared.kind === "function" && parent && TYPES.has(parent.kind) ? "method" : declared.kind,
			name: declared.name.replace(/\s+/g, " "),
			owners: [...(parent ? [...parent.owners, parent.name] : []), ...(declared.owners ?? [])],
			parent,
			...extent,
		});
	}
	return symbols;
}

/** The declarations in a file's text, or nothing if it cannot be parsed. */
export async function symbolsOf(path: string, text: string): Promise<CodeSymbol[] | undefined> {
	const tree = await parse(path, text);
	return tree && symbolsIn(tree);
}

/** Such as `Parser > method parse`. */
export function labelOf({ owners, kind, name }: CodeSymbol): string {
	return [...owners, `${kind} ${name}`].join(" > ");
}

/** The innermost declaration around a position. */
export function symbolAt(symbols: CodeSymbol[], position: Position): CodeSymbol | undefined {
	return symbols.findLast(({ start, end }) => !isBefore(position, start) && isBefore(position, end));
}

const KIND_WORD = new RegExp(`^(${KINDS.join("|")}) +`);
const namesIn = (path: string) => path.split(/[./:]/).filter(Boolean);

/** Reads a label, a bare name, `Owner.member`, `Owner/member` or `Owner::member`. */
export function parseQuery(query: string): { names: string[]; kind?: string } {
	const steps = query.split(/(?<!operator\W*)>/).map((step) => step.trim());
	return {
		names: steps.flatMap((step) => namesIn(step.replace(KIND_WORD, ""))),
		kind: KIND_WORD.exec(steps.at(-1) ?? "")?.[1],
	};
}

/** The symbols that a query means. A whole label means only those that have it. */
export function matchSymbols<S extends CodeSymbol>(symbols: S[], query: string): S[] {
	const labelled = symbols.filter((symbol) => labelOf(symbol) === query);
	if (labelled.length > 0) return labelled;
	const { names, kind } = parseQuery(query);
	const matches = symbols.filter((symbol) => {
		const tail = [...symbol.owners, symbol.name].flatMap(namesIn).slice(-names.length);
		return (!kind || kind === symbol.kind) && tail.join(" ") === names.join(" ");
	});
	// A type's name means the type, rather than its `impl` blocks or its constructors.
	const main = matches.filter(
		(symbol) =>
			symbol.kind !== "impl" && !(symbol.name === symbol.owners.at(-1) && /^(method|constructor)$/.test(symbol.kind)),
	);
	return main.length > 0 ? main : matches;
}
