// Neovim's language servers, as tools for the model and as a check on its edits.
import { randomUUID } from "node:crypto";
import { realpath } from "node:fs/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Static, type TSchema, Type } from "typebox";
import { textResult } from "../../core/tools.ts";
import type { Editor } from "../../editor/editor.ts";
import type { Kit } from "../kit.ts";
import type { WritePath } from "../write-path.ts";
import type { NewErrors } from "./new-errors.ts";
import type { Call } from "./servers.ts";

const namespace = {
	name: "lsp",
	description: "the editor's language servers: diagnostics, definition, references, hover, rename, code actions",
};

const path = Type.String();
const line = Type.Integer({ minimum: 1, description: "Counted from 1" });
const spot = {
	path,
	line,
	symbol: Type.String({ minLength: 1, description: "The name as it is written on that line" }),
	occurrence: Type.Optional(Type.Integer({ minimum: 1, description: "Which one, if the line has several" })),
};

export function lsp(kit: Kit, writePath: WritePath, approveCommand: Call["approveCommand"]): void {
	const queries = () => import("./queries.ts");
	const changes = () => import("./changes.ts");
	let checking: Promise<NewErrors> | undefined;
	const user = randomUUID();
	let keeping: Editor | undefined;

	function keep(editor: Editor): void {
		keeping = editor;
		editor.post("editor.lsp.keep", { user });
	}

	function release(): void {
		keeping?.post("editor.lsp.release", { user });
		keeping = undefined;
	}

	function add<P extends TSchema>(
		tool: { name: string; description: string; parameters: P; writes?: boolean },
		run: (call: Call, params: Static<P>) => Promise<string>,
	): void {
		const { name, description, parameters, writes } = tool;
		async function execute(id: string, params: Static<P>, _signal: unknown, _update: unknown, ctx: ExtensionContext) {
			const editor = kit.editor();
			if (!editor) throw new Error("Pi is not linked to a Neovim now, so there are no language servers to ask.");
			keep(editor);
			const wait = kit.settings(ctx).diagnostics_wait_ms;
			const call = {
				id,
				ctx,
				cwd: await realpath(ctx.cwd),
				editor,
				writer: await writePath.session(ctx),
				wait,
				approveCommand,
			};
			return textResult(await run(call, params));
		}
		const definition = { name, label: name, description, parameters, namespace, execute };
		// A Neovim that was busy at Pi's start is linked a little later.
		const hasEditor = ({ mode }: ExtensionContext) => mode === "tui" && (kit.editor() || process.env.NVIM);
		kit.tools.add((ctx) => (hasEditor(ctx) ? { ...definition, annotations: { readOnlyHint: !writes } } : undefined));
	}

	add(
		{
			name: "lsp_diagnostics",
			description: "List the language servers' errors and warnings, for one file or for all that they have checked.",
			parameters: Type.Object({ path: Type.Optional(path) }),
		},
		async (call, params) => (await queries()).diagnostics(call, params.path),
	);
	add(
		{ name: "lsp_definition", description: "Find where a symbol is defined.", parameters: Type.Object(spot) },
		async (call, params) => (await queries()).locations(call, "definition", params),
	);
	add(
		{ name: "lsp_references", description: "Find all references to a symbol.", parameters: Type.Object(spot) },
		async (call, params) => (await queries()).locations(call, "references", params),
	);
	add(
		{ name: "lsp_hover", description: "Show a symbol's type and documentation.", parameters: Type.Object(spot) },
		async (call, params) => (await queries()).hover(call, params),
	);
	add(
		{
			name: "lsp_rename",
			description: "Rename a symbol in every file that uses it.",
			parameters: Type.Object({ ...spot, newName: Type.String({ minLength: 1 }) }),
			writes: true,
		},
		async (call, params) => (await changes()).rename(call, params),
	);
	add(
		{
			name: "lsp_code_actions",
			description: "List the code actions (quick fixes, refactorings) for some lines, or apply one.",
			parameters: Type.Object({
				path,
				line,
				endLine: Type.Optional(line),
				apply: Type.Optional(Type.String({ description: "The title of the action to apply" })),
			}),
			writes: true,
		},
		async (call, params) => (await changes()).codeActions(call, params),
	);

	writePath.beforeWrite(async (edits, call, ctx) => {
		const [editor, wait] = [kit.editor(), kit.settings(ctx).diagnostics_wait_ms];
		if (!editor || !call || wait === 0) return;
		checking ??= import("./new-errors.ts").then(({ NewErrors }) => new NewErrors());
		const paths = edits.map(({ file }) => file.path);
		keep(editor);
		await (await checking).begin(call, paths, editor, wait);
	});
	kit.pi.on("tool_result", async ({ toolCallId, content, structuredContent }, ctx) => {
		const text = await (await checking)?.finish(toolCallId, ctx);
		return text ? { content: [...content, { type: "text", text }], structuredContent } : undefined;
	});
	kit.pi.on("agent_settled", release);
	kit.pi.on("session_shutdown", release);
}
