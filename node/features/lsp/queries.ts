// The tools that only ask.
import type { Hover, Location, LocationLink } from "vscode-languageserver-types";
import { displayPath, isSameFile } from "../../core/paths.ts";
import { isEditable } from "../../workspace/disk.ts";
import { describeFinding, listed } from "../findings.ts";
import { within } from "./new-errors.ts";
import { type Call, fromEach, load, openDocument, pathOf, positionOf, request, type Spot } from "./servers.ts";

const MOST_RESULTS = 200;
const MOST_HOVER_CHARACTERS = 10_000;

export async function diagnostics(call: Call, written: string | undefined): Promise<string> {
	const { editor, cwd, wait } = call;
	const path = written ? await load(call, written) : undefined;
	const servers = path ? await editor.read("editor.lsp.servers", { path, method: "textDocument/didOpen" }) : undefined;
	const { findings } = await editor.read(
		"editor.diagnostics.settled",
		{ paths: path ? [path] : [], wait },
		within(wait),
	);
	const lines = findings
		.filter((finding) => !path || finding.path === path || isSameFile(finding.path, path))
		.map((finding) => describeFinding(finding, cwd));
	if (lines.length > 0) return listed(lines, MOST_RESULTS);
	if (servers?.attached.length === 0) throw new Error(`Neovim has no language server for ${written}.`);
	return path
		? "No diagnostics so far."
		: "No diagnostics. Servers may check only open files: give a path to check one.";
}

export async function locations(call: Call, kind: "definition" | "references", spot: Spot): Promise<string> {
	const method = `textDocument/${kind}`;
	const document = await openDocument(call, spot.path, method);
	const context = kind === "references" ? { includeDeclaration: true } : undefined;
	const replies = await fromEach(document, async (server) => {
		const params = { ...positionOf(call, document, spot, server), context };
		return request<Location | (Location | LocationLink)[]>(call, document, server, method, params);
	});
	const found = replies
		.flatMap(({ result }) => result ?? [])
		.map((place) => ("uri" in place ? place : { uri: place.targetUri, range: place.targetSelectionRange }))
		.map(({ uri, range }) => ({ uri, line: range.start.line }));
	const places = [...new Map(found.map((place) => [`${place.uri} ${place.line}`, place])).values()];
	if (places.length === 0) return `No ${kind} found. A server that has just started may still be indexing.`;
	places.sort((a, b) => a.uri.localeCompare(b.uri) || a.line - b.line);
	const paths = new Map(
		[...new Set(places.slice(0, MOST_RESULTS).map(({ uri }) => uri))].map((uri) => [uri, pathOf(uri)]),
	);
	const files = await call.writer.workspace.open(
		[...paths.values()].flatMap((path) => (path && isEditable(path) ? path : [])),
	);
	const texts = new Map(files.map(({ path, text = "" }) => [path, text.split("\n")]));
	const lines = places.map(({ uri, line }) => {
		const path = paths.get(uri);
		if (!path) return `${uri}:${line + 1}`;
		return `${displayPath(path, call.cwd)}:${line + 1}: ${texts.get(path)?.[line]?.trim().slice(0, 200) ?? ""}`;
	});
	return listed(lines, MOST_RESULTS);
}

export async function hover(call: Call, spot: Spot): Promise<string> {
	const method = "textDocument/hover";
	const document = await openDocument(call, spot.path, method);
	const replies = await fromEach(document, async (server) =>
		request<Hover>(call, document, server, method, positionOf(call, document, spot, server)),
	);
	const texts = replies
		.flatMap(({ result }) => result?.contents ?? [])
		.map((part) => (typeof part === "string" ? part : part.value));
	return texts.join("\n\n").trim().slice(0, MOST_HOVER_CHARACTERS) || "The server says nothing about this symbol.";
}
