// The sessions that have joined, each with its latest summary.
import { EventEmitter, once } from "node:events";
import type { Peer } from "../../../core/sockets.ts";
import type { Acts, Errands, Page, Summary } from "../wire.ts";

type Requests = Acts & Errands;
interface Member {
	summary: Summary;
	/** The pages that its settings let it appear on. */
	allows: Record<Page, boolean>;
}

const WAIT_MS = 25_000;
const ENDED = "That session has ended.";

export class Hub extends EventEmitter<{ change: [] }> {
	pages: Page[] = [];
	#revision = 0;
	readonly #members = new Map<Peer, Member>();

	constructor() {
		super();
		this.setMaxListeners(0).on("change", () => this.#revision++);
	}

	serve(pages: Page[]): void {
		this.pages = [...new Set(pages)];
		for (const peer of this.#members.keys()) this.#tellPages(peer);
		this.emit("change");
	}

	admit(peer: Peer): void {
		peer.rpc.onNotification("summary", (member: Member) => {
			if (!this.#members.has(peer)) this.#tellPages(peer);
			this.#members.set(peer, member);
			this.emit("change");
		});
		peer.gone.addEventListener("abort", () => this.#members.delete(peer) && this.emit("change"));
	}

	list(page?: Page): Summary[] {
		const members = [...this.#members.values()].filter(({ allows }) => !page || allows[page]);
		// What is being said belongs to pidash, which this session may have switched off.
		return members.map(({ summary }) => (page === "pidiff" ? { ...summary, queued: [], questions: [] } : summary));
	}

	/** Waits for news if the caller has the latest. A browser that stalls simply asks later. */
	async news(page: Page, known: number): Promise<{ revision: number; sessions: Summary[] }> {
		if (known === this.#revision) await once(this, "change", { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
		return { revision: this.#revision, sessions: this.list(page) };
	}

	session(page: Page, id: string) {
		const [peer, member] =
			[...this.#members].findLast(([, { summary, allows }]) => summary.id === id && allows[page]) ?? [];
		if (!peer || !member) throw new Error(ENDED);
		const ask = <K extends keyof Requests>(name: K, params: Parameters<Requests[K]>[0]) =>
			peer.rpc.sendRequest<ReturnType<Requests[K]>>(name, params).catch((error) => {
				throw peer.gone.aborted ? new Error(ENDED) : error;
			});
		return { cwd: member.summary.cwd, ask };
	}

	#tellPages(peer: Peer): void {
		peer.rpc.sendNotification("serving", { pages: this.pages }).catch(() => {});
	}
}

export type Session = ReturnType<Hub["session"]>;
