// Runs Pi's file tools on files as the user sees them. Pi gets plain UTF-8 with "\n", and never touches the disk.
import { accessSync, constants } from "node:fs";
import {
	type AgentToolResult,
	createEditToolDefinition,
	createReadToolDefinition,
	createWriteToolDefinition,
	detectSupportedImageMimeTypeFromFile,
	type ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import { isEditable, realPath, statOf } from "../../workspace/disk.ts";
import type { Landing, OpenFile } from "../../workspace/plan.ts";
import { conform } from "../../workspace/text.ts";
import { retryingStale } from "../../workspace/workspace.ts";
import type { EditingSession } from "./session.ts";

type CallOf<Create extends (cwd: string) => { execute: (...call: never[]) => unknown }> = Parameters<
	ReturnType<Create>["execute"]
>;

const LANDINGS: Record<Landing, string | undefined> = {
	disk: undefined,
	"saved buffer": "The file is open in Neovim, where it was changed and saved.",
	"buffer and disk":
		"The user has unsaved text in this file. Their buffer has your change and stays unsaved; " +
		"the file on disk has your change alone.",
	"buffer only":
		"Your change depends on the user's unsaved text, so it is only in their buffer, which stays unsaved. " +
		"The file on disk is unchanged until they save: commands will not see the change.",
};

function withNote<T>(result: AgentToolResult<T>, note: string | undefined): AgentToolResult<T> {
	return note ? { ...result, content: [...result.content, { type: "text", text: note }] } : result;
}

/** Opens a file for one of Pi's `access` operations, which must fail as the disk would. A buffer alone is enough. */
async function openExisting(session: EditingSession, path: string, mode: number): Promise<OpenFile> {
	const file = await session.workspace.openOne(realPath(path));
	if (file.disk || file.text === undefined) accessSync(path, mode);
	return file;
}

/** Thrown to leave a file to Pi's own way of reading. */
class NotText extends Error {}

export async function read(
	session: EditingSession,
	autoResizeImages: boolean | undefined,
	call: CallOf<typeof createReadToolDefinition>,
) {
	const { cwd } = call[4];
	let file: OpenFile | undefined;
	let isPis = false;
	const operations = {
		async access(path: string) {
			const real = realPath(path);
			// Images, pipes and huge files: Pi resizes or streams those.
			isPis = !isEditable(real) || Boolean(statOf(real) && (await detectSupportedImageMimeTypeFromFile(real)));
			if (!isPis) file = await openExisting(session, path, constants.R_OK);
		},
		async readFile() {
			if (isPis) throw new NotText();
			return Buffer.from(file?.text ?? "");
		},
	};
	try {
		const result = await createReadToolDefinition(cwd, { operations }).execute(...call);
		const [shown] = result.content;
		if (file && shown?.type === "text") session.reading.saw(file, shown.text);
		const isUnsaved = file?.buffer?.modified;
		return withNote(result, isUnsaved ? "[This is the user's unsaved buffer. The file on disk differs.]" : undefined);
	} catch (error) {
		if (!(error instanceof NotText)) throw error;
		return createReadToolDefinition(cwd, { autoResizeImages }).execute(...call);
	}
}

/** Gives a file new text for a tool call, and says what the model should know about where it went. */
async function save(session: EditingSession, file: OpenFile, text: string, id: string, ctx: ExtensionContext) {
	const [plan] = await session.commit([{ file, text }], id, ctx);
	return plan && LANDINGS[plan.landing];
}

export async function edit(session: EditingSession, call: CallOf<typeof createEditToolDefinition>) {
	const [id, { edits }, , , ctx] = call;
	return retryingStale(async () => {
		let file: OpenFile;
		let note: string | undefined;
		const operations = {
			async access(path: string) {
				file = await openExisting(session, path, constants.R_OK | constants.W_OK);
			},
			readFile: async () => Buffer.from(file.text ?? ""),
			async writeFile(_path: string, text: string) {
				// The model knows the lines that it quotes, wherever it saw them.
				session.reading.saw(file, edits.map(({ oldText }) => oldText).join("\n"));
				note = await save(session, file, text, id, ctx);
			},
		};
		const result = await createEditToolDefinition(ctx.cwd, { operations }).execute(...call);
		return withNote(result, note);
	});
}

export async function write(session: EditingSession, call: CallOf<typeof createWriteToolDefinition>) {
	const [id, , , , ctx] = call;
	let note: string | undefined;
	const operations = {
		// The write path makes the folders, and only for a write that goes ahead.
		mkdir: async () => {},
		writeFile: (path: string, content: string) =>
			retryingStale(async () => {
				const file = await session.workspace.openOne(realPath(path));
				note = await save(session, file, conform(content, file.text ?? ""), id, ctx);
			}),
	};
	const result = await createWriteToolDefinition(ctx.cwd, { operations }).execute(...call);
	return withNote(result, note);
}
