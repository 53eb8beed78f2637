// Scheduled prompts. Until a job exists this costs one watched file.
import { existsSync, rmSync, type Stats, unwatchFile, watchFile } from "node:fs";
import type { ExtensionContext, ToolNamespace } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { textResult } from "../../core/tools.ts";
import type { Delegation } from "../delegation.ts";
import { completing, type Kit } from "../kit.ts";
import { placesOf } from "./places.ts";
import type { Scheduler } from "./scheduler.ts";

const CRON: ToolNamespace = { name: "cron", description: "cron_manage (scheduled tasks)" };
const WATCH_MS = 1000;
const USAGE =
	"Use /cron list, /cron list-all, /cron remove <id>, or /cron [--persist] followed by what to do and when.";

const parameters = Type.Object({
	action: Type.Enum(["add", "list", "remove"], { type: "string" }),
	task: Type.Optional(
		Type.String({
			description: "What a background agent is to do, with all it needs to know, or a /command for this session",
		}),
	),
	description: Type.Optional(Type.String()),
	persist: Type.Optional(Type.Boolean({ description: "Keep it in the project, across sessions" })),
	cron: Type.Optional(Type.String({ description: "Five fields in local time: weekdays at 09:00 are 0 9 * * 1-5" })),
	interval_seconds: Type.Optional(Type.Number({ minimum: 10 })),
	at_hour: Type.Optional(Type.Integer({ minimum: 0, maximum: 23, description: "Daily, in local time" })),
	at_minute: Type.Optional(Type.Integer({ minimum: 0, maximum: 59 })),
	id: Type.Optional(Type.String({ description: "The job to remove" })),
});
export type Input = Static<typeof parameters>;

export function cron(kit: Kit, delegation: Delegation): void {
	const { pi } = kit;
	let starting: Promise<Scheduler> | undefined;
	let stopWatching: (() => void) | undefined;
	const manage = () => import("./manage.ts");

	function scheduler(ctx: ExtensionContext): Promise<Scheduler> {
		starting ??= import("./scheduler.ts").then(({ Scheduler }) => new Scheduler(pi, ctx, delegation));
		return starting;
	}

	kit.tools.add({
		name: "cron_manage",
		label: "Cron",
		namespace: CRON,
		description:
			"Add, list or remove scheduled tasks. Give one of cron, interval_seconds or at_hour. Schedule only what the user asked for.",
		parameters,
		execute: async (_id, input, _signal, _onUpdate, ctx) =>
			textResult(await (await manage()).manage(pi, await scheduler(ctx), input, ctx)),
	});

	pi.registerCommand("cron", {
		description: "Schedule a task in your own words, or list or remove them",
		getArgumentCompletions: completing("list", "list-all", "remove", "--persist"),
		async handler(args, ctx) {
			if (/(^|\s)--(scope|project)\b/.test(args))
				return ctx.ui.notify("Use --persist to keep a job in the project.", "error");
			const request = args.replace(/(^|\s)--persist(?=\s|$)/, "").trim();
			const [verb = "", id, ...more] = request.toLowerCase().split(/\s+/);
			if (/^list(-all)?$/.test(verb) && !id)
				return (await manage()).showJobs(kit, ctx, await scheduler(ctx), verb === "list-all");
			const removes = ["remove", "rm", "delete"].includes(verb) && more.length === 0;
			if (!verb || (removes && !id)) return ctx.ui.notify(USAGE, "warning");
			if (removes && id) return ctx.ui.notify(await (await manage()).remove(await scheduler(ctx), id));
			kit.tools.activate(CRON);
			const persist = request !== args.trim();
			pi.sendUserMessage(`Schedule this with cron_manage, with persist set to ${persist}: ${request}`, {
				deliverAs: "followUp",
			});
		},
	});
	kit.board(async (ctx) => (await manage()).board(await scheduler(ctx)));
	kit.status(async (ctx) => (await manage()).summary(await scheduler(ctx)));

	pi.on("resources_discover", async (_event, ctx) => {
		if (stopWatching || !ctx.hasUI || kit.tools.yielded.has("cron_manage")) return;
		const { project, session } = placesOf(ctx);
		const check = async () => (await scheduler(ctx)).check();
		// It is also called once, with no times, for a file that is not there.
		const changed = (now: Stats, before: Stats) => now.mtimeMs !== before.mtimeMs && void check();
		watchFile(project.file, { interval: WATCH_MS, persistent: false }, changed);
		stopWatching = () => unwatchFile(project.file, changed);
		if (existsSync(project.file) || existsSync(session.file)) await check();
	});
	pi.on("session_shutdown", async ({ reason }, ctx) => {
		stopWatching?.();
		const { file, runsFile } = placesOf(ctx).session;
		(await starting)?.stop();
		if (reason !== "reload") for (const path of [file, runsFile]) rmSync(path, { force: true });
	});
}
