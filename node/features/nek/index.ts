// nek in a session: on the shell's PATH, in the system prompt, and served over a socket. Also generate_image.
import { type ExtensionContext, isToolCallEventType } from "@earendil-works/pi-coding-agent";
import type { Delegation } from "../delegation.ts";
import type { Kit } from "../kit.ts";
import type { Editing } from "./files.ts";
import { addImageTool } from "./image/tool.ts";
import type { NekSession } from "./session.ts";
import { hostedSwitch } from "./switches.ts";

const GUIDE =
	"In bash, `nek grep RE [PATH]` labels hits with their declaration; `nek read FILE [--symbol NAME|--lines A-B]` " +
	"also shows images; `nek patch` applies a diff from stdin, all or nothing. See `nek --help`.";
const HOSTED_GUIDES = {
	web: " `nek web QUESTION` searches the web.",
	image: " `nek image PROMPT --out FILE.png` makes an image in the background; do not poll.",
};

export function nek(kit: Kit, editing: Editing, delegation: Delegation): void {
	const { pi } = kit;
	/** The session's own context, where a tool call's may be a subagent's. */
	let context: ExtensionContext;
	let starting: Promise<NekSession> | undefined;

	/** Started by the first shell command, so that nothing delays the first request. */
	function session(): Promise<NekSession> {
		starting ??= import("./session.ts").then(({ NekSession }) => new NekSession(kit, editing, context));
		return starting;
	}

	addImageTool(kit);
	pi.on("session_start", (_event, own) => {
		context = own;
	});

	function guide(tools: string[], ctx: ExtensionContext): string | undefined {
		if (!tools.includes("bash")) return undefined;
		const hosted = (["web", "image"] as const).filter((name) => hostedSwitch(name, ctx).isOn);
		return GUIDE + hosted.map((name) => HOSTED_GUIDES[name]).join("");
	}
	pi.on("before_agent_start", (event, ctx) => {
		const text = guide(pi.getActiveTools(), ctx);
		if (text) event.systemPromptOptions.sections.nek = text;
	});

	// While nek is switched off, it has seen no session start.
	delegation.observe(async ({ tools }, ctx) => context && { prompt: guide(tools, ctx) });

	kit.tools.check("journal", async (event, ctx) => {
		if (!isToolCallEventType("bash", event)) return undefined;
		const started = await session();
		await started.prepareShell();
		started.calls.begin({ id: event.toolCallId, command: event.input.command, ctx });
		return undefined;
	});
	pi.on("tool_result", async (event) => (await starting)?.calls.finish(event));
	// A call that was blocked or aborted has no `tool_result`.
	pi.on("tool_execution_end", async ({ toolCallId }) => (await starting)?.calls.forget(toolCallId));

	pi.on("user_bash", async (event, ctx) => {
		const started = await session();
		await started.prepareShell();
		return started.answerUser(event, ctx);
	});

	pi.on("agent_settled", async () => (await starting)?.followUps.keepDropped());
	pi.on("session_shutdown", async () => (await starting)?.close());
}
