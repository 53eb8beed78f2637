// `ctx.ui.custom()`: an extension's pi-tui component, running in a floating Neovim terminal.
import { type ExtensionUIContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { setKeybindings, type Terminal, type TUI, TuiMainScreen } from "@earendil-works/pi-tui";
import type { Chat } from "../chat.ts";
import { currentTheme, loadKeybindings } from "../pi.ts";

type Factory<T> = Parameters<typeof custom<T>>[0];
type Options = Parameters<ExtensionUIContext["custom"]>[1];
declare const custom: ExtensionUIContext["custom"];

const nothing = (): void => {};
let lastId = 0;

/** A terminal whose output goes to `write`. Its owner sets its size, and calls `input` and `resized`. */
class VirtualTerminal implements Terminal {
	readonly kittyProtocolActive = false;
	columns = 80;
	rows = 24;
	input: (data: string) => void = nothing;
	resized = nothing;
	readonly write: (data: string) => void;

	constructor(write: (data: string) => void) {
		this.write = write;
	}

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
	const terminal = Object.assign(new VirtualTerminal(nothing), { columns: chat.display.width });
	return Object.assign(new TuiMainScreen(terminal), { requestRender });
}

/** Resolves with what the component passes to `done`, or with nothing if its window closes first, as in RPC mode. */
export async function showCustom<T>(chat: Chat, factory: Factory<T>, options: Options = {}): Promise<T> {
	const { editor } = chat;
	const id = ++lastId;
	const ended = AbortSignal.any([chat.stopper.signal, chat.extensionsEnd.signal]);
	const { promise: result, resolve: done, reject } = Promise.withResolvers<T>();
	const dismiss = () => done(undefined as T);
	const keybindings = await loadKeybindings(getAgentDir());
	setKeybindings(keybindings);
	await chat.shown.promise;
	const terminal = new VirtualTerminal((data) => editor.post("views.terminal.write", { id, data }));
	const tui = new TuiMainScreen(terminal);
	const guarded = (step: () => void) => Promise.resolve().then(step).catch(reject);
	const listeners = [
		editor.on("terminal.input", (event) => event.id === id && guarded(() => terminal.input(event.data))),
		editor.on("terminal.closed", (event) => event.id === id && dismiss()),
		editor.on("terminal.resize", ({ id: target, ...size }) => target === id && Object.assign(terminal, size).resized()),
	];
	ended.addEventListener("abort", dismiss);
	let component: Awaited<ReturnType<Factory<T>>> | undefined;
	try {
		if (ended.aborted) return undefined as T;
		Object.assign(terminal, await editor.change("views.terminal.open", { id }, { timeout: Infinity }));
		// A factory may itself wait for the user, who must still be able to leave.
		const made = Promise.resolve(factory(tui, currentTheme(), keybindings, done));
		component = await Promise.race([made, result.then(() => undefined)]);
		if (component && options.overlay) {
			const { overlayOptions = { width: Reflect.get(component, "width") } } = options;
			const handle = tui.showOverlay(
				component,
				typeof overlayOptions === "function" ? overlayOptions() : overlayOptions,
			);
			options.onHandle?.(handle);
		} else if (component) {
			tui.addChild(component);
			tui.setFocus(component);
		}
		tui.start();
		return await result;
	} finally {
		for (const stop of listeners) stop();
		ended.removeEventListener("abort", dismiss);
		tui.stop();
		editor.post("views.terminal.close", { id });
		component?.dispose?.();
	}
}
