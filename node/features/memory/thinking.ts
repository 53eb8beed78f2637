import type { Usage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { inWords } from "../../transcript/messages.ts";

/** One request to the session's model, with no tools. Throws unless it ends in a whole answer. */
export async function think(
	ctx: ExtensionContext,
	systemPrompt: string,
	content: string,
	signal?: AbortSignal,
): Promise<{ text: string; usage: Usage }> {
	if (!ctx.model) throw new Error("No model is chosen.");
	const messages = [{ role: "user" as const, content, timestamp: Date.now() }];
	const reply = await ctx.modelRegistry.streamSimple(ctx.model, { systemPrompt, messages }, { signal }).result();
	if (reply.stopReason !== "stop") throw new Error(inWords(reply.errorMessage ?? "The model's answer was cut short."));
	return {
		text: reply.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"),
		usage: reply.usage,
	};
}
