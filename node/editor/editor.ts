import { EventEmitter } from "node:events";
import type { Socket } from "node:net";
import { PassThrough } from "node:stream";
import { attach, type NeovimClient } from "neovim";
import { packageRoot } from "../core/paths.ts";
import { type Calls, type Events, PROTOCOL } from "./protocol.ts";

/** Neovim went away, or did not take the request in time. A change that timed out is never applied later. */
export class EditorUnavailable extends Error {}

export interface CallOptions {
	/** Milliseconds to wait; `Infinity` waits for as long as Neovim lives. */
	timeout?: number;
}

type Params<M extends keyof Calls> = Parameters<Calls[M]>[0];
type Result<M extends keyof Calls> = ReturnType<Calls[M]>;
type Logger = NonNullable<NonNullable<Parameters<typeof attach>[0]["options"]>["logger"]>;

const DEFAULT_TIMEOUT_MS = 10_000;
/** Lua stops accepting a request this long before we stop waiting, so that its reply cannot cross our giving up. */
const REPLY_GRACE_MS = 1000;
const ignore = (): void => {};
// Without a logger of our own, `attach` would silence `console`.
const logger = { level: "error", info: ignore, warn: ignore, error: ignore, debug: ignore } as unknown as Logger;

// A Pi that was installed on its own brings the Lua side along.
const HELLO = `
local root = ...
if not pcall(require, "pinion.rpc") then vim.opt.runtimepath:append(root) end
return require("pinion.rpc").protocol`;

/** Leaves out absent fields, which Lua would otherwise see as the truthy `vim.NIL`. */
function withoutAbsent(value: unknown): unknown {
	if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
	if (Array.isArray(value)) return value.map(withoutAbsent);
	const present = Object.entries(value).filter(([, field]) => field !== undefined && field !== null);
	return Object.fromEntries(present.map(([key, field]) => [key, withoutAbsent(field)]));
}

/** One connection to Neovim: the typed client of lua/pinion. */
export class Editor {
	readonly #socket: Socket;
	readonly #nvim: NeovimClient;
	readonly #events = new EventEmitter().setMaxListeners(0);
	readonly #waiting = new Map<number, (error: Error | undefined, result?: unknown) => void>();
	/** Events that came before the greeting's end. A listener's calls could not have been made yet. */
	#early: (() => void)[] | undefined = [];
	#channel = 0;
	#lastId = 0;
	#connected = true;
	/** Settles when the connection has ended. */
	readonly closed: Promise<void>;

	constructor(socket: Socket) {
		this.#socket = socket;
		// The client does not survive a read error, so it reads from a stream that has none.
		this.#nvim = attach({ reader: socket.pipe(new PassThrough()), writer: socket, options: { logger } });
		this.#nvim.on("notification", (event: string, [params]: unknown[]) => {
			const emit = () => this.#events.emit(`lua:${event}`, params);
			if (this.#early) this.#early.push(emit);
			else emit();
		});
		socket.on("error", ignore);
		// A moment later, so that Neovim's last words have been decoded.
		this.closed = new Promise((resolve) => socket.once("close", () => setImmediate(resolve)));
		void this.closed.then(() => {
			this.#connected = false;
			for (const settle of this.#waiting.values()) settle(new EditorUnavailable("Neovim has gone away."));
		});
		this.on("reply", ({ id, error, expired, result }) => {
			const failure = expired ? new EditorUnavailable("Neovim was busy for too long.") : error && new Error(error);
			this.#waiting.get(id)?.(failure || undefined, result);
		});
	}

	get connected(): boolean {
		return this.#connected;
	}

	/** Checks that both sides speak one protocol. No call may be made before it has resolved. */
	async greet(): Promise<void> {
		const gone = this.closed.then(() => Promise.reject(new EditorUnavailable("Neovim has gone away.")));
		const hello = Promise.all([this.#nvim.channelId, this.#nvim.lua(HELLO, [packageRoot])]);
		const [channel, protocol] = await Promise.race([hello, gone]);
		this.#channel = channel;
		// A moment later, so that the caller can first put the connection to use.
		if (protocol === PROTOCOL) return void setImmediate(() => this.#releaseEarly());
		const older = Number(protocol) < PROTOCOL ? "the Neovim plugin and restart Neovim" : `the copy in ${packageRoot}`;
		throw new Error(`The two sides of pinion.nvim are of different versions. Update ${older}.`);
	}

	/** Asks without changing anything, so it does not wait in the change queue. */
	read<M extends keyof Calls>(method: M, params: Params<M>, options?: CallOptions): Promise<Result<M>> {
		return this.#request(method, params, false, options);
	}

	/** Changes text or windows, in order, once Neovim allows it. */
	change<M extends keyof Calls>(method: M, params: Params<M>, options?: CallOptions): Promise<Result<M>> {
		return this.#request(method, params, true, options);
	}

	/** A change whose result nobody awaits. It has no deadline. */
	post<M extends keyof Calls>(method: M, params: Params<M>): void {
		if (this.#connected) this.#send({ method, params, queued: true });
	}

	/** Listens to an event from Lua, and returns the function that stops listening. */
	on<E extends keyof Events>(event: E, listener: (params: Events[E]) => void): () => void {
		this.#events.on(`lua:${event}`, listener);
		return () => this.#events.off(`lua:${event}`, listener);
	}

	close(): void {
		this.#socket.destroy();
	}

	#releaseEarly(): void {
		const early = this.#early ?? [];
		this.#early = undefined;
		for (const emit of early) emit();
	}

	#request<T>(method: string, params: unknown, queued: boolean, options: CallOptions = {}): Promise<T> {
		if (!this.#connected) return Promise.reject(new EditorUnavailable("Neovim has gone away."));
		const { timeout = DEFAULT_TIMEOUT_MS } = options;
		const id = ++this.#lastId;
		const deadline = Number.isFinite(timeout) ? Date.now() + timeout : undefined;
		return new Promise((resolve, reject) => {
			const expire = () => settle(new EditorUnavailable("Neovim did not answer in time. It may be waiting for a key."));
			const timer = deadline === undefined ? undefined : setTimeout(expire, timeout + REPLY_GRACE_MS);
			const settle = (error: Error | undefined, result?: unknown): void => {
				clearTimeout(timer);
				this.#waiting.delete(id);
				if (error) reject(error);
				else resolve(result as T);
			};
			this.#waiting.set(id, settle);
			this.#send({ id, method, params, queued, deadline });
		});
	}

	#send(call: object): void {
		this.#nvim.notify("nvim_exec_lua", ['require("pinion.rpc").receive(...)', [this.#channel, withoutAbsent(call)]]);
	}
}
