// A subagent's tool calls pass through its parent's extensions, with a context that says whose they are.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

const CHILD = Symbol.for("pinion.child");

export function markAsChild(ctx: ExtensionContext, name: string): void {
	Reflect.set(ctx, CHILD, name);
}

/** The name of the subagent that this context stands for, if it does. */
export function childName(ctx: ExtensionContext): string | undefined {
	return Reflect.get(ctx, CHILD);
}
