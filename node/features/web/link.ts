// A session's connection to the server. It sends only a summary; the browser asks for the rest at its own pace.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { ResponseError } from "vscode-jsonrpc/node";
import { messageOf } from "../../core/errors.ts";
import { findLive } from "../../core/live-session.ts";
import { displayPath } from "../../core/paths.ts";
import { projectRoot } from "../../core/settings.ts";
import { connect, type Peer } from "../../core/sockets.ts";
import { readState } from "../../core/state.ts";
import { textOf } from "../../transcript/messages.ts";
import type { Journal } from "../../workspace/journal/journal.ts";
import type { Kit, Overview } from "../kit.ts";
import { handlersFor } from "./acts.ts";
import { addressFile } from "./address.ts";
import type { Page, Summary } from "./wire.ts";

export interface Surroundings {
	kit: Kit;
	overview: Overview;
	ctx: ExtensionContext;
	journal(ctx: ExtensionContext): Promise<Journal>;
	hasDialog(): boolean;
}

const REPORT_MS = 100;
/** Pi orders the footer by these keys. */
const STATUS_KEYS: Record<Page, string> = { pidiff: "8-diff", pidash: "9-pidash" };

export class Link {
	readonly #around: Surroundings;
	#peer: Peer | undefined;
	#joining: Promise<unknown> | undefined;
	#timer: NodeJS.Timeout | undefined;
	/** What takes a walk through the whole session, and so is not worked out for each delta. */
	#figures: Pick<Summary, "name" | "cost" | "context"> | undefined;
	#ended = false;

	constructor(around: Surroundings) {
		this.#around = around;
	}

	/** The running server, which is joined if need be. */
	async server(): Promise<Peer | undefined> {
		if (!this.#peer) {
			// An address may be that of a server that was killed.
			this.#joining ??= this.#join()
				.catch(() => undefined)
				.finally(() => (this.#joining = undefined));
			await this.#joining;
		}
		return this.#peer;
	}

	readonly changed = (): void => {
		if (this.#peer) this.#timer ??= setTimeout(() => this.#report(), REPORT_MS).unref();
	};

	end(): void {
		if (this.#peer) this.#showServed([]);
		this.#ended = true;
		this.#peer?.close();
	}

	async #join(): Promise<void> {
		const { ctx, overview } = this.#around;
		const peer = await connect(String(readState(addressFile()).socket));
		const live = this.#ended ? undefined : findLive(ctx);
		if (!live) return peer.close();
		const handlers: [string, (params: never) => unknown][] = Object.entries(handlersFor(this.#around, live, peer.gone));
		for (const [name, handler] of handlers) {
			peer.rpc.onRequest(name, async (params: unknown) => {
				try {
					return await handler(params as never);
				} catch (error) {
					return new ResponseError(1, messageOf(error));
				}
			});
		}
		peer.rpc.onNotification("serving", ({ pages }: { pages: Page[] }) => this.#showServed(pages));
		const unsubscribe = live.session.subscribe(({ type }) => {
			if (!type.endsWith("_update")) this.#figures = undefined;
			this.changed();
		});
		const moved = this.#around.kit.pi.on("session_tree", this.changed);
		const switched = this.#around.kit.pi.on("model_select", this.changed);
		overview.asked.on("change", this.changed);
		peer.gone.addEventListener("abort", () => {
			for (const stop of [unsubscribe, moved, switched]) stop();
			overview.asked.off("change", this.changed);
			this.#peer = undefined;
			this.#showServed([]);
		});
		this.#peer = peer;
		this.#figures = undefined;
		this.#report();
	}

	/** Names in the footer each page on which this session can be seen. */
	#showServed(pages: Page[]): void {
		if (this.#ended) return;
		const { ctx, kit } = this.#around;
		const settings = kit.settings(ctx);
		for (const page of ["pidiff", "pidash"] as const) {
			const isShown = pages.includes(page) && settings[`${page}_enable`];
			ctx.ui.setStatus(STATUS_KEYS[page], isShown ? `🌐 ${page}` : undefined);
		}
	}

	#report(): void {
		this.#timer = undefined;
		const { ctx, overview, hasDialog, kit } = this.#around;
		const session = this.#ended ? undefined : findLive(ctx)?.session;
		if (!session) return;
		const first = session.messages.find((message) => message.role === "user");
		this.#figures ??= {
			name: session.sessionName ?? (first ? textOf(first.content).slice(0, 80) : "New session"),
			cost: session.getSessionStats().cost,
			context: session.getContextUsage()?.percent ?? undefined,
		};
		const questions = overview.asked.list();
		const summary: Summary = {
			...this.#figures,
			id: session.sessionId,
			cwd: ctx.cwd,
			project: displayPath(projectRoot(ctx.cwd)),
			state: questions.length > 0 || hasDialog() ? "waiting" : session.isIdle ? "idle" : "working",
			model: session.model ? `${session.model.provider}/${session.model.id}` : "",
			thinking: session.thinkingLevel,
			queued: [...session.getSteeringMessages(), ...session.getFollowUpMessages()],
			questions,
			revision: crypto.randomUUID(),
		};
		const { pidash_enable: pidash, pidiff_enable: pidiff } = kit.settings(ctx);
		this.#peer?.rpc.sendNotification("summary", { summary, allows: { pidash, pidiff } }).catch(() => {});
	}
}
