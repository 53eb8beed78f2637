// What nek asks of its session. Paths are absolute unless a request has a `cwd`, and bytes are in base64.

/** The environment variable that names the socket of the Pi process. */
export const SOCKET_VARIABLE = "PINION_NEK_SOCKET";
/** The variable that names a user's `!` command. The bash tool has Pi's own PI_SESSION_ID. */
export const COMMAND_VARIABLE = "PINION_NEK_COMMAND";

/** The most that patch, edit and write take on standard input. */
export const MAX_INPUT_MIB = 32;
/** Room for that in base64, and for a command line. */
export const MAX_CALL_BYTES = 1.5 * MAX_INPUT_MIB * 2 ** 20;

export type ChangeCommand =
	{ command: "patch"; check: boolean } | { command: "edit"; path: string } | { command: "write"; path: string };
export type ChangeRequest = ChangeCommand & { cwd: string; input: string };

export interface Comparison {
	path: string;
	before: string;
	after: string;
}

export interface Changed {
	output: string;
	/** The files to look at for new syntax errors. nek parses them, which keeps the grammars out of Pi's memory. */
	comparisons?: Comparison[];
}

/** A `failure` is a provider's or an unknown job's: it marks the tool's result, and leaves the exit status alone. */
export type Hosted = { output: string } | { failure: string };

export interface Requests {
	/** Throws if a rule or gate refuses the search. */
	search(params: { tool: "grep" | "find"; pattern: string; paths: string[]; glob?: string }): null;
	/** The texts of those of these files that have unsaved changes. */
	unsaved(params: { paths: string[] }): Record<string, string>;
	/** Throws if the read is refused. Gives the file's text if it has unsaved changes. */
	read(params: { path: string }): { unsaved?: string };
	/** Tells which lines of a file were printed. */
	shown(params: { path: string; text: string }): null;
	/** Adds an image to the result of the bash call that prints `label`. Gives whether there is such a call. */
	attach(params: { path: string; mimeType: string; label: string }): boolean;
	change(params: ChangeRequest): Changed;
	web(params: { query: string }): Hosted;
	image(params: { cwd: string; prompt: string; out: string; from: string[] }): Hosted;
	imageJob(params: { id: string; cancel: boolean }): Hosted;
}

export type Params<M extends keyof Requests> = Parameters<Requests[M]>[0];
export type Answer<M extends keyof Requests> = ReturnType<Requests[M]>;

/** The one JSON-RPC method, whose `callers` are the ids that the shell has. */
export const METHOD = "nek";
export type Call = { callers: string[]; cwd: string; args: string[]; method: keyof Requests; params: unknown };
/** With neither field, no session of that process has these callers. */
export type Reply = { answer?: unknown; refusal?: string };
