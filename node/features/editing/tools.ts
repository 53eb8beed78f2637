// Pi's own read, edit and write, whose work is handed to file-operations.ts at first use.
import {
	createEditToolDefinition,
	createReadToolDefinition,
	createWriteToolDefinition,
	type ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import type { Kit } from "../kit.ts";
import type { EditingSession } from "./session.ts";

export function addFileTools({ pi, tools }: Kit, session: (ctx: ExtensionContext) => Promise<EditingSession>): void {
	const operations = () => import("./file-operations.ts");
	tools.add(
		({ cwd }): ReturnType<typeof createReadToolDefinition> => ({
			...createReadToolDefinition(cwd),
			async execute(...call) {
				const autoResizeImages = pi.getSettings().images?.autoResize;
				return (await operations()).read(await session(call[4]), autoResizeImages, call);
			},
		}),
	);
	tools.add(
		({ cwd }): ReturnType<typeof createEditToolDefinition> => ({
			...createEditToolDefinition(cwd),
			execute: async (...call) => (await operations()).edit(await session(call[4]), call),
		}),
	);
	tools.add(
		({ cwd }): ReturnType<typeof createWriteToolDefinition> => ({
			...createWriteToolDefinition(cwd),
			execute: async (...call) => (await operations()).write(await session(call[4]), call),
		}),
	);
}
