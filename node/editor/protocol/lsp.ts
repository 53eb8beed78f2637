// Neovim's language servers. Their messages travel as JSON, which alone keeps nulls and empty objects.
import type { Finding } from "./context.ts";

export interface Server {
	id: number;
	name: string;
	/** What its columns count. */
	encoding: "utf-8" | "utf-16" | "utf-32";
	/** The commands that it can execute. */
	commands: string[];
	/** Whether it fills in code actions on request. */
	resolves: boolean;
}

export interface LspReply {
	json: string;
	/** The workspace edits that the server asked for while it executed a command. */
	edits: string[];
	/** The 'changedtick' of each of its files' buffers when it was asked. */
	ticks: Record<string, number>;
}

export interface Diagnosis {
	findings: Finding[];
	ticks: Record<string, number>;
	/** The files that no server spoke about in time. A server may also keep silent about a faultless file. */
	silent: string[];
}

export interface LspCalls {
	/** Those of these files that a running server has open, or would take. */
	"editor.lsp.covered"(params: { paths: string[] }): string[];
	/** Loads a file out of sight unless it is loaded, and says whether it did. */
	"editor.lsp.borrow"(params: { path: string }): boolean;
	/** Has every borrowed buffer stay loaded, whoever borrowed it, until this user's release. */
	"editor.lsp.keep"(params: { user: string }): void;
	/** After the last user's, the borrowed buffers are unloaded, unless the person at the editor has taken them up. */
	"editor.lsp.release"(params: { user: string }): void;
	/** A loaded file's servers, once one has attached, that offer `method`. `attached` names all of them. */
	"editor.lsp.servers"(params: { path: string; method: string }): { uri: string; attached: string[]; able: Server[] };
	"editor.lsp.request"(params: { path: string; server: number; method: string; json: string }): LspReply;
	/** A server's own diagnostics on these lines, counted from 0, as JSON. */
	"editor.lsp.published"(params: { path: string; server: number; first: number; last: number }): string;
	/** Every diagnostic, once the servers have spoken about these files as they are now, or after `wait` ms. */
	"editor.diagnostics.settled"(params: { paths: string[]; wait: number }): Diagnosis;
}
