// The names that a file uses: its imports, its calls, what it hands on, and the variables through which it calls.
import type { SgNode } from "@ast-grep/napi";
import { IMPORTS, type Import, required } from "./imports.ts";
import { callsInMacro, type Extent, type Mention, valuesIn } from "./mentions.ts";
import type { Language, Tree } from "./parse.ts";

/** Stands in a path for a receiver that is some other expression than a name. */
export const UNKNOWN = "?";

/** A variable, parameter or field. */
export interface Binding {
	name: string;
	/** The path of its type, or of the function that gave its value. */
	type?: string;
	line: number;
	/** The last line of its scope. A field has none. */
	until?: number;
}

export interface References {
	imports: Import[];
	calls: Mention[];
	/** Names that are handed on, which may be of functions. */
	values: Mention[];
	bindings: Binding[];
}

/** For each kind of call, the fields that make its callee. */
type CallKinds = Record<string, string[]>;

interface Grammar {
	calls: CallKinds;
	/** Reads a `name`, and perhaps a `type` or a `value`, from the start of a declaration. */
	binding: RegExp;
	parameters: string[];
	variables: string[];
	fields: string[];
}

const PATH = String.raw`[\w$]+(?:(?:\.|::)[\w$]+)*`;
const VALUE = String.raw`(?:=\s*(?:new |await |&)*(?<value>${PATH})\s*[({<])?`;
const NAME_COLON_TYPE = new RegExp(
	String.raw`^(?<words>(?:(?:local|let|mut|private|public|protected|readonly|static|pub)\s+)*)(?<self>self\.|this\.)?` +
		String.raw`(?<name>#?[\w$]+)(?![\w$.[])[?!]?\s*(?::\s*(?:&|'\w+ |mut |dyn |impl |")*(?<type>${PATH})[^=]*)?${VALUE}`,
);
const NAME_TYPE = new RegExp(String.raw`^(?<name>\w+)(?:, \w+)*\s*(?:\*?(?<type>${PATH})\s*)?:?${VALUE}`);
const TYPE_NAME = new RegExp(
	String.raw`^(?:(?:@\w+|final|const|struct|static|private|public|protected|internal|readonly|ref|out)\s+)*` +
		String.raw`(?:var|auto|(?<type>${PATH}))(?:<[^=;(]*>)?[\s*&?]+(?<name>\w+)\s*${VALUE}`,
);

const byFunction = { call_expression: ["function"] };
const javascript: Grammar = {
	calls: { ...byFunction, new_expression: ["constructor"] },
	binding: NAME_COLON_TYPE,
	parameters: ["formal_parameters"],
	variables: ["variable_declarator", "assignment_expression"],
	fields: [],
};
const typescript = { ...javascript, fields: ["public_field_definition", "property_signature"] };
const jsx = { ...javascript.calls, jsx_opening_element: ["name"], jsx_self_closing_element: ["name"] };
const c: Grammar = {
	calls: byFunction,
	binding: TYPE_NAME,
	parameters: ["parameter_list"],
	variables: ["declaration"],
	fields: ["field_declaration"],
};

const GRAMMARS: Record<Language, Grammar> = {
	javascript: { ...javascript, calls: jsx, fields: ["field_definition"] },
	typescript,
	tsx: { ...typescript, calls: jsx },
	c,
	cpp: { ...c, calls: { ...byFunction, new_expression: ["type"] } },
	go: { ...c, binding: NAME_TYPE, variables: ["short_var_declaration", "var_spec"] },
	rust: {
		...c,
		calls: { ...byFunction, macro_invocation: ["macro"] },
		binding: NAME_COLON_TYPE,
		parameters: ["parameters", "closure_parameters"],
		variables: ["let_declaration"],
	},
	java: {
		...c,
		calls: { method_invocation: ["object", "name"], object_creation_expression: ["type"] },
		parameters: ["formal_parameters"],
		variables: ["local_variable_declaration"],
	},
	csharp: {
		...c,
		calls: { invocation_expression: ["function"], object_creation_expression: ["type"] },
		variables: ["local_declaration_statement"],
		fields: ["field_declaration", "property_declaration"],
	},
	python: { ...javascript, calls: { call: ["function"] }, parameters: ["parameters"], variables: ["assignment"] },
	lua: {
		...javascript,
		calls: { function_call: ["name"] },
		parameters: ["parameters"],
		variables: ["variable_declaration"],
	},
	bash: { ...javascript, calls: { command: ["name"] }, parameters: [], variables: [] },
};

/** Only this much of a callee, and of the start of a declaration, is looked at. */
const MOST_READ = 300;
const SCOPE = /block$|^compound_statement|^(program|chunk|source_file|translation_unit|compilation_unit)$/;
const PYTHON_SCOPE = /^(function_definition|class_definition|module)$/;

