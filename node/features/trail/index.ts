// The code map: its tools, /trail, the map-first gate, and what tells it that files have changed.
import { existsSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { childName } from "../../core/children.ts";
import { statePath } from "../../core/paths.ts";
import { completing, type Kit } from "../kit.ts";
import type { Gate } from "./gate.ts";
import type { TrailSession } from "./session.ts";
import { addTools, FIND_CODE } from "./tools.ts";

/** Long enough for even a process's first request to have left before the map competes with it. */
const WARM_UP_DELAY_MS = 250;
/** Past the start, and before a first prompt can have been typed. */
const OPEN_DELAY_MS = 500;
/** A process's first search takes several times as long as later ones, so this one comes before any prompt's. */
const REHEARSED_PROMPT = "where is the retryLoop";
const LEAST_PROMPT_CHARACTERS = 12;
const NAVIGATING = ["read", "grep", "find", "bash"];
const NOT_WRITING = ["read", "grep", "find", "ls", "tool_search"];

export function trail(kit: Kit): void {
	const { pi } = kit;
	let starting: Promise<TrailSession> | undefined;
	let started: TrailSession | undefined;
	let warmUp: NodeJS.Timeout | undefined;
	let isWarmUpDue = false;
	/** The prompt whose turn has not used the map yet, and its gate from the first time that it is needed. */
	let gated: { prompt: string; gate?: Promise<Gate> } | undefined;

	function session(ctx: ExtensionContext): Promise<TrailSession> {
		starting ??= import("./session.ts").then(({ TrailSession }) => (started = new TrailSession(kit, ctx)));
		return starting;
	}

	function gateOf(turn: NonNullable<typeof gated>, ctx: ExtensionContext): Promise<Gate> {
		turn.gate ??= Promise.all([import("./gate.ts"), session(ctx)]).then(
			async ([{ Gate }, trail]) => new Gate(await trail.map(ctx.cwd), turn.prompt),
		);
		return turn.gate;
	}

	const hasFindCode = () => kit.tools.ours.has(FIND_CODE) && pi.getActiveTools().includes(FIND_CODE);

	/** Lets the first prompt have pointers from the map that an earlier session left. It builds nothing. */
	async function openStoredMap(ctx: ExtensionContext): Promise<void> {
		if (!hasFindCode() || !existsSync(statePath("trail"))) return;
		const gate = await gateOf({ prompt: REHEARSED_PROMPT }, ctx);
		if (gate.isQuick) gate.search();
	}

	/** While the model thinks: brings the map up to date, and finds the pointers that the prompt did not wait for. */
	async function catchUp(ctx: ExtensionContext): Promise<void> {
		await (await session(ctx)).warmUp(ctx.cwd);
		if (gated) (await gateOf(gated, ctx)).search();
	}

	// A subagent's context would not outlive it.
	let own: ExtensionContext | undefined;
	pi.on("session_start", (_event, ctx) => {
		own = ctx;
		if (!ctx.isProjectTrusted()) return;
		warmUp = setTimeout(() => openStoredMap(ctx).catch(ignore), OPEN_DELAY_MS).unref();
		pi.registerCommand("trail", {
			description: "Find code by a question, or with `blast` what the diff affects",
			getArgumentCompletions: completing("blast"),
			async handler(args, ctx) {
				const { runCommand } = await import("./command.ts");
				await runCommand(kit, await session(ctx), args.trim(), ctx);
			},
		});
	});
	addTools(kit, (ctx) => session(own ?? ctx));
	kit.status(() => (started ? [`Code map: ${started.status()}`] : []));

	pi.on("before_agent_start", async (event, ctx) => {
		started?.touch();
		isWarmUpDue = hasFindCode();
		const prompt = event.messageType === "user" ? event.prompt.trim() : "";
		gated = isWarmUpDue && prompt.length >= LEAST_PROMPT_CHARACTERS && !/^[/!]/.test(prompt) ? { prompt } : undefined;
		// A prompt waits for nothing to load, and for no long search.
		const gate = gated && started?.own && (await gateOf(gated, ctx));
		const message = gate?.isQuick && gate.message(ctx.cwd);
		return message ? { message } : undefined;
	});
	// Pointers that were not ready for the prompt join a later request, but cause none.
	pi.on("turn_end", async ({ toolResults, entries }, ctx) => {
		if (!gated || !started?.own || toolResults.length === 0 || childName(ctx)) return undefined;
		const message = (await gateOf(gated, ctx)).message(ctx.cwd);
		return message && { entries: [...entries, { type: "custom_message", ...message }] };
	});
	pi.on("before_provider_request", (_event, ctx) => {
		if (!isWarmUpDue) return;
		isWarmUpDue = false;
		clearTimeout(warmUp);
		// A failure is reported by the first tool call that meets it, and by /status.
		warmUp = setTimeout(() => catchUp(ctx).catch(ignore), WARM_UP_DELAY_MS);
	});

	// A subagent is not gated: its task comes from a model, and its calls say nothing of what its parent knows.
	kit.tools.check("gates", async (event, ctx) => {
		if (childName(ctx)) return undefined;
		if (event.toolName.startsWith("trail_")) gated = undefined;
		if (!gated || !NAVIGATING.includes(event.toolName) || !hasFindCode()) return undefined;
		const reason = await gateOf(gated, ctx)
			.then((gate) => gate.refusal(event, ctx))
			.catch(ignore);
		return reason ? { block: true, reason } : undefined;
	});

	pi.on("tool_result", ({ toolName, input, isError }, ctx) => {
		if (!started || NOT_WRITING.includes(toolName)) return;
		if ((toolName === "edit" || toolName === "write") && !isError && typeof input.path === "string")
			started.toolWrote(ctx.cwd, input.path);
		else if (!pi.getAllTools().find(({ name }) => name === toolName)?.annotations?.readOnlyHint)
			started.toolWrote(ctx.cwd);
	});
	pi.on("agent_settled", () => {
		gated = undefined;
	});
	pi.on("session_shutdown", async () => {
		clearTimeout(warmUp);
		await (await starting)?.close();
	});
}

function ignore(): undefined {}
