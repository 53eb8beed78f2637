// `ctx.ui.custom()`: an extension's pi-tui component, running in a floating Neovim terminal.

import { once } from "node:events";
import { type ExtensionUIContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { setKeybindings, type Terminal, type TUI, TuiMainScreen } from "@earendil-works/pi-tui";
import type { Editor } from "../../editor/editor.ts";
import type { Chat } from "../chat.ts";
import { whenThere } from "../chat-views.ts";
import { currentTheme, loadKeybindings } from "../pi.ts";

type Factory<T> = Parameters<typeof custom<T>>[0];
type Options = Parameters<ExtensionUIContext["custom"]>[1];
declare const custom: ExtensionUIContext["custom"];

const nothing = (): void => {};
let lastId = 0;

/** A terminal with no device. Its owner sets its size and `write`, and calls `input` and `resized`. */
class VirtualTerminal implements Terminal {
	readonly kittyProtocolActive = false;
	columns = 80;
	rows = 24;
	input: (data: string) => void = nothing;
	resized = nothing;
	write: (data: string) => void = nothing;

	start(onInput: (data: string) => void, onResize: () => void): void {
		this.input = onInput;
		this.resized = onResize;
	}

	stop = () => this.start(nothing, nothing);
	drainInput = async () => {};
	moveBy = (lines: number) => this.write(lines === 0 ? "" : `\x1b[${Math.abs(lines)}${lines > 0 ? "B" : "A"}`);
	hideCursor = () => this.write("\x1b[?25l");
	showCursor = () => this.write("\x1b[?25h");
	clearLine = () => this.write("\x1b[K");
	clearFromCursor = () => this.write("\x1b[J");
	clearScreen = () => this.write("\x1b[2J\x1b[H");
	setTitle = nothing;
	setProgress = nothing;
	setProgramStatus = nothing;
}

/** A TUI for a component that we draw ourselves, as text. */
export function offscreenTui(chat: Chat, requestRender: () => void): TUI {
	const terminal = Object.assign(new VirtualTerminal(), { columns: chat.display.width });
	return Object.assign(new TuiMainScreen(terminal), { requestRender });
}

/** Lets `terminal` run in a float of this Neovim until `ended` settles or that Neovim goes. `start` is called once it shows. */
async function runIn(
	editor: Editor,
	terminal: VirtualTerminal,
	start: () => void,
	ended: Promise<unknown>,
): Promise<void> {
	const id = ++lastId;
	const closed = Promise.withResolvers<void>();
	const listeners = [
		editor.on("terminal.input", (event) => event.id === id && terminal.input(event.data)),
		editor.on("terminal.closed", (event) => event.id === id && closed.resolve()),
		editor.on("terminal.resize", ({ id: target, ...size }) => target === id && Object.assign(terminal, size).resized()),
	];
	const opening = editor.change("views.terminal.open", { id }, { timeout: Infinity }).then((size) => {
		Object.assign(terminal, size, { write: (data: string) => editor.post("views.terminal.write", { id, data }) });
		start();
		return closed.promise;
	});
	try {
		await Promise.race([editor.closed, opening, ended]);
	} finally {
		for (const stop of listeners) stop();
		editor.post("views.terminal.close", { id });
	}
}

/** Resolves with what the component passes to `done`, or with nothing if its window closes first, as in RPC mode. */
export async function showCustom<T>(chat: Chat, factory: Factory<T>, options: Options = {}): Promise<T> {
	const signal = AbortSignal.any([chat.stopper.signal, chat.extensionsEnd.signal]);
	const { promise: result, resolve: done, reject } = Promise.withResolvers<T>();
	const keybindings = loadKeybindings(getAgentDir());
	setKeybindings(keybindings);
	const terminal = new VirtualTerminal();
	const tui = new TuiMainScreen(terminal);
	let component: Awaited<ReturnType<Factory<T>>> | undefined;
	let started = false;

	async function start(): Promise<void> {
		if (started) return tui.requestRender(true);
		started = true;
		// A factory may itself wait for the user, who must still be able to leave.
		const made = Promise.resolve(factory(tui, currentTheme(), keybindings, done));
		component = await Promise.race([result.then(() => undefined), made]);
		if (!component) return;
		if (options.overlay) {
			const { overlayOptions = { width: Reflect.get(component, "width") } } = options;
			const handle = tui.showOverlay(
				component,
				typeof overlayOptions === "function" ? overlayOptions() : overlayOptions,
			);
			options.onHandle?.(handle);
		} else {
			tui.addChild(component);
			tui.setFocus(component);
		}
		tui.start();
	}

	try {
		await whenThere(chat, { signal, question: true }, async (editor, until) => {
			const ended = Promise.race([result, once(until.signal, "abort")]);
			await runIn(editor, terminal, () => start().catch(reject), ended);
		});
		done(undefined as T);
		return await result;
	} finally {
		tui.stop();
		component?.dispose?.();
	}
}
