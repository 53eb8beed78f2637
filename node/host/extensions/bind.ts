import type { ExtensionCommandContextActions, ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { ansi } from "../../transcript/ansi.ts";
import type { Chat } from "../chat.ts";
import { fork, navigate, reload, resume } from "../commands/replace.ts";
import type { Widget } from "../footer.ts";
import { currentTheme } from "../pi.ts";
import { abort } from "../submit.ts";
import { offscreenTui, showCustom } from "./custom.ts";
import { dialogs } from "./dialogs.ts";
import { drawComponent } from "./renderers.ts";

type WidgetContent = string[] | Parameters<ExtensionUIContext["setWidget"]>[1];

const ignored = (): undefined => undefined;

function widget(chat: Chat, content: NonNullable<WidgetContent>): Widget {
	if (Array.isArray(content)) return { draw: () => ansi(content.join("\x1b[0m\n")) };
	const tui = offscreenTui(chat, () => chat.display.transcript.touch(chat.footer));
	const component = content(tui, currentTheme());
	return { draw: () => drawComponent(chat, () => [component]) ?? ansi(""), dispose: () => component.dispose?.() };
}

/** Pi copies this by spreading, so it is a plain object with every member. */
function uiContext(chat: Chat): ExtensionUIContext {
	const { footer, display } = chat;
	return {
		...dialogs(chat),
		custom: (factory, options) => showCustom(chat, factory, options),
		setStatus(key, text) {
			if (footer.statuses.get(key) === text) return;
			if (text) footer.statuses.set(key, text);
			else footer.statuses.delete(key);
			// Only ours are part of the state, and others may change many times a second.
			if (key.startsWith("pinion")) display.refresh();
			else display.transcript.touch(footer);
		},
		setWidget(key: string, content: WidgetContent) {
			footer.widgets.get(key)?.dispose?.();
			if (content) footer.widgets.set(key, widget(chat, content));
			else footer.widgets.delete(key);
			display.transcript.touch(footer);
		},
		setWorkingMessage(message) {
			footer.workingMessage = message && ansi(message).lines.join(" ");
			display.refresh();
		},
		getEditorText: () => chat.draft,
		setEditorText: (text) => chat.offer(text),
		pasteToEditor: (text) => chat.offer(text, "insert"),
		theme: currentTheme(),
		getAllThemes: () => [{ name: currentTheme().name ?? "dark", path: undefined }],
		getTheme: (name) => (name === currentTheme().name ? currentTheme() : undefined),
		setTheme: () => ({ success: false, error: "In Neovim, the colour scheme sets the theme." }),
		getToolsExpanded: () => false,
		onTerminalInput: () => ignored,
		// These shape Pi's own screen and editor, whose place Neovim takes.
		setToolsExpanded: ignored,
		setTitle: ignored,
		setHeader: ignored,
		setFooter: ignored,
		setWorkingVisible: ignored,
		setWorkingIndicator: ignored,
		setHiddenThinkingLabel: ignored,
		addAutocompleteProvider: ignored,
		setEditorComponent: ignored,
		getEditorComponent: ignored,
	};
}

function commandActions(chat: Chat): ExtensionCommandContextActions {
	return {
		waitForIdle: () => chat.session.waitForIdle(),
		newSession: (options) => chat.replace((runtime) => runtime.newSession(options)),
		fork: (entryId, options) => fork(chat, entryId, options),
		navigateTree: (entryId, options) => navigate(chat, entryId, options),
		switchSession: (file, options) => resume(chat, file, options),
		reload: () => reload(chat),
	};
}

/** Gives the session's extensions their UI and starts them. */
export function bindExtensions(chat: Chat): Promise<void> {
	return chat.session.bindExtensions({
		// Extensions offer their custom components only in this mode.
		mode: "tui",
		uiContext: uiContext(chat),
		commandContextActions: commandActions(chat),
		abortHandler: () => void abort(chat),
		shutdownHandler: () => chat.editor.post("chat.remote.hide", { chat: chat.id }),
		onError({ extensionPath, event, error, stack }) {
			console.error(`${extensionPath} (${event}): ${stack ?? error}`);
			chat.say(`${extensionPath.replace(/^command:/, "/")} failed: ${error}`, "error");
		},
	});
}
