// Project memory. In a project that has none, this costs a look for its folder.
import { existsSync } from "node:fs";
import type { ExtensionContext, ToolNamespace } from "@earendil-works/pi-coding-agent";
import type { JournalRecord } from "../../workspace/journal/records.ts";
import type { Delegation } from "../delegation.ts";
import type { Kit } from "../kit.ts";
import type { WritePath } from "../write-path.ts";
import { changing } from "./changing.ts";
import type { Enforcer } from "./enforcer.ts";
import { memoryFolder } from "./folder.ts";
import type { Recall } from "./recall.ts";
import { TOOLS, type Verb } from "./schema.ts";

const MEMORY: ToolNamespace = {
	name: "memory",
	description: "search, reflect on, edit, remove, reinforce and consolidate project memories",
};

const hasMemory = (ctx: ExtensionContext): boolean => existsSync(memoryFolder(ctx));

export function memory(
	kit: Kit,
	writePath: WritePath,
	delegation: Delegation,
	journal: (ctx: ExtensionContext) => Promise<readonly JournalRecord[]>,
): void {
	const { pi } = kit;
	let recalling: Promise<Recall> | undefined;
	let enforcing: Promise<Enforcer> | undefined;
	const rules = () => import("./enforcer.ts");

	function recall(): Promise<Recall> {
		recalling ??= import("./recall.ts").then(({ Recall }) => new Recall(kit));
		return recalling;
	}

	function enforcer(): Promise<Enforcer> {
		enforcing ??= rules().then(({ Enforcer }) => new Enforcer(kit));
		return enforcing;
	}

	/** Another extension that has the memory tools recalls and enforces by itself. */
	const isOurs = (ctx: ExtensionContext): boolean => kit.tools.ours.has("memory_add") && hasMemory(ctx);

	for (const [verb, { description, parameters }] of Object.entries(TOOLS)) {
		kit.tools.add({
			name: `memory_${verb}`,
			label: `Memory ${verb}`,
			description,
			parameters,
			namespace: verb === "add" ? undefined : MEMORY,
			execute: async (_id, input, _signal, _onUpdate, ctx) =>
				(await import("./tools.ts")).runTool(verb as Verb, input, {
					kit,
					ctx,
					recall: await recall(),
					change: changing(kit, writePath, ctx),
				}),
		});
	}
	pi.registerCommand("memory", {
		description: "Search, pin, edit and delete the project's memories",
		handler: async (_args, ctx) =>
			(await import("./overlay.ts")).showMemory(kit.views(ctx), memoryFolder(ctx), changing(kit, writePath, ctx)),
	});
	kit.status(async (ctx) => {
		const [{ readMemory }, { hasRule }] = await Promise.all([import("./store.ts"), import("./reading.ts")]);
		const { entries } = readMemory(memoryFolder(ctx));
		return [`Memories: ${entries.length}, of which ${entries.filter(hasRule).length} enforced`];
	});

	// A large memory is read while the first prompt is being typed.
	pi.on("session_start", (_event, ctx) => {
		if (hasMemory(ctx))
			recall()
				.then((loaded) => loaded.prepare(ctx))
				.catch(() => "The first prompt reports it.");
	});
	pi.on("before_agent_start", async (event, ctx) => {
		if (!isOurs(ctx)) return undefined;
		const standing = (await recall()).standing(ctx);
		if (standing) event.systemPromptOptions.sections.project_memory = standing;
		const content = event.messageType === "user" ? await (await recall()).relevant(event.prompt, ctx) : undefined;
		return content ? { message: { customType: "memory-recall", content, display: false } } : undefined;
	});
	const forgetGiven = async () => (await recalling)?.given.clear();
	pi.on("session_compact", forgetGiven);
	pi.on("session_tree", forgetGiven);
	pi.on("session_shutdown", async () => (await recalling)?.end());
	delegation.observe(async (_assignment, ctx) =>
		isOurs(ctx) ? { prompt: (await recall()).standing(ctx) } : undefined,
	);

	kit.tools.check("rules", async (event, ctx) => {
		const reason = isOurs(ctx) && (await enforcer()).refusal((await rules()).deedOf(event, ctx), ctx);
		return reason ? { block: true, reason } : undefined;
	});
	// Language servers and nek write without an `edit` call.
	writePath.beforeWrite(async (edits, _call, ctx) => {
		const reason =
			isOurs(ctx) && (await enforcer()).refusal({ tool: "", paths: edits.map(({ file }) => file.path) }, ctx);
		if (reason) throw new Error(reason);
	});
	pi.on("tool_result", async (event, ctx) => {
		if (!isOurs(ctx)) return undefined;
		const isOwn = (record: JournalRecord) => record.kind === "agent" && record.call === event.toolCallId;
		const changed = async () =>
			(await journal(ctx)).filter(isOwn).flatMap(({ changes }) => changes.map(({ path }) => path));
		const notes = await (await enforcer()).afterword((await rules()).deedOf(event, ctx), !event.isError, changed, ctx);
		const { content, structuredContent } = event;
		return notes.length > 0
			? { content: [...content, { type: "text", text: notes.join("\n\n") }], structuredContent }
			: undefined;
	});
}
