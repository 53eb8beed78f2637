// A server's workspace edit, as edits for the write path.
import type { TextEdit, WorkspaceEdit } from "vscode-languageserver-types";
import type { Server } from "../../editor/protocol/lsp.ts";
import { contentWith, type Edit, type OpenFile } from "../../workspace/plan.ts";
import { applyTextEdits } from "./positions.ts";
import { pathOf } from "./servers.ts";

export type Step = NonNullable<WorkspaceEdit["documentChanges"]>[number];

/** What a path will hold: a text, in the format of the file that it comes from. */
type Outcome = { text: string; from: OpenFile } | undefined;

function fileAt(uri: string): string {
	const path = pathOf(uri);
	if (!path) throw new Error(`The language server wants to change ${uri}, which is not a file.`);
	return path;
}

export function stepsOf({ documentChanges, changes = {} }: WorkspaceEdit): Step[] {
	return (
		documentChanges ?? Object.entries(changes).map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits }))
	);
}

export function pathsOf(steps: Step[]): string[] {
	const uris = steps.flatMap((step) => {
		if ("textDocument" in step) return step.textDocument.uri;
		return step.kind === "rename" ? [step.oldUri, step.newUri] : step.uri;
	});
	return [...new Set(uris.map(fileAt))];
}

function take(step: Step, outcomes: Map<string, Outcome>, files: Map<string, OpenFile>, server: Server): void {
	const existing = (uri: string) => {
		const outcome = outcomes.get(fileAt(uri));
		if (!outcome) throw new Error(`The language server wants to change ${fileAt(uri)}, which does not exist.`);
		return outcome;
	};
	if ("textDocument" in step) {
		const { text, from } = existing(step.textDocument.uri);
		if (!step.edits.every((edit) => "newText" in edit))
			throw new Error("The edit is a snippet for the user to fill in.");
		const changed = applyTextEdits(text, step.edits as TextEdit[], server.encoding);
		outcomes.set(fileAt(step.textDocument.uri), { text: changed, from });
		return;
	}
	if (step.kind === "delete") return void outcomes.set(fileAt(step.uri), undefined);
	const path = fileAt(step.kind === "create" ? step.uri : step.newUri);
	if (outcomes.get(path) && !step.options?.overwrite) {
		if (step.options?.ignoreIfExists) return;
		throw new Error(`The language server wants to make ${path}, which exists.`);
	}
	const outcome = step.kind === "create" ? { text: "", from: files.get(path) as OpenFile } : existing(step.oldUri);
	if (step.kind === "rename") outcomes.set(fileAt(step.oldUri), undefined);
	outcomes.set(path, outcome);
}

/** `opened` holds every file of `pathsOf(steps)`. */
export function editsFor(steps: Step[], opened: OpenFile[], server: Server): Edit[] {
	const files = new Map(opened.map((file) => [file.path, file]));
	const outcomes = new Map<string, Outcome>(
		opened.map((from) => [from.path, from.text === undefined ? undefined : { text: from.text, from }]),
	);
	for (const step of steps) take(step, outcomes, files, server);
	return opened.flatMap((file): Edit | [] => {
		const outcome = outcomes.get(file.path);
		if (outcome?.from === file) return outcome.text === file.text ? [] : { file, text: outcome.text };
		if (file.buffer?.modified) throw new Error(`${file.path} has unsaved text, so it cannot be moved or deleted.`);
		return outcome || file.disk ? { file, content: outcome && contentWith(outcome.from, outcome.text) } : [];
	});
}
