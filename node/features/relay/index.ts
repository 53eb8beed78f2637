// Commands that `:Pi` runs with the chat closed, in whichever Pi was last used. Its twin is lua/pinion/editor/relay.lua.
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { findLive } from "../../core/live-session.ts";
import { link } from "../../editor/link.ts";
import type { Kit } from "../kit.ts";

type Handler = (args: string, ctx: ExtensionCommandContext) => Promise<void>;

/** How long a prompt that a command has sent may take to start. One that fails first says nothing of it. */
const START_MS = 5000;

function withNotify(ctx: ExtensionCommandContext, notify: ExtensionContext["ui"]["notify"]): ExtensionCommandContext {
	return Object.create(ctx, { ui: { value: { ...ctx.ui, notify } } });
}

/** Gives the function that makes a kit's commands reachable from `:Pi`. */
export function relay({ pi, editor }: Kit): (kit: Kit) => Kit {
	const { hosted } = link;
	/** The commands that Neovim has asked of this terminal, and that are about to start. */
	const asked: string[] = [];
	let starting: PromiseWithResolvers<void> | undefined;
	let latest: ExtensionContext | undefined;
	let stopListening: (() => void) | undefined;
	/** How many offered commands are running. */
	let taken = 0;

	const tell = (text: string, level = "info") => editor()?.post("editor.relay.notify", { text, level, hosted });

	function run({ name, args }: { name: string; args: string }): void {
		if (name === "abort") return void abort();
		if (pi.getCommands().some((command) => command.name === name)) {
			asked.push(name);
			pi.sendUserMessage(`/${name} ${args}`, { expandPromptTemplates: true });
			return;
		}
		tell(`The Pi in the terminal has no /${name}. Is its feature switched off?`, "error");
		editor()?.post("editor.relay.finished", {});
	}

	/** Runs a command that is not made for the relay. Its notices go to Neovim, where it was typed, until it ends. */
	async function take({ name, args }: { name: string; args: string }): Promise<void> {
		const session = latest && findLive(latest)?.session;
		if (!session || !pi.getCommands().some((command) => command.name === name))
			return editor()?.post("editor.relay.declined", { name });
		let hasEnded = false;
		taken++;
		try {
			const command = session.extensionRunner.getCommand(name);
			const ctx = session.extensionRunner.createCommandContext();
			const { ui } = ctx;
			const notify: typeof ui.notify = (text, level) => (hasEnded ? ui.notify(text, level) : tell(text, level));
			starting = undefined;
			if (command) await command.handler(args, withNotify(ctx, notify));
			else await session.prompt(`/${name} ${args}`.trimEnd(), { streamingBehavior: "followUp" });
			await idle(ctx).catch(() => {});
		} catch (error) {
			tell(messageOf(error), "error");
		}
		hasEnded = true;
		taken--;
		editor()?.post("editor.relay.finished", {});
	}

	async function abort(): Promise<void> {
		// As Esc does there, it puts waiting prompts back into the editor.
		latest?.abort();
		await (latest && findLive(latest))?.session.waitForIdle();
		if (stopListening) editor()?.post("editor.relay.finished", {});
	}

	function listen(): (() => void) | undefined {
		const neovim = editor();
		if (!neovim) return undefined;
		const stops = [neovim.on("relay.run", run), neovim.on("relay.offer", take)];
		return () => {
			for (const stop of stops) stop();
		};
	}

	function used(ctx: ExtensionContext): void {
		latest = ctx;
		if (!hosted) stopListening ??= listen();
		editor()?.post("editor.relay.used", { hosted });
	}

	async function idle(ctx: ExtensionCommandContext): Promise<void> {
		await nextTurn();
		await Promise.race([starting?.promise, delay(START_MS, undefined, { ref: false })]);
		await ctx.waitForIdle();
	}

	function relayed(name: string, handler: Handler): Handler {
		return async (args, ctx) => {
			const isAsked = asked.includes(name);
			if (!hosted && !isAsked) return handler(args, ctx);
			if (isAsked) asked.splice(asked.indexOf(name), 1);
			starting = undefined;
			const { ui } = ctx;
			const notify: typeof ui.notify = (text, level) => {
				if (hosted) ui.notify(text, level);
				tell(text, level);
			};
			editor()?.post("editor.relay.started", { name });
			await handler(args, withNotify(ctx, notify)).catch((error) => notify(messageOf(error), "error"));
			if (!isAsked) return;
			// A session that has been replaced meanwhile refuses to wait, and has told Neovim that it left.
			await idle(ctx).catch(() => {});
			if (stopListening) editor()?.post("editor.relay.finished", {});
		};
	}

	pi.on("session_start", (event, ctx) => {
		// The host starts sessions ahead of need, which is no sign of use.
		if (ctx.mode === "tui" && (!hosted || event.reason !== "startup")) used(ctx);
	});
	pi.on("input", ({ source, streamingBehavior }, ctx) => {
		if (!streamingBehavior) starting = Promise.withResolvers();
		if (ctx.mode === "tui" && source === "interactive") used(ctx);
		return { action: "continue" };
	});
	pi.on("agent_start", () => starting?.resolve());
	pi.on("session_shutdown", ({ reason }) => {
		if (!stopListening) return;
		stopListening();
		stopListening = undefined;
		// A command such as /repair replaces the session itself, and finishes afterwards.
		if (reason === "quit" || taken === 0) editor()?.post("editor.relay.leave", {});
	});

	return (kit) => ({
		...kit,
		pi: {
			...kit.pi,
			registerCommand: (name, command) =>
				kit.pi.registerCommand(name, { ...command, handler: relayed(name, command.handler) }),
		},
	});
}
