import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Tools } from "../core/tools.ts";
import type { Editor } from "../editor/editor.ts";

/** What every feature is handed. It lives as long as the extension instance. */
export interface Kit {
	pi: ExtensionAPI;
	tools: Tools;
	/** The user's Neovim, from `session_start` on. Ask each time: there may be none, and it can go away. */
	editor(): Editor | undefined;
}
