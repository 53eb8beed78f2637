// The one socket of this process, on which every session's shells call.
import { messageOf } from "../../core/errors.ts";
import { type Held, hold } from "../../core/lifetimes.ts";
import { type Listener, listen, type Peer } from "../../core/sockets.ts";
import { type Call, MAX_CALL_BYTES, METHOD, type Reply, SOCKET_VARIABLE } from "../../nek/protocol.ts";

/** Answers one call. `gone` aborts if nek ends first. */
export type Serve = (call: Call, gone: AbortSignal) => unknown;

export class NekServer {
	/** By session id, or by the id of a running `!` command. A session removes its own when it ends. */
	readonly callers = new Map<string, Serve>();
	#listening?: Promise<Listener>;

	/** Makes sure that shells started from now on find the socket. */
	async open(): Promise<void> {
		const accept = ({ rpc, gone }: Peer) => rpc.onRequest(METHOD, (call: Call) => this.#reply(call, gone));
		this.#listening ??= listen("nek", accept, MAX_CALL_BYTES);
		process.env[SOCKET_VARIABLE] = (await this.#listening).path;
	}

	async close(): Promise<void> {
		(await this.#listening?.catch(() => undefined))?.close();
	}

	async #reply(call: Call, gone: AbortSignal): Promise<Reply> {
		const serve = call.callers.map((id) => this.callers.get(id)).find(Boolean);
		try {
			return { answer: await serve?.(call, gone) };
		} catch (error) {
			return { refusal: messageOf(error) };
		}
	}
}

export function holdServer(): Held<NekServer> {
	return hold(
		"nek-server",
		() => new NekServer(),
		(server) => server.close(),
	);
}
