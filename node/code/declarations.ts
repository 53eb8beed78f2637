// What counts as a declaration in each grammar.
import type { SgNode } from "@ast-grep/napi";
import type { Language } from "./parse.ts";

export const KINDS = [
	"class",
	"const",
	"constructor",
	"enum",
	"field",
	"function",
	"impl",
	"interface",
	"macro",
	"method",
	"module",
	"namespace",
	"property",
	"record",
	"struct",
	"trait",
	"type",
	"union",
	"variable",
] as const;
export type Kind = (typeof KINDS)[number];

export interface Declared {
	kind: Kind;
	name: string;
	/** Owners that the declaration names itself, as a Go method does its receiver. */
	owners?: string[];
	/** All of the declaration, where that is more than the node that was matched. */
	whole?: SgNode;
}

/** A kind stands for a node that declares what its `name` field says. */
type Rule = Kind | ((node: SgNode) => Declared | undefined);
export type Rules = Record<string, Rule>;

const kindOf = (node: SgNode | null | undefined) => String(node?.kind());
const isOneOf = (node: SgNode | null | undefined, ...kinds: string[]) => kinds.includes(kindOf(node));

export function named(kind: Kind, name: SgNode | null | undefined, whole?: SgNode): Declared | undefined {
	return name ? { kind, name: name.text(), whole } : undefined;
}

/** A name with its owners, such as `M.setup` or `List<T>::push`. */
function qualified(kind: Kind, path: string, whole?: SgNode): Declared {
	const [, before = "", operator] = /^(.*?)(\boperator\b.*)?$/s.exec(path) ?? [];
	const owners = before
		.replace(/<.*?>(?=::|$)/gs, "")
		.split(/\s*[.:]+\s*/)
		.filter(Boolean);
	// Behind a macro that the grammar took for the type, the name begins with the real type.
	const words = owners.map((owner) => owner.slice(owner.search(/\S*$/)));
	return { kind, name: operator ?? words.pop() ?? path, owners: words, whole };
}

/** The statement around `node`, unless that declares other things too. */
function statementOf(node: SgNode): SgNode {
	const followsKeyword = isOneOf(node.prev(), "const", "let", "var", "type");
	return (followsKeyword && !isOneOf(node.next(), ",") && node.parent()) || node;
}

/** The name of a type, without its pointer, path or arguments. */
const typeName = (type: SgNode | null | undefined) =>
	(type?.find({ rule: { kind: "type_identifier" } }) ?? type)?.text();

/** What a JavaScript name is called when it is given this value, if that is code. */
function kindOfValue(value: SgNode | null): Kind | undefined {
	if (isOneOf(value, "arrow_function", "function_expression", "generator_function")) return "function";
	return isOneOf(value, "class") ? "class" : undefined;
}

const classField = (field: string) => (node: SgNode) =>
	named(kindOfValue(node.field("value")) === "function" ? "method" : "field", node.field(field));

