// A session that opened as another Pi's takes no entries. No event comes before /name or /model, and Pi's own UI would
// die of an error in their place, so they are caught as they are written.
import type { AgentSession, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { forProcess } from "../../core/lifetimes.ts";

const keptEntries = forProcess("kept-entries", () => new WeakMap<object, SessionEntry[]>());

/** The user's entries that wait for a session that can take them. They outlive a /reload. */
export function keptOf({ sessionManager }: ExtensionContext): SessionEntry[] {
	const kept = keptEntries.get(sessionManager) ?? [];
	keptEntries.set(sessionManager, kept);
	return kept;
}

/** What a user can add without a prompt. */
function isUsers(entry: SessionEntry): boolean {
	if (entry.type === "message") return entry.message.role === "bashExecution";
	return ["session_info", "model_change", "thinking_level_change"].includes(entry.type);
}

interface Holder {
	isFree(): boolean;
	/** Told of each entry that was not written, and whether it was kept. */
	onRefused(entry: SessionEntry, isKept: boolean): void;
}

export class Guard {
	isUp = true;
	readonly #kept: SessionEntry[];
	readonly #manager: ExtensionContext["sessionManager"] & { _appendEntry(entry: SessionEntry): void };
	readonly #append: (entry: SessionEntry) => void;
	readonly #nameOf: () => string | undefined;
	readonly #holder: Holder;

	constructor(ctx: ExtensionContext, holder: Holder) {
		this.#manager = ctx.sessionManager as never;
		this.#append = this.#manager._appendEntry;
		this.#holder = holder;
		this.#kept = keptOf(ctx);
		this.#nameOf = this.#manager.getSessionName;
		// Pi's /name reads the name back, and warns if it differs.
		this.#manager.getSessionName = () =>
			this.#kept.findLast((entry) => entry.type === "session_info")?.name ?? this.#nameOf.call(this.#manager);
		this.#manager._appendEntry = (entry) => {
			if (this.liftIfFree()) return this.#write(entry);
			if (isUsers(entry)) this.#kept.push(entry);
			holder.onRefused(entry, isUsers(entry));
		};
	}

	/** Once the session is ours and up to date, it gets what was kept. */
	liftIfFree(): boolean {
		if (!this.#holder.isFree()) return false;
		this.remove();
		for (const entry of this.#kept.splice(0)) this.#write(entry);
		return true;
	}

	remove(): void {
		this.#manager._appendEntry = this.#append;
		this.#manager.getSessionName = this.#nameOf;
		this.isUp = false;
	}

	#write(entry: SessionEntry): void {
		this.#manager._appendEntry({ ...entry, parentId: this.#manager.getLeafId() });
	}
}

/** Does again, in a fork or a reloaded session, what the kept entries record. A `!` command is not run again. */
export async function carryOver(kept: SessionEntry[], session: AgentSession): Promise<void> {
	for (const entry of kept) {
		if (entry.type === "session_info") session.setSessionName(entry.name ?? "");
		else if (entry.type === "thinking_level_change") session.setThinkingLevel(entry.thinkingLevel as never);
		else if (entry.type === "model_change") {
			const model = session.modelRuntime.getModel(entry.provider, entry.modelId);
			if (model) await session.setModel(model);
		} else if (entry.type === "message" && entry.message.role === "bashExecution") {
			session.recordBashResult(entry.message.command, entry.message, entry.message);
		}
	}
}
