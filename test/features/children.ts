import { call, textOf } from "../support/model.ts";

/** The reply with which a model loads the subagent tools. */
export const load = call("tool_search", { query: "subagent list_models" });

/**
 * Answers children with `reply(task, step, request)`, since they ask in no fixed order, and leaves the script to the
 * parent. Their requests go to `model.children`.
 */
export function routeChildren(model, reply) {
	model.children = [];
	model.intercept = (request) => {
		const at = request.messages.findLastIndex(
			(message) => message.role === "user" && textOf(message).startsWith("Task: "),
		);
		if (at < 0) return undefined;
		model.children.push(request);
		const step = request.messages.slice(at).filter(({ role }) => role === "assistant").length;
		return () => reply(textOf(request.messages[at]).slice("Task: ".length), step, request);
	};
}
