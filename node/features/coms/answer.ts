// Has this session's model answer one message.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { Check, Errors } from "typebox/value";
import { inWords } from "../../transcript/messages.ts";
import type { Inbound } from "./queue.ts";
import { MOST_CHARACTERS, type Settlement } from "./wire.ts";

/** How often it is put again when the user's own words cut into its turn. */
const MOST_REPEATS = 2;

/** Runs a turn. Gives the model's last message before the user next spoke, which is none of the peer's business. */
async function turn(session: AgentSession, content: string): Promise<{ last?: AssistantMessage; aborted: boolean }> {
	const outcome: { last?: AssistantMessage; aborted: boolean } = { aborted: false };
	let isOurs = true;
	const stop = session.subscribe((event) => {
		if (event.type === "agent_settled") outcome.aborted ||= event.aborted;
		if (event.type === "agent_settled" || (event.type === "message_end" && event.message.role === "user"))
			isOurs = false;
		if (isOurs && event.type === "message_end" && event.message.role === "assistant") outcome.last = event.message;
	});
	await session
		.sendCustomMessage({ customType: "coms-message", content, display: true }, { triggerTurn: true })
		.finally(stop);
	return outcome;
}

/** The answer as JSON without its fence, or why it does not fit the schema. */
function conforming(text: string, schema: object): { json: string } | { problem: string } {
	const json = text.trim().replace(/^```\w*\s*([\s\S]*?)\s*```$/, "$1");
	try {
		const value = JSON.parse(json);
		if (Check(schema, value)) return { json };
		return {
			problem: Errors(schema, value)
				.map(({ instancePath, message }) => `${instancePath} ${message}`.trim())
				.join("; "),
		};
	} catch (error) {
		return { problem: String(error) };
	}
}

/** `recap` is the conversation so far, which the session may no longer have in its context. */
export async function answer(
	session: AgentSession,
	{ from, prompt, conversation_id, response_schema }: Inbound,
	recap: string,
): Promise<Settlement> {
	const form = response_schema
		? ` It must be only JSON that fits this schema:\n${JSON.stringify(response_schema)}`
		: "";
	const question = [
		`[from ${from.name} @ ${from.cwd}] ${prompt}`,
		recap && `Earlier in conversation ${conversation_id}:\n${recap}`,
		`(This is another agent, not the user. Your final text is sent to it as the answer.${form})`,
	]
		.filter(Boolean)
		.join("\n\n");
	const failed = (text: string): Settlement => ({ status: "failed", text });
	let [content, repeats, corrected] = [question, 0, false];
	for (;;) {
		const { last, aborted } = await turn(session, content);
		if (last?.stopReason === "error" && !aborted)
			return failed(`The peer's model failed: ${inWords(last.errorMessage ?? "")}`);
		const text =
			last?.stopReason === "stop"
				? last.content
						.flatMap((part) => (part.type === "text" ? part.text : []))
						.join("\n")
						.trim()
				: "";
		if (!text) {
			if (aborted) return failed("The peer's user aborted it.");
			if (repeats++ === MOST_REPEATS) return failed("The peer gave no answer.");
			content = question;
		} else if (text.length > MOST_CHARACTERS * 5) return failed("The peer's answer was too long to send.");
		else {
			const checked = response_schema ? conforming(text, response_schema) : { json: text };
			if ("json" in checked) return { status: "answered", text: checked.json };
			if (corrected) return failed(`The answer does not fit response_schema (${checked.problem}):\n${text}`);
			[content, corrected] = [
				`Your answer to ${from.name} does not fit the schema: ${checked.problem}. Give only the JSON.`,
				true,
			];
		}
	}
}
