// Files as one run of nek meets them: through buffers, and for the model through the checks on Pi's own tools.
import { randomUUID } from "node:crypto";
import type { ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { childTools } from "../../core/children.ts";
import { displayPath } from "../../core/paths.ts";
import type { Stage } from "../../core/tools.ts";
import { type Change, type Desk, placeOf } from "../../nek/change/desk.ts";
import { plainDesk } from "../../nek/change/index.ts";
import { buffersOf } from "../../workspace/buffers.ts";
import { isEditable, realPath } from "../../workspace/disk.ts";
import type { Reading } from "../../workspace/reading.ts";
import { decode } from "../../workspace/text.ts";
import type { Kit } from "../kit.ts";
import type { Writer } from "../write-path.ts";

/** What nek needs of the editing feature. */
export interface Editing {
	session(ctx: ExtensionContext): Promise<Writer & { reading: Reading }>;
}

export interface Caller {
	/** Its `signal` aborts when the work is no longer wanted. */
	ctx: ExtensionContext;
	/** Whether it is a `!` command. The user's own changes need no approval, and are not the agent's to review. */
	isUser: boolean;
	call?: string;
}

/** The journal is already around the bash call, and the write path asks for approval itself. */
const FILE_STAGES: Stage[] = ["selection", "rules", "gates"];
/** Pi's grep and find are off unless chosen, which says nothing against searching. */
const SEARCH_STAGES: Stage[] = ["rules", "gates"];

function inputOf(change: Change): object {
	if (change.tool === "edit") return { edits: change.replacements };
	return { content: "text" in change ? change.text : decode(change.content?.bytes ?? Buffer.alloc(0)).text };
}

export class Files {
	readonly #kit: Kit;
	readonly #editing: Editing;
	readonly #caller: Caller;

	constructor(kit: Kit, editing: Editing, caller: Caller) {
		this.#kit = kit;
		this.#editing = editing;
		this.#caller = caller;
	}

	/** The session's folder. */
	get folder(): string {
		return realPath(this.#caller.ctx.cwd);
	}

	/** Throws if the session would block this call of one of Pi's tools. */
	async vet(toolName: string, path: string, input: object = {}, more: Stage[] = []): Promise<void> {
		const { ctx, isUser, call = randomUUID() } = this.#caller;
		if (isUser) return;
		if (toolName === "edit" || toolName === "write") {
			if (!this.#kit.pi.getActiveTools().includes(toolName))
				throw new Error(`the ${toolName} tool is disabled, and so is this. Ask the user to enable it.`);
			if (childTools(ctx)?.includes(toolName) === false)
				throw new Error(`this agent has no ${toolName} tool. Describe the change in your answer instead.`);
		}
		const event = {
			type: "tool_call",
			toolCallId: call,
			toolName,
			input: { ...input, path: displayPath(path, this.folder) },
		} as ToolCallEvent;
		const stages = toolName === "grep" || toolName === "find" ? SEARCH_STAGES : FILE_STAGES;
		const verdict = await this.#kit.tools.vet(event, ctx, [...stages, ...more]);
		if (verdict?.block) throw new Error(verdict.reason ?? `the ${toolName} was blocked.`);
	}

	/** The texts of those of these files that have unsaved changes. */
	async unsaved(paths: string[]): Promise<Record<string, string>> {
		const editor = this.#kit.editor();
		if (!editor || !this.#hasWritePath || paths.length === 0) return {};
		const real = new Map(paths.map((path) => [path, realFile(path)]));
		const buffers = await buffersOf(editor).open([...real.values()].filter((path) => path !== undefined));
		const texts = new Map(buffers.filter(({ modified }) => modified).map(({ path, text }) => [path, text]));
		const entries = [...real].map(([path, file]) => [path, file && texts.get(file)]);
		return Object.fromEntries(entries.filter(([, text]) => text !== undefined));
	}

	async shown(path: string, text: string): Promise<void> {
		const editing = this.#kit.editor() && !this.#caller.isUser ? await this.#writer() : undefined;
		const real = realFile(path);
		if (editing && real) editing.reading.saw(await editing.workspace.openOne(real), text);
	}

	async desk(cwd: string): Promise<Desk> {
		const { ctx, isUser, call } = this.#caller;
		const editing = await this.#writer();
		const plain = plainDesk(placeOf(cwd, ctx.cwd), editing?.workspace);
		const commit = async (changes: Change[]) => {
			// With no write path to ask for approval, the pipeline does, as it then does for Pi's own tools.
			for (const change of changes)
				await this.vet(change.tool, change.file.path, inputOf(change), editing ? [] : ["approval"]);
			ctx.signal?.throwIfAborted();
			if (!editing || isUser) return plain.commit(changes);
			// The model knows the lines that it quotes, wherever it saw them.
			for (const change of changes.filter((change) => change.tool === "edit"))
				editing.reading.saw(change.file, change.replacements.map(({ oldText }) => oldText).join("\n"));
			return editing.commit(changes, call, ctx);
		};
		return { ...plain, commit };
	}

	#writer(): ReturnType<Editing["session"]> | undefined {
		return this.#hasWritePath ? this.#editing.session(this.#caller.ctx) : undefined;
	}

	/** Whether editing was on when the session started. The setting may have changed since. */
	get #hasWritePath(): boolean {
		return this.#kit.tools.ours.has("edit") || this.#kit.tools.yielded.has("edit");
	}
}

/** The real path of what a buffer could hold. nek words the error for anything else. */
function realFile(path: string): string | undefined {
	try {
		const real = realPath(path);
		return isEditable(real) ? real : undefined;
	} catch {
		return undefined;
	}
}