const javascript: Rules = {
	class_declaration: "class",
	function_declaration: "function",
	generator_function_declaration: "function",
	method_definition: "method",
	export_statement(node) {
		const kind = kindOfValue(node.field("value"));
		return kind && { kind, name: node.field("value")?.field("name")?.text() ?? "default" };
	},
	variable_declarator(node) {
		const name = node.field("name");
		if (!isOneOf(name, "identifier")) return undefined;
		const code = kindOfValue(node.field("value"));
		if (code) return named(code, name, statementOf(node));
		const statement = node.parent();
		if (!isOneOf(statement?.parent(), "program", "export_statement", "ambient_declaration")) return undefined;
		return named(isOneOf(statement?.child(0), "const") ? "const" : "variable", name, statementOf(node));
	},
	pair(node) {
		const name = kindOfValue(node.field("value")) && node.field("key")?.text();
		return name ? { kind: "method", name: name.replace(/^["']|["']$/g, "") } : undefined;
	},
	assignment_expression(node) {
		const kind = kindOfValue(node.field("right"));
		const path = kind && node.field("left")?.text();
		if (!kind || !path || !/^[\w$.]+$/.test(path)) return undefined;
		return qualified(path.includes(".prototype.") ? "method" : kind, path.replace(/^this\.|prototype\./, ""));
	},
};

const typescript: Rules = {
	...javascript,
	abstract_class_declaration: "class",
	abstract_method_signature: "method",
	enum_declaration: "enum",
	function_signature: "function",
	interface_declaration: "interface",
	internal_module: "namespace",
	method_signature: "method",
	module: "module",
	public_field_definition: classField("name"),
	type_alias_declaration: "type",
};

const python: Rules = {
	class_definition: "class",
	function_definition: "function",
	type_alias_statement: (node) => named("type", node.find({ rule: { kind: "identifier" } })),
	assignment(node) {
		const name = node.field("left");
		return isOneOf(name, "identifier") && isOneOf(node.parent()?.parent(), "module")
			? named("variable", name)
			: undefined;
	},
};

const goValue = (kind: Kind) => (node: SgNode) =>
	node.ancestors().some((outer) => isOneOf(outer, "block"))
		? undefined
		: named(kind, node.field("name"), statementOf(node));

function goType(node: SgNode): Declared | undefined {
	const type = kindOf(node.field("type"));
	const kind = type === "struct_type" ? "struct" : type === "interface_type" ? "interface" : "type";
	return named(kind, node.field("name"), statementOf(node));
}

const go: Rules = {
	const_spec: goValue("const"),
	function_declaration: "function",
	method_elem: "method",
	type_alias: goType,
	type_spec: goType,
	var_spec: goValue("variable"),
	method_declaration(node) {
		const [name, receiver] = [node.field("name")?.text(), typeName(node.field("receiver"))];
		return name && receiver ? { kind: "method", name, owners: [receiver] } : undefined;
	},
};

const rust: Rules = {
	const_item: "const",
	enum_item: "enum",
	function_item: "function",
	function_signature_item: "function",
	macro_definition: "macro",
	mod_item: "module",
	static_item: "variable",
	struct_item: "struct",
	trait_item: "trait",
	type_item: "type",
	union_item: "union",
	impl_item(node) {
		const name = typeName(node.field("type"));
		return name ? { kind: "impl", name } : undefined;
	},
};

const fieldOfClass = (node: SgNode) =>
	named("field", node.find({ rule: { kind: "variable_declarator" } })?.field("name"));

const javaAndCsharp: Rules = {
	class_declaration: "class",
	constructor_declaration: "constructor",
	enum_declaration: "enum",
	field_declaration: fieldOfClass,
	interface_declaration: "interface",
	method_declaration: "method",
	record_declaration: "record",
};

const java: Rules = {
	...javaAndCsharp,
	annotation_type_declaration: "interface",
	compact_constructor_declaration: "constructor",
	constant_declaration: fieldOfClass,
};

const csharp: Rules = {
	...javaAndCsharp,
	delegate_declaration: "type",
	destructor_declaration: (node) => ({ kind: "method", name: `~${node.field("name")?.text()}` }),
	event_declaration: "property",
	event_field_declaration: fieldOfClass,
	indexer_declaration: () => ({ kind: "property", name: "this[]" }),
	local_function_statement: "function",
	namespace_declaration: "namespace",
	operator_declaration: (node) => ({ kind: "method", name: `operator${node.field("operator")?.text()}` }),
	property_declaration: "property",
	struct_declaration: "struct",
};

/** C wraps a name in its pointers, arrays and parameters. Returns the name, and whether it is a function's. */
function unwrapDeclarator(node: SgNode): { name?: string; isFunction: boolean } {
	let inner = node.field("declarator");
	let isFunction = false;
	while (inner && kindOf(inner).endsWith("_declarator")) {
		if (!isOneOf(inner, "parenthesized_declarator", "attributed_declarator"))
			isFunction = isOneOf(inner, "function_declarator");
		inner = inner.field("declarator") ?? inner.namedChildren()[0] ?? null;
	}
	// A conversion, `operator bool() const`, has its parameters inside its name.
	return {
		name: inner?.text().replace(/(?<=\boperator [^(]+)\(.*/s, ""),
		isFunction: isFunction || isOneOf(inner, "operator_cast"),
	};
}

function cFunction(node: SgNode): Declared | undefined {
	const { name, isFunction } = unwrapDeclarator(node);
	if (!name || !(isFunction || name.includes("operator"))) return undefined;
	const declared = qualified("function", name);
	return declared.owners?.length ? { ...declared, kind: "method" } : declared;
}

/** A prototype, or a variable outside any function. */
function cDeclaration(node: SgNode): Declared | undefined {
	if (node.ancestors().some((outer) => isOneOf(outer, "compound_statement", "ERROR"))) return undefined;
	const { name, isFunction } = unwrapDeclarator(node);
	return isFunction ? cFunction(node) : name ? qualified("variable", name) : undefined;
}

/** `struct point` declares something only where it has a body. */
const withBody = (kind: Kind) => (node: SgNode) => {
	const name = node.field("body") && node.field("name")?.text();
	return name ? qualified(kind, name) : undefined;
};

const c: Rules = {
	declaration: cDeclaration,
	enum_specifier: withBody("enum"),
	function_definition: cFunction,
	preproc_def: (node) => (node.field("value") ? named("macro", node.field("name")) : undefined),
	preproc_function_def: "macro",
	struct_specifier: withBody("struct"),
	union_specifier: withBody("union"),
	type_definition(node) {
		const { name } = unwrapDeclarator(node);
		const type = node.field("type");
		// `typedef struct point { … } point` is one declaration.
		return name && !(type?.field("body") && type.field("name")?.text() === name) ? { kind: "type", name } : undefined;
	},
};

const cpp: Rules = {
	...c,
	alias_declaration: "type",
	class_specifier: withBody("class"),
	concept_definition: "type",
	field_declaration: cFunction,
	namespace_definition: "namespace",
};

const lua: Rules = {
	function_declaration(node) {
		const path = node.field("name")?.text();
		return path ? qualified(path.includes(":") ? "method" : "function", path) : undefined;
	},
	field: (node) =>
		isOneOf(node.field("value"), "function_definition") ? named("function", node.field("name")) : undefined,
	assignment_statement(node) {
		const [names, values] = node.namedChildren();
		const path = names?.child(0)?.text();
		const [, table, key] = /^([\w.]+)\[["'](.+)["']\]$/.exec(path ?? "") ?? [];
		const isFunction = isOneOf(values?.child(0), "function_definition");
		if (isFunction && table && key) return { kind: "function", name: key, owners: table.split(".") };
		if (!path || !/^[\w.]+$/.test(path)) return undefined;
		const parent = node.parent();
		const whole = parent && isOneOf(parent, "variable_declaration") ? parent : node;
		if (isFunction) return qualified("function", path, whole);
		return isOneOf(whole.parent(), "chunk") ? qualified("variable", path, whole) : undefined;
	},
};

export const RULES: Record<Language, Rules> = {
	bash: { function_definition: "function" },
	c,
	cpp,
	csharp,
	go,
	java,
	javascript: { ...javascript, field_definition: classField("property") },
	lua,
	python,
	rust,
	tsx: typescript,
	typescript,
};
