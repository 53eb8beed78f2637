// One file, open in the servers that can answer a kind of request.
import { fileURLToPath } from "node:url";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { displayPath, resolvePath } from "../../core/paths.ts";
import type { Editor } from "../../editor/editor.ts";
import type { Server } from "../../editor/protocol/lsp.ts";
import { buffersOf } from "../../workspace/buffers.ts";
import { realPath } from "../../workspace/disk.ts";
import { bareLines } from "../../workspace/lines.ts";
import type { OpenFile } from "../../workspace/plan.ts";
import type { Writer } from "../write-path.ts";
import { findSymbol, widthOf } from "./positions.ts";

/** What one tool call works with. */
export interface Call {
	id: string;
	ctx: ExtensionContext;
	/** With links resolved. A subagent may have a folder of its own. */
	cwd: string;
	editor: Editor;
	writer: Writer;
	/** How long to wait for diagnostics, in milliseconds. */
	wait: number;
	approveCommand(command: string, ctx: ExtensionContext): Promise<void>;
}

export interface Spot {
	path: string;
	line: number;
	symbol: string;
	occurrence?: number;
}

export interface Document {
	file: OpenFile;
	uri: string;
	servers: [Server, ...Server[]];
}

/** Longer than Lua waits for a server, so that its words are the ones that arrive. */
const REQUEST = { timeout: 25_000 };

/** The real path of a server's URI, if that names a file. */
export function pathOf(uri: string): string | undefined {
	return uri.startsWith("file:") ? realPath(fileURLToPath(uri)) : undefined;
}

/** Has Neovim load a file, and gives its real path. */
export async function load({ editor, writer, cwd }: Call, written: string): Promise<string> {
	const path = realPath(resolvePath(written.replace(/^@/, ""), cwd));
	const { text, buffer } = await writer.workspace.openOne(path);
	if (text === undefined) throw new Error(`There is no file ${written}.`);
	// Servers know a file by its buffer, so none may lag behind its file.
	await buffersOf(editor).follow();
	if (!buffer) await editor.change("editor.lsp.borrow", { path });
	return path;
}

export async function openDocument(call: Call, written: string, method: string): Promise<Document> {
	const path = await load(call, written);
	const { uri, attached, able } = await call.editor.read("editor.lsp.servers", { path, method });
	const [first, ...others] = able;
	if (attached.length === 0) throw new Error(`Neovim has no language server for ${written}, or it is still starting.`);
	if (!first) throw new Error(`No language server of ${written} (${attached.join(", ")}) offers ${method}.`);
	return { file: await call.writer.workspace.openOne(path), uri, servers: [first, ...others] };
}

export function lineOf(call: Call, { file }: Document, line: number): string {
	const lines = bareLines(file.text || "\n");
	const text = lines[line - 1];
	if (text === undefined) throw new Error(`${displayPath(file.path, call.cwd)} has only ${lines.length} lines.`);
	return text;
}

/** The parameters that name a symbol to a server. */
export function positionOf(call: Call, document: Document, { line, symbol, occurrence }: Spot, server: Server) {
	const text = lineOf(call, document, line);
	const index = findSymbol(text, symbol, occurrence);
	if (index === undefined)
		throw new Error(`"${symbol}" was not found on line ${line}, which is: ${text.slice(0, 500)}`);
	const position = { line: line - 1, character: widthOf(text.slice(0, index), server.encoding) };
	return { textDocument: { uri: document.uri }, position };
}

export async function request<T>(call: Call, { file }: Document, server: Server, method: string, params: object) {
	const { signal } = call.ctx;
	signal?.throwIfAborted();
	const message = { path: file.path, server: server.id, method, json: JSON.stringify(params) };
	const aborted = Promise.withResolvers<never>();
	const abort = () => aborted.reject(new Error("Aborted."));
	signal?.addEventListener("abort", abort);
	try {
		const reply = await Promise.race([call.editor.read("editor.lsp.request", message, REQUEST), aborted.promise]);
		return { ...reply, server, result: JSON.parse(reply.json) as T | null };
	} finally {
		signal?.removeEventListener("abort", abort);
	}
}

/** The answers of a document's servers. It fails only if all of them do. */
export async function fromEach<T>({ servers }: Document, ask: (server: Server) => Promise<T>): Promise<T[]> {
	const answers = servers.map(ask);
	const settled = await Promise.allSettled(answers);
	await Promise.any(answers).catch(() => answers[0]);
	return settled.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
}
