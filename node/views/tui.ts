// Draws views with pi-tui, for a Pi that has no editor.
import {
	type ExtensionUIContext,
	getSelectListTheme,
	type KeybindingsManager,
	type Theme,
} from "@earendil-works/pi-coding-agent";
import {
	type Component,
	decodePrintableKey,
	Editor,
	Input,
	type Keybinding,
	type KeyId,
	matchesKey,
	type TUI,
	truncateToWidth,
	visibleWidth,
} from "@earendil-works/pi-tui";
import type { Frame, Input as InputFrame, Line } from "./frame.ts";
import { blank } from "./lines.ts";
import { Stage, type Surface } from "./stage.ts";
import type { ListView, Panel, Style, Views } from "./types.ts";

const OVERLAY = { width: 104, height: 36 };
const LEAST_WIDTH = 14;
const PANEL = { width: 72, height: 12 };
const KEY_NAMES: Record<string, string> = {
	CR: "enter",
	Esc: "escape",
	Del: "delete",
	C: "ctrl",
	S: "shift",
	M: "alt",
};
/** Pi's own bindings for actions that it has too. */
const PI_BINDINGS: Record<string, Keybinding> = {
	enable_all: "app.models.enableAll",
	disable_all: "app.models.clearAll",
	save: "app.models.save",
};

/** Whether terminal input is a key in Vim's notation. */
function isKey(data: string, key: string): boolean {
	if (!key.startsWith("<")) return (decodePrintableKey(data) ?? data) === key;
	const parts = key.slice(1, -1).split("-");
	return matchesKey(data, parts.map((part) => KEY_NAMES[part] ?? part.toLowerCase()).join("+") as KeyId);
}

function paint(line: Line, theme: Theme): string {
	const tint = (text: string, style: Style) => (style === "heading" ? theme.bold(text) : theme.fg(style, text));
	return typeof line === "string" ? line : line.map(({ text, style }) => (style ? tint(text, style) : text)).join("");
}

function boxed(title: string, lines: string[], width: number, theme: Theme): string[] {
	const edge = (text: string) => theme.fg("border", text);
	const rule = "─".repeat(Math.max(0, width - 4 - visibleWidth(title)));
	return [
		truncateToWidth(`${edge("╭")} ${theme.bold(title)} ${edge(`${rule}╮`)}`, width, ""),
		...lines.map((line) => `${edge("│")} ${truncateToWidth(line, width - 4, "…", true)} ${edge("│")}`),
		edge(`╰${"─".repeat(width - 2)}╯`),
	];
}

/** A frame's text field. */
class Field {
	readonly key: string;
	readonly #secret: boolean;
	readonly #box: Input | Editor;

	constructor(key: string, { kind, value, placeholder }: InputFrame, tui: TUI, theme: Theme) {
		this.key = key;
		this.#secret = kind === "secret";
		const muted = (text: string) => theme.fg("muted", text);
		if (kind === "lines") {
			this.#box = new Editor(tui, { borderColor: muted, selectList: getSelectListTheme() });
			this.#box.setText(value);
		} else {
			this.#box = new Input({ prompt: "› ", placeholder, placeholderStyle: muted });
			// As a paste, which leaves the cursor at the end.
			this.#box.handleInput(`\x1b[200~${value}\x1b[201~`);
		}
		this.#box.focused = true;
	}

	type(data: string): string {
		this.#box.handleInput(data);
		return this.#box instanceof Input ? this.#box.getValue() : this.#box.getExpandedText();
	}

	render(width: number, height: number): string[] {
		const box = this.#box;
		if (box instanceof Input && this.#secret) return [`› ${"•".repeat([...box.getValue()].length)}`];
		// The editor draws a rule above and below its text.
		const lines = box instanceof Input ? box.render(width) : box.render(width - 2).slice(1, -1);
		const shown = lines.map((line) => (box instanceof Input ? line : `│ ${line}`));
		return [...shown, ...blank(height - shown.length)];
	}
}

class Overlay implements Component {
	readonly capturesViewportInput = true;
	readonly #stage: Stage;
	readonly #tui: TUI;
	readonly #theme: Theme;
	readonly #keybindings: KeybindingsManager;
	#width = OVERLAY.width;
	#field: Field | undefined;

