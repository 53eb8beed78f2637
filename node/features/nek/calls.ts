// A session's running bash calls, and what nek has asked to add to their results.
import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionContext, ToolResultEvent, ToolResultEventResult } from "@earendil-works/pi-coding-agent";
import { isInside } from "../../core/paths.ts";
import { realPath } from "../../workspace/disk.ts";

/** An image, or with none a failure. */
interface Addition {
	/** What nek printed about it. */
	label: string;
	image?: ImageContent;
	/** The calls that it may belong to. */
	owners: Set<string>;
}

export interface BashCall {
	id: string;
	command: string;
	/** A subagent's has its own folder and name. */
	ctx: ExtensionContext;
}

export class BashCalls {
	readonly #running = new Map<string, BashCall>();
	#additions: Addition[] = [];

	begin(call: BashCall): void {
		this.#running.set(call.id, call);
	}

	/**
	 * The calls that may have run a nek with these arguments in this folder. A shell knows its session but not its call,
	 * since for that its command would have to be rewritten under other extensions' checks.
	 */
	likely(cwd: string, [verb, ...args]: string[]): BashCall[] {
		const verbsIn = (command: string) => [...command.matchAll(/\bnek(?:ocli)?\s+(\w+)/g)].map(([, word]) => word);
		const clues: ((call: BashCall) => boolean)[] = [
			({ command }) => verbsIn(command).some((word) => word === verb),
			// A call that names no nek may run a script that does.
			({ command }) => verbsIn(command).length === 0,
			({ ctx }) => isInside(realPath(ctx.cwd), cwd),
			({ command }) => args.every((arg) => command.includes(arg)),
		];
		return clues.reduce((calls, clue) => (calls.some(clue) ? calls.filter(clue) : calls), [...this.#running.values()]);
	}

	/** It goes to the one of these calls whose output has the label, or else to the last of them to end. */
	add(calls: BashCall[], label: string, image?: ImageContent): boolean {
		const owners = new Set(calls.map(({ id }) => id).filter((id) => this.#running.has(id)));
		if (owners.size > 0) this.#additions.push({ label, image, owners });
		return owners.size > 0;
	}

	finish({ toolCallId, content, structuredContent, isError }: ToolResultEvent): ToolResultEventResult | undefined {
		if (!this.#running.has(toolCallId)) return undefined;
		const output = content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
		const own = this.#additions.filter(
			({ label, owners }) => owners.has(toolCallId) && (owners.size === 1 || output.includes(label)),
		);
		for (const { owners } of own) owners.clear();
		this.forget(toolCallId);
		if (own.length === 0) return undefined;
		// Not every provider is told of `isError`, so a failure that was redirected away is stated too.
		const added = own.flatMap(({ label, image }): ToolResultEvent["content"] => {
			if (image) return [image];
			return output.includes(label) ? [] : [{ type: "text", text: `[nek failed: ${label}]` }];
		});
		return { content: [...content, ...added], structuredContent, isError: isError || own.some(({ image }) => !image) };
	}

	forget(id: string): void {
		this.#running.delete(id);
		for (const { owners } of this.#additions) owners.delete(id);
		this.#additions = this.#additions.filter(({ owners }) => owners.size > 0);
	}
}
