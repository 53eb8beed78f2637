import { clampThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import type { Editor } from "../../editor/editor.ts";
import type { Rewrite } from "../../editor/protocol/context.ts";
import { inWords } from "../../transcript/messages.ts";
import { merge } from "../../workspace/merge.ts";
import type { Kit } from "../kit.ts";
import { answerIn, INSTRUCTIONS, questionFor } from "./exchange.ts";

const PATIENT = { timeout: Number.POSITIVE_INFINITY };

async function askModel(pi: ExtensionAPI, ctx: ExtensionContext, content: string, signal: AbortSignal) {
	const { model, modelRegistry } = ctx;
	if (!model || !modelRegistry.hasConfiguredAuth(model)) throw new Error("No model is set up. Use /login.");
	// The user is watching the range, so a quick answer matters more than a long thought.
	const level = clampThinkingLevel(model, pi.getThinkingLevel() === "off" ? "off" : "low");
	const context = { systemPrompt: INSTRUCTIONS, messages: [{ role: "user" as const, content, timestamp: Date.now() }] };
	const options = { reasoning: level === "off" ? undefined : level, signal };
	const reply = await modelRegistry.streamSimple(model, context, options).result();
	signal.throwIfAborted();
	if (reply.stopReason === "error") throw new Error(inWords(reply.errorMessage ?? "The request failed."));
	pi.appendUsage({ kind: "nvim-edit", provider: model.provider, model: model.id, usage: reply.usage });
	if (reply.stopReason !== "stop") throw new Error("The model's reply was cut off. Try a smaller range.");
	return reply.content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** Puts the new text beside whatever the user has typed in the range meanwhile. Gives whether that was possible. */
async function place(editor: Editor, { id, text: original }: Rewrite, text: string): Promise<boolean> {
	for (;;) {
		const now = await editor.read("editor.rewrite.look", { id }, PATIENT);
		if (typeof now !== "string") throw new Error("The buffer was closed.");
		const merged = merge(`${original}\n`, `${now}\n`, `${text}\n`);
		const offer = merged.conflicts.length > 0;
		const result = { id, offer, text: offer ? text : merged.text.slice(0, -1) };
		if (await editor.change("editor.rewrite.finish", result, PATIENT)) return !offer;
	}
}

export async function run({ pi, editor: linked }: Kit, ctx: ExtensionContext, ended: AbortSignal): Promise<void> {
	const editor = linked();
	if (!editor) return ctx.ui.notify("This needs Neovim, and Pi is not linked to one.", "error");
	const aborted = new AbortController();
	const taking = editor.read("editor.rewrite.take", {}, PATIENT);
	// The abort can arrive in one packet with the range.
	const stopListening = editor.on("rewrite.abort", ({ id }) => {
		void taking.then((taken) => taken?.id === id && aborted.abort());
	});
	const signal = AbortSignal.any([aborted.signal, ended]);
	const rewrite = await taking;
	try {
		if (!rewrite) return ctx.ui.notify("No range is waiting. Use :[range]Pi edit {instruction}.", "info");
		const text = answerIn(await askModel(pi, ctx, questionFor(rewrite, ctx.cwd), signal), rewrite);
		if (text === rewrite.text) ctx.ui.notify("The model left the range as it was.", "info");
		else if (!(await place(editor, rewrite, text))) {
			ctx.ui.notify("You changed those lines meanwhile, so yours stay. Keep takes Pi's version.", "warning");
		}
	} catch (error) {
		if (!signal.aborted) ctx.ui.notify(`Nothing was rewritten: ${messageOf(error)}`, "error");
	} finally {
		stopListening();
		if (rewrite) editor.post("editor.rewrite.drop", { id: rewrite.id });
	}
}
