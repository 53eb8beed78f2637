// Changes to the memory, with its files perhaps open in the user's Neovim.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Kit } from "../kit.ts";
import type { WritePath } from "../write-path.ts";
import { memoryFolder } from "./folder.ts";
import type { Memory } from "./store.ts";

export type Change = <R>(step: (memory: Memory) => R) => Promise<R>;

/** `changeMemory`, after which open buffers take the change in beside their unsaved text. */
export function changing(kit: Kit, writePath: WritePath, ctx: ExtensionContext): Change {
	return async (step) => {
		const folder = memoryFolder(ctx);
		const editor = kit.settings(ctx).editing_enable ? kit.editor() : undefined;
		// For a merge, Neovim must be tracking its buffers before their files change.
		if (editor) await (await writePath.session(ctx)).workspace.open([]);
		const result = await (await import("./store.ts")).changeMemory(folder, step);
		editor?.post("editor.files.remind", {});
		return result;
	};
}
