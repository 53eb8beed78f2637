// A subagent's tool calls pass through its parent's extensions, with a context that says whose they are.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

const CHILD = Symbol.for("pinion.child");

export function markAsChild(ctx: ExtensionContext, child: { name: string; tools: string[] }): void {
	Reflect.set(ctx, CHILD, child);
}

/** The name of the subagent that this context stands for, if it does. */
export function childName(ctx: ExtensionContext): string | undefined {
	return Reflect.get(ctx, CHILD)?.name;
}

/** That subagent's tools. */
export function childTools(ctx: ExtensionContext): string[] | undefined {
	return Reflect.get(ctx, CHILD)?.tools;
}
