// A session as something that outlives /reload, for work that goes on in the background: jobs and peers' messages.
import { AgentSession, type ExtensionAPI, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "./errors.ts";
import { forProcess } from "./lifetimes.ts";

/** Something that a feature keeps for as long as the session. */
interface Resident {
	end(): Promise<void> | void;
}

export class LiveSession {
	readonly session: AgentSession;
	ended = false;
	readonly #residents = new Map<string, Resident>();
	readonly #statuses = new Map<string, string | undefined>();
	/** What the model has yet to be told, by message type. */
	readonly #news = new Map<string, string[]>();
	#reloaded = Promise.withResolvers<void>();
	#lane: Promise<unknown> = Promise.resolve();

	constructor(session: AgentSession) {
		this.session = session;
		this.#reloaded.resolve();
	}

	/** Resolved, except while the session's extensions are being replaced. */
	get ready(): Promise<void> {
		return this.#reloaded.promise;
	}

	/** A context of the extensions as they are now. It must not be kept. */
	async context(): Promise<ExtensionContext> {
		await this.ready;
		return this.session.extensionRunner.createContext();
	}

	find<T extends Resident>(key: string): T | undefined {
		return this.#residents.get(key) as T | undefined;
	}

	/** What is kept under `key`, which is created if need be. */
	keep<T extends Resident>(key: string, create: () => T): T {
		if (!this.#residents.has(key)) this.#residents.set(key, create());
		return this.#residents.get(key) as T;
	}

	async drop(key: string): Promise<void> {
		const resident = this.#residents.get(key);
		this.#residents.delete(key);
		await resident?.end();
	}

	/** Runs `start`, which begins a turn, when nothing else is going on. An abort empties Pi's own queue, but not this. */
	whenIdle<T>(start: () => Promise<T>): Promise<T | undefined> {
		const result = this.#lane.then(async () => {
			let ready: Promise<void>;
			do {
				ready = this.ready;
				await Promise.all([ready, this.session.waitForIdle()]);
			} while (!this.ended && (!this.session.isIdle || ready !== this.ready));
			return this.ended ? undefined : start();
		});
		this.#lane = result.catch(() => {});
		return result;
	}

	/** Tells the model, exactly once, in a turn of its own. News that has gathered meanwhile shares that turn. */
	deliver(customType: string, text: string): void {
		this.#news.set(customType, [...(this.#news.get(customType) ?? []), text]);
		this.whenIdle(() => this.#send(customType, true)).catch((error) => this.notify(messageOf(error), "error"));
	}

	async notify(text: string, level: "info" | "error" = "info"): Promise<void> {
		await this.ready;
		if (!this.ended) this.session.extensionRunner.getUIContext().notify(text, level);
	}

	/** Unlike an extension's own status, it comes back after a reload. */
	setStatus(key: string, text: string | undefined): void {
		this.#statuses.set(key, text);
		if (!this.ended) this.session.extensionRunner.getUIContext().setStatus(key, text);
	}

	suspend(): void {
		this.#reloaded = Promise.withResolvers();
	}

	resume(): void {
		this.#reloaded.resolve();
		for (const [key, text] of this.#statuses) this.setStatus(key, text);
	}

	/** Ends what it keeps, and leaves in the session whatever the model has not been told. */
	async end(): Promise<void> {
		this.ended = true;
		this.#reloaded.resolve();
		await Promise.allSettled([...this.#residents.keys()].map((key) => this.drop(key)));
		for (const customType of this.#news.keys()) await this.#send(customType, false);
	}

	async #send(customType: string, triggerTurn: boolean): Promise<void> {
		const content = this.#news.get(customType)?.join("\n\n");
		this.#news.delete(customType);
		if (content) await this.session.sendCustomMessage({ customType, content, display: true }, { triggerTurn });
	}
}

/** Pi gives an extension no way to its session, so we note each one as it starts its extensions. */
function sessions(): WeakMap<object, LiveSession> {
	return forProcess("live-sessions", () => {
		const known = new WeakMap<object, LiveSession>();
		const { bindExtensions } = AgentSession.prototype;
		AgentSession.prototype.bindExtensions = function (bindings) {
			if (known.get(this.sessionManager)?.session !== this) known.set(this.sessionManager, new LiveSession(this));
			return bindExtensions.call(this, bindings);
		};
		return known;
	});
}

/** Nothing for a session that began before this package was first loaded, by a /reload. */
export function findLive(ctx: ExtensionContext): LiveSession | undefined {
	return sessions().get(ctx.sessionManager);
}

export function requireLive(ctx: ExtensionContext): LiveSession {
	const live = findLive(ctx);
	if (!live) throw new Error("Background work is available from the next session on.");
	return live;
}

/** Follows the session's life. Call it after `Tools` exists, so that our tools are back before work resumes. */
export function followSession(pi: ExtensionAPI): void {
	sessions();
	pi.on("resources_discover", (_event, ctx) => findLive(ctx)?.resume());
	pi.on("session_shutdown", ({ reason }, ctx) =>
		reason === "reload" ? findLive(ctx)?.suspend() : findLive(ctx)?.end(),
	);
}
