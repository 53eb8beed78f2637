// One session as a peer. It lives through /reload, until /coms stop or the session's end.

import { randomUUID } from "node:crypto";
import { messageOf } from "../../core/errors.ts";
import { requireAtMost } from "../../core/limits.ts";
import type { LiveSession } from "../../core/live-session.ts";
import { readSettings } from "../../core/settings.ts";
import type { Settings } from "../../core/settings-table.ts";
import { type Listener, listen } from "../../core/sockets.ts";
import type { PeerTasks } from "../peer-tasks.ts";
import { answer } from "./answer.ts";
import { type Entry, online, register, resolveTarget, unregister } from "./directory.ts";
import { askOnce, type Outbound, Outbox } from "./outbox.ts";
import { type Inbound, Queue } from "./queue.ts";
import { serve } from "./server.ts";
import { MOST_CHARACTERS, MOST_FRAME_BYTES, type Params, type Presence, type Settlement } from "./wire.ts";

export type Identity = Omit<Entry, "pid" | "socket">;

/** A message in either direction, with how it ended if it has. */
export interface Exchange extends Pick<Params<"send">, "msg_id" | "prompt" | "conversation_id"> {
	peer: Entry;
	inbound: boolean;
	settlement?: Settlement;
}

const PRESENCE_MS = 1000;
const KEPT_EXCHANGES = 200;
const RECAP = { exchanges: 3, characters: 500 };

export class Station {
	readonly live: LiveSession;
	readonly queue = new Queue();
	readonly outbox: Outbox;
	self: Entry;
	/** Replaced at each reload, by the present extension's. */
	tasks: PeerTasks;
	/** How many peers the present work has passed through since the user last spoke. */
	hops = 0;
	#history: Exchange[] = [];
	#listener: Listener | undefined;

	constructor(live: LiveSession, identity: Identity, tasks: PeerTasks) {
		this.live = live;
		this.self = { ...identity, pid: process.pid, socket: "" };
		this.tasks = tasks;
		this.outbox = new Outbox(identity.id, (message, settlement) => this.#tell(message, settlement));
	}

	/** All that has been said, oldest first, and then what is still under way. */
	get exchanges(): Exchange[] {
		return [
			...this.#history,
			...this.queue.all.map((message) => ({ ...message, peer: message.from, inbound: true })),
			...this.outbox.pending.map((message) => ({ ...message, peer: message.to, inbound: false })),
		];
	}

	async start(): Promise<void> {
		this.#listener = await listen("coms", (peer) => serve(this, peer), MOST_FRAME_BYTES);
		this.self.socket = this.#listener.path;
		await register(this.self);
		this.live.setStatus("pinion-coms", `📡 ${this.self.name}`);
	}

	async end(): Promise<void> {
		for (const message of this.queue.all)
			this.queue.settle(message, { status: "failed", text: "The peer stopped coms before it answered." });
		this.outbox.close();
		this.live.setStatus("pinion-coms", undefined);
		// Lets those last words out.
		await unregister(this.self).finally(() => this.#listener?.close());
	}

	presence(): Presence {
		const { session } = this.live;
		const model = session.model ? `${session.model.provider}/${session.model.id}` : "no model";
		return {
			state: session.isIdle ? "idle" : "working",
			model,
			context: session.getContextUsage()?.percent ?? undefined,
			queued: this.queue.waiting.length,
		};
	}

	/** The other peers. One that is too busy to say how it is has no `presence`. */
	peers(project: string, withExplicit: boolean): Promise<(Entry & { presence?: Presence })[]> {
		const isWanted = (entry: Entry) =>
			entry.id !== this.self.id && (project === "*" || entry.project === project) && (withExplicit || !entry.explicit);
		const look = async (entry: Entry) => ({
			...entry,
			presence: await askOnce<Presence>(entry, "presence", {}, PRESENCE_MS).catch(() => undefined),
		});
		return Promise.all(online().filter(isWanted).map(look));
	}

	find(target: string): Entry {
		return resolveTarget(target, this.self);
	}

	async send(
		target: string,
		fields: Omit<Params<"send">, "msg_id" | "conversation_id" | "hops"> & { conversation_id?: string },
		byUser = false,
	): Promise<string> {
		const to = this.find(target);
		// A frame over the limit would close the connection, and fail every other message on it.
		requireAtMost(MOST_CHARACTERS, "A prompt", fields.prompt);
		requireAtMost(MOST_CHARACTERS, "A response_schema", fields.response_schema);
		const hops = byUser ? 0 : this.hops;
		if (!byUser && this.queue.processing?.from.id === to.id)
			throw new Error(`You are answering ${to.name}: your final text goes to it. Do not send.`);
		const { coms_timeout_ms } = await this.#checkHops(hops);
		const msg_id = randomUUID().slice(0, 13);
		const conversation_id = fields.conversation_id ?? msg_id;
		const acknowledgement = await this.outbox.send(
			{ ...fields, msg_id, conversation_id, hops, to, byUser },
			coms_timeout_ms,
		);
		return `Sent to ${to.name}: msg_id ${msg_id}, conversation_id ${conversation_id}. ${acknowledgement}`;
	}

	async receive(message: Inbound): Promise<string> {
		await this.#checkHops(message.hops);
		this.queue.checkRoom(message.msg_id);
		const { tasks, report, from } = message;
		const created = tasks && (await this.tasks(await this.live.context(), from, { verb: "create", tasks, report }));
		if (created) message.prompt += `\n\n${from.name} has added to your task list:\n${created}`;
		this.queue.add(message);
		// Each message books one turn, which takes whichever is first by then.
		void this.live.whenIdle(() => this.#answerNext());
		return [`Queued at position ${this.queue.waiting.length}.`, created].filter(Boolean).join("\n");
	}

	record({ msg_id, prompt, conversation_id, peer, inbound, settlement }: Exchange): void {
		this.#history = [
			...this.#history.slice(1 - KEPT_EXCHANGES),
			{ msg_id, prompt, conversation_id, peer, inbound, settlement },
		];
	}

	async #checkHops(hops: number): Promise<Settings> {
		const settings = readSettings(await this.live.context()).values;
		if (hops >= settings.coms_max_hops)
			throw new Error(`This work has passed through ${hops} peers, which is the limit. Finish it here.`);
		return settings;
	}

	async #answerNext(): Promise<void> {
		const message = this.queue.next();
		if (!message) return;
		this.hops = message.hops + 1;
		const cut = (text = "") => text.slice(0, RECAP.characters).toWellFormed();
		const earlier = this.#history.filter(
			({ peer, conversation_id }) => peer.id === message.from.id && conversation_id === message.conversation_id,
		);
		const recap = earlier
			.slice(-RECAP.exchanges)
			.map(({ prompt, settlement }) => `Q: ${cut(prompt)}\nA: ${cut(settlement?.text)}`);
		const settlement = await answer(this.live.session, message, recap.join("\n")).catch(
			(error): Settlement => ({ status: "failed", text: messageOf(error) }),
		);
		this.queue.settle(message, settlement);
	}

	#tell(message: Outbound, settlement: Settlement): void {
		const { to, msg_id, conversation_id, byUser } = message;
		this.record({ ...message, peer: to, inbound: false, settlement });
		const news = `[${settlement.status === "answered" ? "reply from" : `${settlement.status}:`} ${to.name}, msg_id ${msg_id}, conversation_id ${conversation_id}] ${settlement.text}`;
		if (byUser) void this.live.notify(news);
		// Whoever cleared it has been told by their own call.
		else if (settlement.status !== "cleared") this.live.deliver("coms-reply", news);
	}
}
