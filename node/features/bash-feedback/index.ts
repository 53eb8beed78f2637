// What Pi's own bash tool is told besides a command's output. Another extension's bash is left as it is.
import { isBashToolResult, isToolCallEventType } from "@earendil-works/pi-coding-agent";
import type { Kit } from "../kit.ts";

/** A timeout this long was most likely meant in milliseconds. */
const IMPLAUSIBLE_SECONDS = 1000;
const CAPPED_SECONDS = 300;

const GUIDELINES = [
	"Before ending, check the request's whole scope",
	"Finish feasible work, or name the blocker",
	`A bash timeout of ${IMPLAUSIBLE_SECONDS} s or more becomes ${CAPPED_SECONDS}; give a longer command none`,
];

export function bashFeedback({ pi, tools }: Kit): void {
	const isPis = () => pi.getAllTools().find(({ name }) => name === "bash")?.sourceInfo.source === "builtin";

	pi.on("before_agent_start", ({ systemPromptOptions }) => {
		if (pi.getActiveTools().includes("bash")) systemPromptOptions.promptGuidelines.push(...GUIDELINES);
	});
	tools.check("rules", (event) => {
		if (isToolCallEventType("bash", event) && (event.input.timeout ?? 0) >= IMPLAUSIBLE_SECONDS && isPis())
			event.input.timeout = CAPPED_SECONDS;
		return undefined;
	});
	pi.on("tool_result", async (event, ctx) => {
		if (isBashToolResult(event) && isPis()) return (await import("./annotate.ts")).annotate(event, ctx.cwd);
		return undefined;
	});
}
