// What the prompt, its completion and the transcript all know of mentions.
import { fenced } from "./fences.ts";

export const MENTIONS = {
	buffer: "The file that you were last in",
	buffers: "Every listed buffer",
	selection: "Your last Visual selection there",
	diagnostics: "All diagnostics",
	quickfix: "The quickfix list",
	diff: "The uncommitted changes",
};
export type MentionName = keyof typeof MENTIONS;

export function isMentionName(word: string): word is MentionName {
	return Object.hasOwn(MENTIONS, word);
}

/** How the attachment for a mention starts. */
export function attachmentStart(mention: string): string {
	return `<attachment for=${JSON.stringify(mention)}`;
}

/** A part of the user's message that holds what a mention stands for. An image follows as a part of its own. */
export function attachment(mention: string, label: string, text?: string, language?: string): string {
	const tag = `${attachmentStart(mention)} is=${JSON.stringify(label)}`;
	return text === undefined ? `\n\n${tag} />` : `\n\n${tag}>\n${fenced(text, language)}\n</attachment>`;
}

/** The label of a part that is an attachment. */
export function labelOfAttachment(part: string): string | undefined {
	const [, label] = /^\n\n<attachment for="(?:[^"\\]|\\.)*" is="((?:[^"\\]|\\.)*)"/.exec(part) ?? [];
	return label?.replace(/\\(["\\])/g, "$1");
}
