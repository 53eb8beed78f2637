// Answers one connection's requests. Whose they are is settled once, at its `hello`.
import { Check, Errors } from "typebox/value";
import { ErrorCodes, ResponseError } from "vscode-jsonrpc/node";
import { messageOf } from "../../core/errors.ts";
import type { Peer } from "../../core/sockets.ts";
import { type Entry, online } from "./directory.ts";
import { askOnce } from "./outbox.ts";
import type { Inbound } from "./queue.ts";
import type { Station } from "./station.ts";
import { type Method, type Params, REQUESTS, SETTLED } from "./wire.ts";

export function serve(station: Station, peer: Peer): void {
	const { queue } = station;
	let known: Entry | undefined;
	const brought = new Set<Inbound>();
	/** Requests are taken in the order in which they were sent. */
	let lane: Promise<unknown> = Promise.resolve();

	function sender(): Entry {
		if (!known) throw new Error("Say hello first.");
		return known;
	}

	const handlers: { [M in Method]: (params: Params<M>) => unknown } = {
		presence: () => station.presence(),
		vouch: ({ nonce }) => station.outbox.nonces.has(nonce),
		async hello({ id, nonce }) {
			const entry = online().find((other) => other.id === id);
			if (known || !entry || !(await askOnce(entry, "vouch", { nonce })))
				throw new Error("That peer does not vouch for this connection.");
			known = entry;
		},
		async send(params) {
			const message: Inbound = {
				...params,
				from: sender(),
				at: Date.now(),
				settle(settlement) {
					brought.delete(message);
					station.record({ ...message, peer: message.from, inbound: true, settlement });
					if (!peer.gone.aborted)
						peer.rpc.sendNotification(SETTLED, { msg_id: params.msg_id, ...settlement }).catch(() => {});
				},
			};
			const acknowledgement = await station.receive(message);
			brought.add(message);
			return acknowledgement;
		},
		withdraw: ({ msg_id }) =>
			queue.settle(queue.own(sender().id, msg_id), { status: "cleared", text: "Its sender withdrew it." }),
		inspect: () => queue.inspect(sender().id),
		places: () => queue.places(sender().id),
		clear: ({ preview_id }) => queue.clear(sender().id, preview_id),
		delete: ({ preview_id, msg_id }) => queue.clear(sender().id, preview_id, msg_id),
		edit({ msg_id, new_content }) {
			queue.own(sender().id, msg_id).prompt = new_content;
			return `Replaced the text of ${msg_id}.`;
		},
		prioritize({ msg_id }) {
			queue.prioritize(queue.own(sender().id, msg_id));
			return `${msg_id} is now first in the queue.`;
		},
		task: async (request) => station.tasks(await station.live.context(), sender(), request),
	};

	async function handle(method: string, params: unknown): Promise<unknown> {
		try {
			if (!Object.hasOwn(REQUESTS, method)) throw new Error(`There is no request "${method}".`);
			const shape = REQUESTS[method as Method];
			const [flaw] = Check(shape, params) ? [] : Errors(shape, params);
			if (flaw) throw new Error(`Bad ${method} request: ${flaw.instancePath.slice(1)} ${flaw.message}`);
			return await handlers[method as Method](params as never);
		} catch (error) {
			return new ResponseError(ErrorCodes.InvalidRequest, messageOf(error));
		}
	}

	peer.rpc.onRequest((method, params) => (lane = lane.then(() => handle(method, params))));
	peer.gone.addEventListener("abort", () => {
		// Nobody is left to answer. One that is in progress runs to its end.
		void lane.then(() => {
			for (const message of queue.waiting.filter((each) => brought.has(each)))
				queue.settle(message, { status: "cleared", text: "Its sender went offline." });
		});
	});
}
