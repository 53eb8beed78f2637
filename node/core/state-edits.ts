// Carries a change of data over to the text that it was read from.
import { isDeepStrictEqual } from "node:util";
import {
	applyEdits,
	createScanner,
	findNodeAtLocation,
	type JSONPath,
	modify,
	type Node,
	parse,
	parseTree,
	stripComments,
} from "jsonc-parser";
import { isObject, type JsonObject } from "./state.ts";

/** Sets, inserts or (with no value) removes what is at a path. */
interface Change {
	path: JSONPath;
	value?: unknown;
	insert?: boolean;
}

function arrayChanges(before: unknown[], after: unknown[], path: JSONPath): Change[] {
	let [old, fresh] = [before.length, after.length];
	while (old > 0 && fresh > 0 && isDeepStrictEqual(before[old - 1], after[fresh - 1]))
		[old, fresh] = [old - 1, fresh - 1];
	const paired = Math.min(old, fresh);
	return [
		...after.slice(0, paired).flatMap((value, index) => changes(before[index], value, [...path, index])),
		...before.slice(paired, old).map(() => ({ path: [...path, paired] })),
		...after.slice(paired, fresh).map((value, index) => ({ path: [...path, paired + index], value, insert: true })),
	];
}

function changes(before: unknown, after: unknown, path: JSONPath): Change[] {
	if (Array.isArray(before) && Array.isArray(after)) return arrayChanges(before, after, path);
	if (!isObject(before) || !isObject(after)) return before === after ? [] : [{ path, value: after }];
	const [old, fresh] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
	const keys = new Set([...old.keys(), ...fresh.keys()]);
	return [...keys].flatMap((key) => changes(old.get(key), fresh.get(key), [...path, key]));
}

function commaAfter(text: string, node: Node | undefined): number | undefined {
	if (!node) return undefined;
	const scanner = createScanner(text, true);
	scanner.setPosition(node.offset + node.length);
	scanner.scan();
	return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** The library's own removal takes the neighbours' comments along. */
function remove(text: string, path: JSONPath): string {
	const root = parseTree(text);
	const value = root && findNodeAtLocation(root, path);
	const node = value?.parent?.type === "property" ? value.parent : value;
	if (!node) return text;
	const [start, end] = [node.offset, node.offset + node.length];
	const comma = commaAfter(text, node) ?? commaAfter(text, node.parent?.children?.at(-2));
	// A space holds the comma's place, so that the offsets stay true.
	const rest = comma === undefined ? text : `${text.slice(0, comma)} ${text.slice(comma + 1)}`;
	const [head, tail] = [rest.slice(0, start), rest.slice(end)];
	const alone = /\n[ \t]*$/.test(head) && /^[ \t]*\r?\n/.test(tail);
	return alone ? head.replace(/[ \t]*$/, "") + tail.replace(/^[ \t]*\r?\n/, "") : head + tail;
}

/** `text`, which reads as `before`, changed to read as `after`. */
export function rewrite(text: string, before: JsonObject, after: JsonObject): string {
	const bom = text.startsWith("\uFEFF") ? "\uFEFF" : "";
	let body = text.slice(bom.length);
	const indent = /^[ \t]+(?=")/m.exec(body)?.[0] ?? "  ";
	const eol = body.includes("\r\n") ? "\r\n" : "\n";
	const afresh = `${JSON.stringify(after, null, indent)}\n`.replaceAll("\n", eol);
	// With no comment to keep, one pass does it, however much has changed.
	if (stripComments(body) === body) return bom + afresh;
	if (stripComments(body).trim() === "") return bom + body.trimEnd() + eol + afresh;
	const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length, eol };
	// A new key goes first. Last, it would come between a key and the comment on its line.
	const options = { formattingOptions, getInsertionIndex: () => 0 };
	for (const { path, value, insert } of changes(before, after, [])) {
		if (value === undefined) body = remove(body, path);
		else body = applyEdits(body, modify(body, path, value, { ...options, isArrayInsertion: insert }));
	}
	if (!isDeepStrictEqual(parse(body), after))
		throw new Error("The file gives one key twice. Remove one, then try again.");
	return bom + body;
}
