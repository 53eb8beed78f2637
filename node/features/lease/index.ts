// One writer for a session file, in all three places that Pi runs.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import {
	type ExtensionCommandContext,
	type ExtensionContext,
	type InputEvent,
	parseSessionEntries,
} from "@earendil-works/pi-coding-agent";
import { Lease } from "../../core/lease.ts";
import { findLive } from "../../core/live-session.ts";
import type { Kit } from "../kit.ts";
import { appendWhole } from "./appends.ts";
import { carryOver, Guard, keptOf } from "./guard.ts";
import { resent } from "./resent.ts";
import { describeKept, tellAtExit, tellNextSession, tellOfLastSession } from "./unsaved.ts";

export { withFirstSource } from "./resent.ts";

type Replaced = Parameters<NonNullable<NonNullable<Parameters<ExtensionCommandContext["fork"]>[1]>["withSession"]>>[0];

const COMMAND = "session-sync";
const FORK = "Continue in a fork of it";
const KEPT = "What you changed here is saved once you choose.";
const RELOAD = "Reload it, with what was added";

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

function textBetween(file: string, start: number, end: number): string {
	const [fd, bytes] = [openSync(file, "r"), Buffer.alloc(end - start)];
	try {
		return bytes.toString("utf8", 0, readSync(fd, bytes, { position: start }));
	} finally {
		closeSync(fd);
	}
}

export function lease({ pi }: Kit): void {
	let held: { file: string; lease: Lease; checked: number } | undefined;
	/** A prompt that waits for the user's choice, and whom to tell whether it went on its way. */
	let waiting: { input: InputEvent; report(sent: boolean): void } | undefined;
	let offer: NodeJS.Timeout | undefined;
	let unwrap: (() => void) | undefined;
	let guard: Guard | undefined;
	let isAsking = false;

	/** Why the session must not be written to now, and what the user can do about it. */
	function conflict(ctx: ExtensionContext): { reason: string; ways: string[] } | undefined {
		if (!held) return undefined;
		const holder = held.lease.take();
		if (holder) return { reason: `Another Pi (process ${holder}) has this session open.`, ways: [FORK] };
		const size = sizeOf(held.file);
		if (size <= held.checked) return undefined;
		const added = parseSessionEntries(textBetween(held.file, held.checked, size));
		if (added.some((entry) => entry.type !== "session" && !ctx.sessionManager.getEntry(entry.id))) {
			return { reason: "Another program has added to this session.", ways: [RELOAD, FORK] };
		}
		held.checked = size;
		return undefined;
	}

	/** Only a command may replace the session. */
	const resolve = () => pi.sendUserMessage(`/${COMMAND}`, { expandPromptTemplates: true });

	function offerSoon(): void {
		clearTimeout(offer);
		if (!isAsking) offer = setTimeout(resolve);
	}

	function guardOf(ctx: ExtensionContext): Guard {
		return new Guard(ctx, {
			isFree: () => !conflict(ctx),
			onRefused(entry, isKept) {
				// A turn cannot go on without its messages.
				if (!ctx.isIdle()) ctx.abort();
				if (isKept && ctx.hasUI) offerSoon();
				else if (entry.type !== "custom")
					ctx.ui.notify(`Not saved. ${conflict(ctx)?.reason} See /${COMMAND}.`, "warning");
			},
		});
	}

	pi.registerCommand(COMMAND, {
		description: "Reload or fork a session that another Pi is using",
		async handler(_args, ctx) {
			const prompt = waiting;
			waiting = undefined;
			const kept = keptOf(ctx);
			async function withSession(next: Replaced): Promise<void> {
				const live = findLive(next);
				if (live) await carryOver(kept.splice(0), live.session);
				if (!prompt) return;
				const content = [{ type: "text", text: prompt.input.text } as const, ...(prompt.input.images ?? [])];
				const id = next.sessionManager.getSessionId();
				resent.set(id, prompt.input.source);
				const turn = next.sendUserMessage(content, { expandPromptTemplates: true });
				prompt.report(true);
				await turn.finally(() => resent.delete(id));
			}
			try {
				isAsking = true;
				guard?.liftIfFree();
				const found = conflict(ctx);
				if (!found || !held) return ctx.ui.notify("No other Pi has touched this session.");
				const way = await ctx.ui.select(kept.length > 0 ? `${found.reason} ${KEPT}` : found.reason, found.ways);
				const leaf = ctx.sessionManager.getLeafId();
				if (way === RELOAD) await ctx.switchSession(held.file, { withSession });
				else if (way === FORK && leaf) await ctx.fork(leaf, { position: "at", withSession });
				else if (kept.length > 0) ctx.ui.notify(`Not saved yet: ${describeKept(kept)}. See /${COMMAND}.`, "warning");
			} finally {
				isAsking = false;
				prompt?.report(false);
			}
		},
	});

	pi.on("session_start", (event, ctx) => {
		const file = ctx.sessionManager.getSessionFile();
		// A reload does not read the file again, so all of it may hold news.
		held = file ? { file, lease: new Lease(file), checked: event.reason === "reload" ? 0 : sizeOf(file) } : undefined;
		unwrap = file ? appendWhole(ctx, file) : undefined;
		if (held?.lease.take()) guard = guardOf(ctx);
	});

	// Before the summary is paid for.
	pi.on("session_before_compact", (_event, ctx) => {
		const found = guard?.isUp ? conflict(ctx) : undefined;
		if (found) ctx.ui.notify(`${found.reason} See /${COMMAND}.`, "warning");
		return found && { cancel: true };
	});

	// Our command exists only from this event on.
	pi.on("resources_discover", (_event, ctx) => {
		tellOfLastSession(ctx);
		if (held?.lease.take() && ctx.hasUI) offerSoon();
	});

	pi.on("input", async (input, ctx) => {
		const found = input.streamingBehavior ? undefined : conflict(ctx);
		if (!found) return { action: "continue" };
		if (!ctx.hasUI) {
			console.error(`${found.reason} Use --fork to continue in a copy.`);
			process.exitCode = 1;
			return { action: "handled" };
		}
		const { ui } = ctx;
		const sent = await new Promise<boolean>((report) => {
			waiting = { input, report };
			resolve();
		});
		// Later, since a handled prompt is about to be cleared.
		if (!sent) setTimeout(() => ui.setEditorText(input.text));
		return { action: "handled" };
	});

	pi.on("session_shutdown", ({ reason, targetSessionFile }, ctx) => {
		clearTimeout(offer);
		const kept = keptOf(ctx);
		const isQuit = reason === "quit";
		// The way that the user has chosen takes what was kept with it.
		if (kept.length > 0 && (isQuit || !isAsking)) {
			guard?.liftIfFree();
			if (kept.length > 0 && isQuit) tellAtExit(kept);
			else if (kept.length > 0 && reason !== "reload") tellNextSession(kept.splice(0), targetSessionFile);
		}
		guard?.remove();
		unwrap?.();
		held?.lease.release();
	});
}
