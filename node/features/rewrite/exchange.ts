// What the model is asked for a range, and what its reply means for it.

import { fenced, findFences } from "../../core/fences.ts";
import { requireAtMost } from "../../core/limits.ts";
import { displayPath } from "../../core/paths.ts";
import type { Rewrite } from "../../editor/protocol/context.ts";

export const INSTRUCTIONS = `You rewrite one selection in the user's editor, as their instruction says.
Reply with one fenced code block that holds the whole new text of the selection, and nothing else.
It replaces exactly the selection, which may start or end inside a line, so repeat none of the text around it.
Keep the indentation and style, and whatever the instruction does not concern. An empty block deletes the selection.
If the text holds fences, make yours longer.`;

/** Far more than a model writes in one reply. */
const MOST_CHARACTERS = 200_000;
const CONTEXT_CHARACTERS = 12_000;

function selectionOf({ text, block }: Rewrite): string {
	return block ? block.map(([, inside]) => inside).join("\n") : text;
}

export function questionFor(rewrite: Rewrite, cwd: string): string {
	const { instruction, path, filetype, before, text, after, block } = rewrite;
	if (text.length > MOST_CHARACTERS) throw new Error("The range is over the limit of 200,000 characters.");
	requireAtMost(MOST_CHARACTERS, "An instruction", instruction);
	const part = (title: string, body: string) => `${title}:\n${fenced(body.toWellFormed(), filetype)}`;
	const parts = [
		`File: ${path ? displayPath(path, cwd) : "an unnamed buffer"}`,
		before && part("Before the selection", before.slice(-CONTEXT_CHARACTERS)),
		block && part("The selection is a block of columns, and must keep its number of lines. It is cut from", text),
		part("The selection", selectionOf(rewrite)),
		after && part("After the selection", after.slice(0, CONTEXT_CHARACTERS)),
		`Instruction: ${instruction}`,
	];
	return parts.filter(Boolean).join("\n\n");
}

/** The text in a reply's fence. A reply without one is the text itself. */
function unwrap(reply: string, selection: string): string {
	if (!reply.trim()) throw new Error("The model's reply was empty.");
	const lines = reply.replaceAll("\r\n", "\n").replace(/\n+$/, "").split("\n");
	const [first, ...others] = findFences(lines);
	if (!first) return lines.join("\n");
	const own = selection.split("\n");
	if (findFences(own).length === 0) {
		// The new text may bring fences of the same length, so the outermost lines count.
		const close = others.length > 0 && first.open === 0 ? lines.length - 1 : first.close;
		return lines.slice(first.open + 1, close).join("\n");
	}
	const isWrapped = first.open === 0 && lines[0] !== own[0] && /^(`{3,}|~{3,})$/.test(lines.at(-1) ?? "");
	return (isWrapped ? lines.slice(1, -1) : lines).join("\n");
}

/** The range's new text. */
export function answerIn(reply: string, rewrite: Rewrite): string {
	const { block } = rewrite;
	const text = unwrap(reply, selectionOf(rewrite));
	if (!block) return text;
	const lines = text.split("\n");
	if (text !== "" && lines.length !== block.length) {
		throw new Error(`The block has ${block.length} lines, but the model's reply has ${lines.length}.`);
	}
	return block.map(([left, , right], index) => left + (lines[index] ?? "") + right).join("\n");
}