/** A callee's text as a path. `require("m").f` starts with the module, under a name that `imports` gains. */
function pathOf(callee: string, line: number, imports: Import[]): string | undefined {
	if (/^[\w$.]+$/.test(callee)) return callee;
	const [, module, rest = ""] = /^require\s*\(?["'](.+?)["']\)?([.:][\w.:]+)$/.exec(callee) ?? [];
	if (module) imports.push({ local: `<${imports.length}>`, module, line });
	if (module) return imports.at(-1)?.local + rest.replaceAll(":", ".");
	const names = callee
		.replace(/(::)?<[^()]*>$/, "")
		// An object that is made on the spot has the members of its class.
		.replace(/^(?:new |await )?([\w$.]+)\([^()]*\)(?=\.)/, "$1")
		.split(/[?!]?\.|->|::?/)
		.map((name) => name.trim());
	const start = names.findLastIndex((name) => !/^#?[\p{L}\p{N}_$-]+$/u.test(name)) + 1;
	if (start === names.length) return undefined;
	return [...(start > 0 ? [UNKNOWN] : []), ...names.slice(start)].join(".");
}

/** A callee's text and last line. Of a long one only the last name is read, or a chain would be read once a link. */
function endOf(callee: SgNode): { text: string; line: number } {
	const { start, end } = callee.range();
	const isLong = end.index - start.index > MOST_READ;
	const last = isLong ? callee.namedChildren().at(-1) : undefined;
	const name = String(last?.kind()).endsWith("identifier") ? last?.text() : UNKNOWN;
	return { text: isLong ? `${UNKNOWN}.${name}` : callee.text(), line: end.line + 1 };
}

function scopeEnd(node: SgNode, language: Language): number {
	const isScope = language === "python" ? PYTHON_SCOPE : SCOPE;
	let scope = node.parent();
	while (scope && !isScope.test(String(scope.kind()))) scope = scope.parent();
	return scope ? scope.range().end.line + 1 : Number.MAX_SAFE_INTEGER;
}

/** C hangs parameters on a declarator, inside the definition that has the body. */
function functionEnd(parameters: SgNode): number {
	let owner = parameters.parent();
	while (String(owner?.kind()).endsWith("_declarator")) owner = owner?.parent() ?? null;
	return (owner ?? parameters).range().end.line + 1;
}

function bindingsIn(nodes: [SgNode, string][], language: Language, { calls, values, imports }: References): Binding[] {
	const grammar = GRAMMARS[language];
	const heads = new Set([...calls, ...values].map(([path]) => path.split(".", 1)[0]));
	const bindings: Binding[] = [];
	for (const [node, kind] of nodes) {
		const text = node.text();
		const taken = required(text);
		imports.push(...taken.map((found) => ({ ...found, line: node.range().start.line + 1 })));
		if (taken.length > 0) continue;
		const isList = grammar.parameters.includes(kind);
		for (const item of isList ? text.slice(1, -1).split(",") : [text]) {
			const { name, words, self, type, value } = grammar.binding.exec(item.slice(0, MOST_READ).trim())?.groups ?? {};
			if (!name || name === "self" || name === "cls" || (kind === "assignment_expression" && !self)) continue;
			const isField =
				Boolean(self) || grammar.fields.includes(kind) || (isList && /private|public|pro|read/.test(words ?? ""));
			const found = () => ({ name, type: (type ?? value)?.replaceAll("::", "."), line: node.range().start.line + 1 });
			if (isField && (type ?? value)) bindings.push(found());
			if (heads.has(name) && (isList || !isField))
				bindings.push({ ...found(), until: isList ? functionEnd(node) : scopeEnd(node, language) });
		}
	}
	return bindings;
}

export function referencesIn({ language, root }: Tree, text: string, declared: Extent[]): References {
	const { calls, parameters, variables, fields } = GRAMMARS[language];
	const binders = [...parameters, ...variables, ...fields];
	const kinds = new Set([...Object.keys(calls), ...Object.keys(IMPORTS[language]), ...binders]);
	const found: References = { imports: [], calls: [], values: [], bindings: [] };
	const declarations: [SgNode, string][] = [];
	const importLines = new Set<number>();
	for (const node of root.findAll({ rule: { any: [...kinds].map((kind) => ({ kind })) } })) {
		const kind = String(node.kind());
		if (binders.includes(kind)) declarations.push([node, kind]);
		const imports = IMPORTS[language][kind]?.(node.text(), node) ?? [];
		if (imports.length > 0) {
			const { start, end } = node.range();
			for (const taken of imports) found.imports.push({ ...taken, line: start.line + 1 });
			for (let line = start.line; line <= end.line; line++) importLines.add(line + 1);
		}
		if (kind === "macro_invocation")
			for (const call of callsInMacro(node.text(), node.range().start.line + 1, UNKNOWN)) found.calls.push(call);
		const parts = calls[kind]?.flatMap((field) => node.field(field) ?? []).map(endOf) ?? [];
		const line = parts.at(-1)?.line;
		if (!line) continue;
		const path = pathOf(parts.map(({ text }) => text).join("."), line, found.imports);
		if (path) found.calls.push([path, line]);
	}
	found.values = valuesIn(text, language, declared, importLines);
	return { ...found, bindings: bindingsIn(declarations, language, found) };
}
