import { streamSimple } from "@earendil-works/pi-ai/compat";
import type { AgentSession } from "@earendil-works/pi-coding-agent";

/** The APIs that talk to nothing but a model's base URL. Others may look for cloud credentials first. */
const SELF_CONTAINED = [
	"anthropic-messages",
	"google-generative-ai",
	"openai-codex-responses",
	"openai-completions",
	"openai-responses",
];

/**
 * Loads and compiles the code that the first request will need, while the user still types. The request goes to a
 * `data:` URL with no credentials and no text of the user's, so nothing leaves the process.
 */
export async function warmUp({ model }: AgentSession): Promise<void> {
	if (!model || !SELF_CONTAINED.includes(model.api)) return;
	const nowhere = { ...model, provider: "none", baseUrl: "data:text/event-stream,", headers: undefined };
	const context = { messages: [{ role: "user" as const, content: "-", timestamp: 0 }] };
	await streamSimple(nowhere, context, { apiKey: "none", maxRetries: 0 }).result();
}
