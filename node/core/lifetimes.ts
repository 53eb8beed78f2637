// State that outlives an extension instance. Pi runs every extension factory again on reload, new, fork and resume,
// and may evaluate this module again too, so the registry sits on `globalThis`. Nothing kept here may hold a `ctx`.

interface Slot {
	value: unknown;
	holders: number;
}

const REGISTRY = Symbol.for("pinion.lifetimes");
const scope = globalThis as { [REGISTRY]?: Map<string, Slot> };
scope[REGISTRY] ??= new Map();
const slots = scope[REGISTRY];

export interface Held<T> {
	readonly value: T;
	/** Gives up this hold. The last one to go disposes of the value. Calling it again does nothing. */
	release(): Promise<void>;
}

/** Holds the value stored under `key`, creating it for the first holder. Put a session id or project in the key. */
export function hold<T>(key: string, create: () => T, dispose?: (value: T) => void | Promise<void>): Held<T> {
	const slot = slots.get(key) ?? { value: create(), holders: 0 };
	slots.set(key, slot);
	slot.holders++;
	let released = false;
	return {
		value: slot.value as T,
		async release() {
			if (released) return;
			released = true;
			if (--slot.holders > 0) return;
			slots.delete(key);
			await dispose?.(slot.value as T);
		},
	};
}

/** The value under `key` that lives as long as the process. */
export function forProcess<T>(key: string, create: () => T): T {
	return hold(key, create).value;
}
