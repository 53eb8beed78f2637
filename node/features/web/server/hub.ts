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
		this.emit("change");
	}

	admit(peer: Peer): void {
		peer.rpc.onNotification("summary", (member: Member) => {
			this.#members.set(peer, member);
			this.emit("change");
		});
		peer.gone.addEventListener("abort", () => this.#members.delete(peer) && this.emit("change"));
	}

	list(page?: Page): Summary[] {
		return [...this.#members.values()].filter(({ allows }) => !page || allows[page]).map(({ summary }) => summary);
	}

	/** Waits for news if the caller has the latest. A browser that stalls simply asks later. */
	async news(page: Page, known: number): Promise<{ revision: number; sessions: Summary[] }> {
		if (known === this.#revision) await once(this, "change", { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
		return { revision: this.#revision, sessions: this.list(page) };
	}

	session(page: Page, id: string) {
		const [peer, member] =
			[...this.#members].findLast(([, { summary, allows }]) => summary.id === id && allows[page]) ?? [];
		if (!peer || !member) throw new Error("That session has ended.");
		const ask = <K extends keyof Requests>(name: K, params: Parameters<Requests[K]>[0]) =>
			peer.rpc.sendRequest<ReturnType<Requests[K]>>(name, params);
		return { cwd: member.summary.cwd, ask };
	}
}

export type Session = ReturnType<Hub["session"]>;
