// The messages that tell the model how its image jobs ended.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

const TYPE = "nekopi:image-job";

export interface News {
	content: string;
	details: { id: string; out: string; status: string; result?: string };
}

export class FollowUps {
	readonly #pi: ExtensionAPI;
	readonly #ctx: ExtensionContext;
	/** Those that were put behind the running turn. */
	readonly #queued: News[] = [];

	constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
		this.#pi = pi;
		this.#ctx = ctx;
	}

	send(news: News): void {
		if (!this.#ctx.isIdle()) this.#queued.push(news);
		this.#pi.sendMessage({ ...news, customType: TYPE, display: true }, { triggerTurn: true, deliverAs: "followUp" });
	}

	/** Stopping a turn empties Pi's queue. What was in it is left for the next turn, and starts none. */
	keepDropped(): void {
		for (const news of this.#queued.splice(0)) {
			const isTold = this.#ctx.sessionManager
				.getBranch()
				.some((entry) => entry.type === "custom_message" && entry.content === news.content);
			if (!isTold) this.#pi.sendMessage({ ...news, customType: TYPE, display: true }, { triggerTurn: false });
		}
	}
}
