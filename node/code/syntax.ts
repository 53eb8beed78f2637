import type { SgNode } from "@ast-grep/napi";
import { parse } from "./parse.ts";

export interface SyntaxFault {
	/** One-based. */
	line: number;
	/** The start of the text that does not parse, or the token that is missing. */
	text: string;
}

function faultOf(node: SgNode): SyntaxFault {
	const text = node.is("ERROR") ? `near ${node.text().trim().split("\n")[0]}` : `missing ${node.kind()}`;
	return { line: node.range().start.line + 1, text };
}

/** The parser stands in for a missing token with an empty one. Only a few named nodes are never rightly empty. */
const isMissing = (node: SgNode) => !node.isNamed() || String(node.kind()).endsWith("identifier");

async function faultsOf(path: string, text: string): Promise<SyntaxFault[] | undefined> {
	const root = (await parse(path, text))?.root;
	if (!root) return undefined;
	const errors = root.findAll({ rule: { kind: "ERROR" } });
	const missing = root.findAll({ rule: { regex: "^$" } }).filter(isMissing);
	return [...errors, ...missing].map(faultOf).sort((a, b) => a.line - b.line);
}

/** What the parser rejects in `after` and did not in `before`. Faults are matched by their text, as lines move. */
export async function newSyntaxFaults(path: string, before: string, after: string): Promise<SyntaxFault[]> {
	const faults = (await faultsOf(path, after)) ?? [];
	if (faults.length === 0) return [];
	const old = Map.groupBy((await faultsOf(path, before)) ?? [], ({ text }) => text);
	return faults.filter(({ text }) => !old.get(text)?.pop());
}
