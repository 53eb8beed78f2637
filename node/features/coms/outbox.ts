// This peer's connections to others, and the messages that it has sent on them. Each of those settles once.
import { randomUUID } from "node:crypto";
import { ErrorCodes, ResponseError } from "vscode-jsonrpc/node";
import { connect, type Peer } from "../../core/sockets.ts";
import type { Entry } from "./directory.ts";
import { type Method, type Params, type Places, SETTLED, type Settlement } from "./wire.ts";

export interface Outbound extends Params<"send"> {
	to: Entry;
	/** Whether the user wrote it, so that no model waits for the answer. */
	byUser: boolean;
	settlement?: Settlement;
	timer?: NodeJS.Timeout;
}

const ANSWER_MS = 10_000;
const PLACES_MS = 400;
/** Settled messages are kept for `coms_get` until there are more than this. */
const KEPT = 500;

export async function request<R>(peer: Peer, method: Method, params: object, timeout = ANSWER_MS): Promise<R> {
	const late = Promise.withResolvers<never>();
	const timer = setTimeout(() => late.reject(new Error("The peer did not answer in time.")), timeout);
	try {
		return await Promise.race([peer.rpc.sendRequest<R>(method, params), late.promise]);
	} catch (error) {
		// A write to a peer that has just died fails before its connection closes.
		const isUnsent = error instanceof ResponseError && error.code === ErrorCodes.MessageWriteError;
		throw peer.gone.aborted || isUnsent ? new Error("The peer has gone offline.") : error;
	} finally {
		clearTimeout(timer);
	}
}

/** A request that needs no `hello`, on a connection of its own. */
export async function askOnce<R>(entry: Entry, method: Method, params: object, timeout?: number): Promise<R> {
	const peer = await connect(entry.socket);
	return request<R>(peer, method, params, timeout).finally(peer.close);
}

export class Outbox {
	readonly messages = new Map<string, Outbound>();
	/** The nonces of our `hello`s that are under way. */
	readonly nonces = new Set<string>();
	readonly #id: string;
	readonly #onSettled: (message: Outbound, settlement: Settlement) => void;
	readonly #connections = new Map<string, Promise<Peer>>();

	constructor(id: string, onSettled: (message: Outbound, settlement: Settlement) => void) {
		this.#id = id;
		this.#onSettled = onSettled;
	}

	get pending(): Outbound[] {
		return [...this.messages.values()].filter(({ settlement }) => !settlement);
	}

	async ask<M extends Method>(to: Entry, method: M, params: Params<M>): Promise<string> {
		const connection = this.#connections.get(to.socket) ?? this.#connect(to);
		this.#connections.set(to.socket, connection);
		return request(await connection, method, params);
	}

	/** Where the pending messages stand on their peers. Those on a peer that does not answer are left out. */
	async places(): Promise<Places> {
		const asking = [...this.#connections]
			.filter(([socket]) => this.pending.some(({ to }) => to.socket === socket))
			.map(([, connection]) =>
				connection.then((peer) => request<Places>(peer, "places", {}, PLACES_MS)).catch(() => ({})),
			);
		return Object.assign({}, ...(await Promise.all(asking)));
	}

	/** Resolves with the peer's acknowledgement. If it rejects, the message was not taken and will not settle. */
	async send(message: Outbound, timeoutMs: number): Promise<string> {
		const { to, byUser, ...params } = message;
		// Its answer can be read before its acknowledgement is acted on.
		this.messages.set(message.msg_id, message);
		const excess = [...this.messages.values()].filter(({ settlement }) => settlement).slice(0, -KEPT);
		for (const { msg_id } of excess) this.messages.delete(msg_id);
		const acknowledgement = await this.ask(to, "send", params).catch((error) => {
			if (message.settlement) return "It ended at once.";
			this.messages.delete(message.msg_id);
			this.#withdraw(message);
			throw error;
		});
		const late = { status: "timed out", text: `No answer came in ${timeoutMs / 1000} s.` } as const;
		if (!message.settlement) message.timer = setTimeout(() => this.giveUp(message, late), timeoutMs).unref();
		return acknowledgement;
	}

	giveUp(message: Outbound, settlement: Settlement): void {
		this.#settle(message.msg_id, settlement);
		this.#withdraw(message);
	}

	close(): void {
		for (const { msg_id } of this.pending)
			this.#settle(msg_id, { status: "failed", text: "Coms was stopped here before the answer came." });
		for (const connection of this.#connections.values())
			connection.then(
				(peer) => peer.close(),
				() => {},
			);
	}

	/** If this fails, the message is in progress or its peer has gone. */
	#withdraw({ to, msg_id }: Outbound): void {
		if (this.#connections.has(to.socket)) this.ask(to, "withdraw", { msg_id }).catch(() => {});
	}

	#settle(id: string, settlement: Settlement, socket?: string): void {
		const message = this.messages.get(id);
		if (!message || message.settlement || (socket && socket !== message.to.socket)) return;
		clearTimeout(message.timer);
		message.settlement = settlement;
		this.#onSettled(message, settlement);
	}

	async #connect({ socket, name }: Entry): Promise<Peer> {
		const nonce = randomUUID();
		const peer = await connect(socket).catch(() => {
			this.#connections.delete(socket);
			throw new Error(`${name} has gone offline.`);
		});
		peer.rpc.onNotification(SETTLED, ({ msg_id, status, text }) => this.#settle(msg_id, { status, text }, socket));
		peer.gone.addEventListener("abort", () => {
			this.#connections.delete(socket);
			const settlement = { status: "failed", text: "The peer went offline before it answered." } as const;
			for (const { msg_id } of this.pending) this.#settle(msg_id, settlement, socket);
		});
		this.nonces.add(nonce);
		try {
			await request(peer, "hello", { id: this.#id, nonce });
			return peer;
		} catch (error) {
			peer.close();
			throw error;
		} finally {
			this.nonces.delete(nonce);
		}
	}
}
