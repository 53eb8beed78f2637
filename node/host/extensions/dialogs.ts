import { stripVTControlCharacters } from "node:util";
import type { ExtensionUIContext, ExtensionUIDialogOptions } from "@earendil-works/pi-coding-agent";
import { askedIn } from "../../features/kit.ts";
import { ask, choose } from "../../views/dialogs.ts";
import type { Chat } from "../chat.ts";

type Dialogs = Pick<ExtensionUIContext, "select" | "confirm" | "input" | "editor" | "notify">;

/** Pi's plain dialogs, as Neovim views. Each ends with an abort, or with the extension that asked. */
export function dialogs(chat: Chat): Dialogs {
	// The browser may answer them too.
	const views = askedIn(chat.views).including(chat.views);
	/** Extensions put whole paragraphs, and colours, in a title. */
	function heading(text: string, options: ExtensionUIDialogOptions = {}) {
		const ends = [chat.stopper.signal, chat.extensionsEnd.signal, options.signal];
		if (options.timeout) ends.push(AbortSignal.timeout(options.timeout));
		const [title = "", ...rest] = stripVTControlCharacters(text).split("\n");
		if (options.timeout) rest.push(`\nThis closes by itself after ${Math.ceil(options.timeout / 1000)} s.`);
		const signal = AbortSignal.any(ends.filter((end) => end !== undefined));
		return { title, message: rest.join("\n").trim() || undefined, signal };
	}
	const select: Dialogs["select"] = async (title, labels, options) => {
		const choices = labels.map((value) => ({ label: stripVTControlCharacters(value), value }));
		return choose(views, { ...heading(title, options), choices });
	};
	return {
		select,
		confirm: async (title, message, options) =>
			(await select(`${title}\n${message}`, ["Yes", "No"], options)) === "Yes",
		input: async (title, placeholder, options) => ask(views, { ...heading(title, options), placeholder }),
		editor: async (title, value) => ask(views, { ...heading(title), value, multiline: true }),
		notify: (message, level) => chat.say(String(message), level),
	};
}
