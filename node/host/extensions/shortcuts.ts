import type { ExtensionShortcut } from "@earendil-works/pi-coding-agent";
import type { Chat } from "../chat.ts";

const NAMES: Record<string, string> = {
	ctrl: "C",
	alt: "M",
	shift: "S",
	super: "D",
	enter: "CR",
	escape: "Esc",
	backspace: "BS",
	delete: "Del",
	"<": "lt",
};

/** Pi's "ctrl+alt+p" as Vim's "<C-M-p>". */
function vimKey(key: string): string {
	const parts = key.split(/\+(?!$)/).map((part) => NAMES[part.toLowerCase()] ?? part);
	return parts.length === 1 && parts[0]?.length === 1 ? key : `<${parts.join("-")}>`;
}

/** Extensions' shortcuts, by their keys in Vim's notation. */
export function shortcutsOf(chat: Chat): Map<string, ExtensionShortcut> {
	// None of the keys of Pi's own editor is reserved here.
	return new Map([...chat.session.extensionRunner.getShortcuts({})].map(([key, shortcut]) => [vimKey(key), shortcut]));
}

export async function pressShortcut(chat: Chat, key: string): Promise<void> {
	await chat.ready();
	await shortcutsOf(chat).get(key)?.handler(chat.session.extensionRunner.createContext());
}