	constructor(stage: Stage, tui: TUI, theme: Theme, keybindings: KeybindingsManager) {
		this.#stage = stage;
		this.#tui = tui;
		this.#theme = theme;
		this.#keybindings = keybindings;
	}

	render(width: number): string[] {
		if (width < LEAST_WIDTH) return [];
		this.#width = width;
		const frame = this.#frame();
		if (!frame) return [];
		const lines = frame.lines.map((line) => paint(line, this.#theme));
		const { input, selected } = frame;
		if (selected !== undefined) {
			lines[selected] = this.#theme.bg("selectedBg", truncateToWidth(lines[selected] ?? "", width - 4, "…", true));
		}
		if (input && this.#field) lines.splice(input.row, input.height, ...this.#field.render(width - 4, input.height));
		return boxed(frame.title, lines, width, this.#theme);
	}

	handleInput(data: string): void {
		// Keys can come faster than frames are drawn, and each must meet the state that the one before left.
		const frame = this.#frame();
		if (!frame) return;
		const isNewline = frame.input?.kind === "lines" && data === "\n";
		const binding = frame.bindings.find(({ name, keys }) => {
			const own = PI_BINDINGS[name];
			return keys.some((key) => isKey(data, key)) || (own !== undefined && this.#keybindings.matches(data, own));
		});
		if (binding && !isNewline) void this.#stage.press(frame.screen, binding.name);
		else if (frame.input && this.#field) this.#stage.typed(frame.screen, frame.input.id, this.#field.type(data));
	}

	invalidate(): void {}

	#frame(): Frame | undefined {
		const whole = { width: this.#width - 4, height: this.#tui.terminal.rows - 2 };
		const frame = this.#stage.frame({ ...whole, height: Math.min(OVERLAY.height, whole.height), whole });
		const key = `${frame?.screen}:${frame?.input?.id}`;
		if (this.#field?.key !== key) this.#field = frame?.input && new Field(key, frame.input, this.#tui, this.#theme);
		return frame;
	}
}

function overlayIn(ui: ExtensionUIContext, stage: Stage): Surface {
	let shown: { tui: TUI; done(): void } | undefined;
	const overlayOptions = {
		anchor: "center",
		// pi-tui reads it for each frame, and the views on one surface differ.
		get width() {
			return stage.isFullScreen ? ("100%" as const) : OVERLAY.width;
		},
	} as const;
	void ui.custom<void>(
		(tui, theme, keybindings, done) => {
			shown = { tui, done };
			return new Overlay(stage, tui, theme, keybindings);
		},
		{ overlay: true, overlayOptions },
	);
	return { redraw: () => shown?.tui.requestRender(), close: () => shown?.done() };
}

function widgetIn(ui: ExtensionUIContext, key: string, stage: Stage): Surface {
	let shown: TUI | undefined;
	ui.setWidget(key, (tui, theme) => {
		shown = tui;
		return {
			render(columns) {
				if (columns < LEAST_WIDTH) return [];
				const width = Math.min(columns, PANEL.width);
				const height = Math.min(PANEL.height, Math.floor(tui.terminal.rows / 3));
				const frame = stage.frame({ width: width - 4, height, passive: true });
				const lines = frame?.lines.map((line) => paint(line, theme)) ?? [];
				return frame ? boxed(frame.title, lines, width, theme) : [];
			},
			invalidate() {},
		};
	});
	return { redraw: () => shown?.requestRender(), close: () => ui.setWidget(key, undefined) };
}

export function tuiViews(ui: ExtensionUIContext): Views {
	const overlays = new Stage((stage) => overlayIn(ui, stage));
	let panels = 0;
	return {
		show: (view, options) => overlays.show(view, options),
		form: (view, options) => overlays.form(view, options),
		// A widget above the editor, which cannot take keys. Entering it shows the same list as an overlay.
		panel<T>(view: ListView<T>): Panel {
			const key = `pinion-panel-${++panels}`;
			const stage = new Stage((own) => widgetIn(ui, key, own));
			const entered = new AbortController();
			return {
				enter: () => void overlays.show(view, entered),
				close: () => stage.clear(),
				closed: stage.show(view).finally(() => entered.abort()),
			};
		},
	};
}
