// Mentions in a prompt. What they stand for is gathered when the user sends it, and joins the message only as that
// enters the conversation. So a prompt template, the queue and a prompt that is taken back hold the typed words alone.
import type { ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { attachmentStart } from "../../core/mentions.ts";
import { link } from "../../editor/link.ts";
import type { Kit } from "../kit.ts";
import type { Part } from "./gather.ts";

/** Is told of lines of a file that the model has been shown. */
type OnShown = (path: string, text: string, ctx: ExtensionContext) => Promise<void>;

interface Waiting {
	text: string;
	typed: string[];
	parts: Part[];
	shown: { path: string; text: string }[];
}

/** The prompt that a message was made from. A template, a skill or another extension may have changed its words. */
function originOf(message: string, waiting: Waiting[]): Waiting | undefined {
	const isTemplate = ({ text }: Waiting) => text.startsWith("/");
	return (
		waiting.findLast(({ text }) => text === message) ??
		waiting.find((prompt) => isTemplate(prompt) && prompt.typed.some((word) => message.includes(word))) ??
		waiting.findLast((prompt) => isTemplate(prompt) || message.includes(prompt.text))
	);
}

function refuse(text: string, reason: string, { hasUI, ui }: ExtensionContext): void {
	if (!hasUI) {
		console.error(reason);
		process.exitCode = 1;
		return;
	}
	ui.notify(`Not sent. ${reason}`, "error");
	// Later, since a handled prompt is about to be cleared.
	setTimeout(() => {
		const since = ui.getEditorText();
		ui.setEditorText(since.includes(text) ? since : [text, since].filter(Boolean).join("\n\n"));
	});
}

export function mentions(kit: Kit, onShown: OnShown): void {
	const { pi } = kit;
	let waiting: Waiting[] = [];

	async function prepare({ text, source }: InputEvent, ctx: ExtensionContext): Promise<Waiting> {
		const bare = { text, typed: [], parts: [], shown: [] };
		// What a schedule or another agent sends must not be able to ask for the user's buffers.
		if (source === "extension" || !/@|pi-clipboard-/.test(text)) return bare;
		const { parseMentions } = await import("./parse.ts");
		// A prompt that /fork or /tree has given back still holds its texts.
		const found = parseMentions(text).filter(
			({ typed, kind }) => kind === "image" || !text.includes(attachmentStart(typed)),
		);
		if (found.length === 0) return bare;
		const gatherer = new (await import("./gather.ts")).Gatherer(kit, ctx);
		const parts = await gatherer.gather(found);
		return { text, typed: found.map(({ typed }) => typed), parts, shown: gatherer.shown };
	}

	pi.on("input", async (input, ctx) => {
		try {
			// One with no mentions waits too, so that its message is never taken for another's.
			const prompt = await prepare(input, ctx);
			waiting.push(prompt);
			return { action: "continue" };
		} catch (error) {
			refuse(input.text, messageOf(error), ctx);
			return { action: "handled" };
		}
	});
	// The rest were taken back. The latest may be about to start the next turn.
	pi.on("agent_settled", (_event, ctx) => {
		if (!ctx.hasPendingMessages()) waiting = waiting.slice(-1);
	});

	pi.on("message_end", async ({ message }, ctx) => {
		if (message.role !== "user" || waiting.length === 0) return undefined;
		const content: Part[] =
			typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
		const origin = originOf(content.find((part) => part.type === "text")?.text ?? "", waiting);
		waiting = waiting.filter((other) => other !== origin);
		if (!origin?.parts.length) return undefined;
		// At worst, the model is asked to read a file again before it replaces unsaved lines.
		await Promise.allSettled(origin.shown.map(({ path, text }) => onShown(path, text, ctx)));
		return { message: { ...message, content: [...content, ...origin.parts] } };
	});

	if (!link.hosted) return;
	pi.registerCommand("paste-image", {
		description: "Mention the clipboard's image in the prompt",
		handler: async (_args, ctx) => (await import("./clipboard.ts")).pasteImage(ctx),
	});
}
