// The messages that wait for this peer, first in first out. A sender can touch only its own, and only while they wait.
import { randomUUID } from "node:crypto";
import type { Entry } from "./directory.ts";
import { MOST_QUEUED, type Params, type Places, type Settlement } from "./wire.ts";

export interface Inbound extends Params<"send"> {
	from: Entry;
	at: number;
	/** Tells the sender. The queue calls it once. */
	settle(settlement: Settlement): void;
}

const PREVIEW_MS = 5 * 60_000;
const MOST_PREVIEWS = 20;

export class Queue {
	waiting: Inbound[] = [];
	processing: Inbound | undefined;
	readonly #previews = new Map<string, { sender: string; ids: string[]; at: number }>();

	get all(): Inbound[] {
		return this.processing ? [this.processing, ...this.waiting] : this.waiting;
	}

	/** Throws if `add` would not do. */
	checkRoom(msg_id: string): void {
		if (this.waiting.length >= MOST_QUEUED)
			throw new Error(`queue_full: the peer already has ${MOST_QUEUED} messages waiting.`);
		if (this.all.some((message) => message.msg_id === msg_id)) throw new Error("The peer already has that message.");
	}

	add(message: Inbound): void {
		this.waiting.push(message);
	}

	next(): Inbound | undefined {
		this.processing = this.waiting.shift();
		return this.processing;
	}

	/** Ends a message, unless it has ended already. */
	settle(message: Inbound, settlement: Settlement): void {
		if (!this.all.includes(message)) return;
		this.waiting = this.waiting.filter((other) => other !== message);
		if (this.processing === message) this.processing = undefined;
		message.settle(settlement);
	}

	places(sender: string): Places {
		const own = this.all.filter(({ from }) => from.id === sender);
		return Object.fromEntries(own.map((message) => [message.msg_id, this.waiting.indexOf(message) + 1]));
	}

	inspect(sender: string): string {
		const own = this.waiting.filter(({ from }) => from.id === sender);
		const id = randomUUID().slice(0, 8);
		const older = [...this.#previews].filter(([, preview]) => preview.sender === sender);
		for (const [spent] of older.slice(0, 1 - MOST_PREVIEWS)) this.#previews.delete(spent);
		this.#previews.set(id, { sender, ids: own.map(({ msg_id }) => msg_id), at: Date.now() });
		const line = (message: Inbound) => {
			const state =
				message === this.processing ? "processing" : `queued at position ${this.waiting.indexOf(message) + 1}`;
			return `${message.msg_id} from ${message.from.name}, ${Math.round((Date.now() - message.at) / 1000)}s old, ${state}`;
		};
		return [
			`preview_id ${id} covers ${own.length} queued, once, for 5 minutes.`,
			...this.all.filter(({ from }) => from.id === sender).map(line),
		].join("\n");
	}

	/** Clears all that a preview showed, or with `only` that one of them. */
	clear(sender: string, previewId: string, only?: string): string {
		const preview = this.#previews.get(previewId);
		if (preview?.sender !== sender || Date.now() - preview.at > PREVIEW_MS)
			throw new Error("invalid_preview: call coms_queue_inspect again.");
		if (only && !preview.ids.includes(only))
			throw new Error(`not_found: that preview does not show ${only} as queued.`);
		this.#previews.delete(previewId);
		const ids = only ? [only] : preview.ids;
		const messages = this.waiting.filter(({ msg_id }) => ids.includes(msg_id));
		if (messages.length < ids.length)
			throw new Error("preview_stale: a message has left the queue since, so nothing was cleared.");
		for (const message of messages) this.settle(message, { status: "cleared", text: "Its sender cleared it." });
		return `Cleared ${ids.join(", ") || "nothing"}.`;
	}

	own(sender: string, id: string): Inbound {
		const message = this.waiting.find(({ msg_id }) => msg_id === id);
		if (!message) throw new Error(`not_found: ${id} is not waiting; it may be in progress or answered.`);
		if (message.from.id !== sender) throw new Error(`not_owned: you did not send ${id}.`);
		return message;
	}

	prioritize(message: Inbound): void {
		this.waiting = [message, ...this.waiting.filter((other) => other !== message)];
	}
}
