import { type Static, Type } from "typebox";
import { CATEGORIES } from "./topics.ts";

const category = Type.Enum(CATEGORIES, { type: "string" });
const maybe = (description?: string) => Type.Optional(Type.String({ description }));
const text = Type.String({ description: "The entry's text, without its category" });
const provenance = { sourceSession: maybe(), derivedFrom: maybe(), informs: Type.Optional(Type.Array(Type.String())) };

export const TOOLS = {
	add: {
		description:
			"Remember a correction, preference or decision for later sessions, as one specific line. Set pinned, or a rule, only when asked to.",
		parameters: Type.Object({
			text: Type.String(),
			category,
			pinned: Type.Optional(Type.Boolean()),
			trigger: maybe("bash_contains|bash_regex|tool_name|file_modified <what>"),
			action: maybe("block|warn|run_after <command>"),
			verifier: maybe("tool_called <tool> before <text>"),
			...provenance,
		}),
	},
	search: {
		description: "Search project memories, with their scores and categories.",
		parameters: Type.Object({ query: Type.String(), category: Type.Optional(category) }),
	},
	reflect: {
		description: "Answer a question from project memory, citing its entries.",
		parameters: Type.Object({ query: Type.String() }),
	},
	topics: {
		description: "List the memory's topic files with their entries, hotness and tokens, and every enforced rule.",
		parameters: Type.Object({}),
	},
	edit: {
		description: "Reword or annotate a memory (update), keeping its history, or retire it as superseded (invalidate).",
		parameters: Type.Object({
			op: Type.Enum(["update", "invalidate"], { type: "string" }),
			text,
			category: Type.Optional(category),
			newText: maybe(),
			supersededBy: maybe(),
			...provenance,
		}),
	},
	remove: {
		description: "Delete a memory that is wrong, with its rule.",
		parameters: Type.Object({ text, category: Type.Optional(category) }),
	},
	reinforce: {
		description: "Note that a memory has proved true again.",
		parameters: Type.Object({ entryText: text, category: Type.Optional(category) }),
	},
	consolidate: {
		description:
			"Report the memory's patterns, contradictions, merge candidates and possible skills. It changes nothing.",
		parameters: Type.Object({}),
	},
};

export type Verb = keyof typeof TOOLS;
export type Input<V extends Verb> = Static<(typeof TOOLS)[V]["parameters"]>;
