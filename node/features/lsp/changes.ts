// The tools that change files. Every change goes through the write path.
import type { CodeAction, Command, WorkspaceEdit } from "vscode-languageserver-types";
import { displayPath } from "../../core/paths.ts";
import type { LspReply, Server } from "../../editor/protocol/lsp.ts";
import type { OpenFile, Plan } from "../../workspace/plan.ts";
import { retryingStale, Stale } from "../../workspace/workspace.ts";
import { listed } from "../findings.ts";
import { widthOf } from "./positions.ts";
import { type Call, type Document, fromEach, lineOf, openDocument, positionOf, request, type Spot } from "./servers.ts";
import { editsFor, pathsOf, type Step, stepsOf } from "./workspace-edit.ts";

type Source = Pick<LspReply, "ticks"> & { server: Server };
type Offer = Source & { action: CodeAction };
type Lines = { path: string; line: number; endLine?: number };

const MOST_FILES = 500;
const MOST_LISTED = 100;
const LANDINGS: Partial<Record<Plan["landing"], string>> = {
	"buffer and disk": " (the user has unsaved text here too)",
	"buffer only": " (only in the user's unsaved buffer, not on disk)",
};

/** Positions are right only for the text that the server had. */
function requireUnchanged(files: OpenFile[], { ticks }: Source): void {
	const moved = files.find(({ path, buffer }) => buffer && (buffer.tick !== ticks[path] || buffer.behind));
	if (moved) throw new Stale(`${moved.path} changed while the language server was answering. Nothing was written.`);
}

async function open({ writer }: Call, steps: Step[]): Promise<OpenFile[]> {
	const paths = pathsOf(steps);
	if (paths.length > MOST_FILES) throw new Error(`That would change over ${MOST_FILES} files, which is the limit.`);
	return writer.workspace.open(paths);
}

async function commit(call: Call, steps: Step[], files: OpenFile[], source: Source): Promise<string[]> {
	requireUnchanged(files, source);
	const edits = editsFor(steps, files, source.server);
	const plans = edits.length > 0 ? await call.writer.commit(edits, call.id, call.ctx) : [];
	return plans.map(
		({ file, landing, after }) => displayPath(file.path, call.cwd) + (after ? (LANDINGS[landing] ?? "") : " (removed)"),
	);
}

/** Applies an edit that can be asked for again, which is what `Stale` leads to. */
async function apply(call: Call, edit: WorkspaceEdit, source: Source): Promise<string[]> {
	const steps = stepsOf(edit);
	const files = await open(call, steps);
	// A server may know a closed file as it was long ago. Once the file is open, it has the present text.
	let hasLoaded = false;
	for (const { path } of files.filter(({ buffer, disk }) => disk && !buffer)) {
		if (await call.editor.change("editor.lsp.borrow", { path })) hasLoaded = true;
	}
	if (hasLoaded) throw new Stale("The language server named other files each time. Nothing was written.");
	return commit(call, steps, files, source);
}

function report(done: string, names: string[]): string {
	return names.length > 0
		? `${done} Changed:\n${listed([...new Set(names)], MOST_LISTED)}`
		: `${done} No file changed.`;
}

export function rename(call: Call, { newName, ...spot }: Spot & { newName: string }): Promise<string> {
	const method = "textDocument/rename";
	return retryingStale(async () => {
		const document = await openDocument(call, spot.path, method);
		const replies = await fromEach(document, async (server) =>
			request<WorkspaceEdit>(call, document, server, method, { ...positionOf(call, document, spot, server), newName }),
		);
		const reply = replies.find(({ result }) => result && stepsOf(result).length > 0);
		if (!reply?.result) throw new Error(`The language server cannot rename "${spot.symbol}" there.`);
		requireUnchanged([document.file], reply);
		return report(`Renamed ${spot.symbol} to ${newName}.`, await apply(call, reply.result, reply));
	});
}

async function offersFor(call: Call, document: Document, { line, endLine = line }: Lines): Promise<Offer[]> {
	if (endLine < line) throw new Error("endLine lies before line.");
	const [first, last] = [line - 1, endLine - 1];
	const [indent, end] = [lineOf(call, document, line).search(/\S|$/), lineOf(call, document, endLine)];
	const offers = await fromEach(document, async (server) => {
		const lines = { path: document.file.path, server: server.id, first, last };
		const diagnostics = JSON.parse(await call.editor.read("editor.lsp.published", lines));
		const range = {
			start: { line: first, character: indent },
			end: { line: last, character: widthOf(end, server.encoding) },
		};
		const params = { textDocument: { uri: document.uri }, range, context: { diagnostics, triggerKind: 1 } };
		const reply = await request<(CodeAction | Command)[]>(call, document, server, "textDocument/codeAction", params);
		const asAction = (each: CodeAction | Command) =>
			(typeof each.command === "string" ? { title: each.title, command: each } : each) as CodeAction;
		return (reply.result ?? []).map((each) => ({ server, ticks: reply.ticks, action: asAction(each) }));
	});
	return offers.flat().filter(({ action }) => !action.disabled);
}

/** The action with all that applying it takes. */
async function resolved(call: Call, document: Document, { action, server }: Offer): Promise<CodeAction> {
	const isPartial = server.resolves && !action.edit && (!action.command || action.data !== undefined);
	const whole =
		(isPartial && (await request<CodeAction>(call, document, server, "codeAction/resolve", action)).result) || action;
	if (!whole.edit && !(whole.command && server.commands.includes(whole.command.command))) {
		throw new Error(`"${action.title}" runs in the editor, so only the user can apply it.`);
	}
	return whole;
}

/** A command may do anything, so it runs once, whatever happens to the edits that it asks for. */
async function execute(call: Call, document: Document, server: Server, { command, arguments: args }: Command) {
	await call.approveCommand(`${server.name}: ${command} ${JSON.stringify(args ?? [])}`, call.ctx);
	const reply = await request(call, document, server, "workspace/executeCommand", { command, arguments: args });
	const steps = reply.edits.flatMap((json) => stepsOf(JSON.parse(json)));
	return commit(call, steps, await open(call, steps), reply);
}

export async function codeActions(call: Call, { apply: title, ...lines }: Lines & { apply?: string }): Promise<string> {
	const outcome = await retryingStale(async () => {
		const document = await openDocument(call, lines.path, "textDocument/codeAction");
		const offers = await offersFor(call, document, lines);
		const titles = [...new Set(offers.map(({ action }) => `- ${action.title}`))];
		const list = listed(titles, MOST_LISTED) || "There are no code actions for these lines.";
		if (!title) return list;
		const offer = offers.find(({ action }) => action.title === title);
		if (!offer) throw new Error(`No code action is titled "${title}".\n${list}`);
		const { edit, command } = await resolved(call, document, offer);
		return { document, server: offer.server, command, names: edit ? await apply(call, edit, offer) : [] };
	});
	if (typeof outcome === "string") return outcome;
	const { document, server, command, names } = outcome;
	if (command && server.commands.includes(command.command)) {
		const more = await execute(call, document, server, command).catch((error) => {
			throw names.length > 0
				? new Error(`${report("The edit was made.", names)}\nIts command failed: ${error.message}`)
				: error;
		});
		names.push(...more);
	}
	return report(`Applied "${title}".`, names);
}
