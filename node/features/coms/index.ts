// Agents that message each other. Nothing loads or listens until /coms start.

import { parseArgs } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { requireAtMost } from "../../core/limits.ts";
import { findLive, requireLive } from "../../core/live-session.ts";
import { projectRoot } from "../../core/settings.ts";
import { completing, type Kit } from "../kit.ts";
import type { PeerTasks } from "../peer-tasks.ts";
import type { Identity, Station } from "./station.ts";
import { addComsTools, COMS, listPeers } from "./tools.ts";

const KEY = "coms";
const MOST_CHARACTERS = 2000;
const USAGE =
	"Use /coms start [--cname name] [--purpose text] [--project name] [--explicit], or /coms stop, status or window.";
const INACTIVE = "📡 coms not active — no queue. Run /coms start first.";

const stationOf = (ctx: ExtensionContext) => findLive(ctx)?.find<Station>(KEY);

/** A value runs to the next flag, so a purpose needs no quotes. */
function flagsOf(typed: string) {
	const flags = typed.split(/(?:^|\s+)(?=--[a-z])/).filter(Boolean);
	const args = flags.map((flag) => flag.replace(/^(--\w+)[\s=]+(["']?)(.*)\2$/s, "$1=$3"));
	const word = { type: "string" } as const;
	try {
		return parseArgs({ args, options: { cname: word, purpose: word, project: word, explicit: { type: "boolean" } } })
			.values;
	} catch {
		throw new Error(`"${typed}" is not understood. ${USAGE}`);
	}
}

function identityOf(typed: string, ctx: ExtensionContext): Identity {
	const id = ctx.sessionManager.getSessionId();
	const {
		cname: name = `agent-${id.slice(-6)}`,
		purpose = "",
		project = projectRoot(ctx.cwd),
		explicit = false,
	} = flagsOf(typed);
	if (!/^[\p{L}\p{N}._-]{1,40}$/u.test(name))
		throw new Error("A name has up to 40 letters, digits, dots, dashes and underscores.");
	requireAtMost(MOST_CHARACTERS, "A purpose", purpose);
	requireAtMost(MOST_CHARACTERS, "A project's name", project);
	return { id, name, purpose, project, explicit, cwd: ctx.cwd };
}

export function coms(kit: Kit, tasks: PeerTasks): void {
	const { pi } = kit;
	addComsTools(kit, stationOf);

	async function start(flags: string, ctx: ExtensionContext): Promise<string> {
		const [live, identity] = [requireLive(ctx), identityOf(flags, ctx)];
		const { Station } = await import("./station.ts");
		if (stationOf(ctx)) return `Coms is already on, as ${stationOf(ctx)?.self.name}.`;
		try {
			await live.keep(KEY, () => new Station(live, identity, tasks)).start();
		} catch (error) {
			await live.drop(KEY);
			throw error;
		}
		kit.tools.activate(COMS);
		// A peer may be the first to prompt this session. If the rehearsal fails, that prompt only takes longer.
		import("../../core/warm-up.ts").then(({ warmUp }) => warmUp(live.session)).catch(() => {});
		return `📡 Online as ${identity.name}. Peers' messages will start turns here. /coms window shows who else is.`;
	}

	pi.registerCommand("coms", {
		description: "Message other agents: start, stop, status or window",
		getArgumentCompletions: completing("start", "stop", "status", "window"),
		async handler(args, ctx) {
			const [, verb = "", flags = ""] = /^\s*(\S*)\s*(.*?)\s*$/s.exec(args) ?? [];
			const station = stationOf(ctx);
			if (verb === "start") return ctx.ui.notify(await start(flags, ctx));
			if (!["stop", "status", "window"].includes(verb)) return ctx.ui.notify(USAGE, "error");
			if (!station) return ctx.ui.notify("📡 coms not active. Run /coms start first.");
			if (verb === "window") return (await import("./windows.ts")).showPeers(kit.views(ctx), station);
			if (verb === "status") return ctx.ui.notify(`📡 Online as ${station.self.name}.\n${await listPeers(station)}`);
			await station.live.drop(KEY);
			ctx.ui.notify("📡 Offline.");
		},
	});
	pi.registerCommand("coms-queue", {
		description: "Show or kill the peer messages that are under way",
		async handler(_args, ctx) {
			const station = stationOf(ctx);
			if (station) await (await import("./windows.ts")).showQueue(kit.views(ctx), station);
			else ctx.ui.notify(INACTIVE);
		},
	});
	kit.board(async (ctx) => {
		const peers = (await stationOf(ctx)?.peers("*", false)) ?? [];
		return {
			title: "Peers",
			rows: peers.map(({ id, name, presence }) => ({ id, text: name, state: presence?.state ?? "busy" })),
		};
	});
	kit.status((ctx) => {
		const station = stationOf(ctx);
		return station
			? [`Coms: ${station.self.name}, ${station.queue.all.length} to answer, ${station.outbox.pending.length} awaited`]
			: [];
	});

	pi.on("session_start", (_event, ctx) => {
		Object.assign(stationOf(ctx) ?? {}, { tasks });
	});
	pi.on("input", ({ source }, ctx) => {
		const station = stationOf(ctx);
		if (station && source !== "extension" && !station.queue.processing) station.hops = 0;
	});
}
