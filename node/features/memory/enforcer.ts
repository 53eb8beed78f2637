// Applies a project's rules to each tool call, a subagent's too.
import { createLocalBashOperations, type ExtensionContext, truncateTail } from "@earendil-works/pi-coding-agent";
import { childName } from "../../core/children.ts";
import { messageOf } from "../../core/errors.ts";
import { resolvePath } from "../../core/paths.ts";
import { projectRoot } from "../../core/settings.ts";
import type { Kit } from "../kit.ts";
import { memoryFolder } from "./folder.ts";
import { type Entry, hasRule } from "./reading.ts";
import { type Deed, isTriggered, requiredBefore } from "./rules.ts";
import { type Memory, readMemory } from "./store.ts";

const RUN_SECONDS = 60;

const rulesOf = new WeakMap<Memory, Entry[]>();

function rules(ctx: ExtensionContext): Entry[] {
	const memory = readMemory(memoryFolder(ctx));
	if (!rulesOf.has(memory)) rulesOf.set(memory, memory.entries.filter(hasRule));
	return rulesOf.get(memory) ?? [];
}

export function deedOf({ toolName: tool, input }: { toolName: string; input: object }, ctx: ExtensionContext): Deed {
	const { command, path } = input as { command?: unknown; path?: unknown };
	const writes = (tool === "edit" || tool === "write") && typeof path === "string";
	return {
		tool,
		command: tool === "bash" ? String(command) : undefined,
		paths: writes ? [resolvePath(path, ctx.cwd)] : [],
	};
}

const quoted = (entries: Entry[]): string => entries.map(({ text }) => `"${text}"`).join(", ");

export class Enforcer {
	readonly #kit: Kit;
	/** For the session and each child, the tools that have succeeded and not yet let a command through. */
	readonly #called = new Map<string | undefined, Set<string>>();

	constructor(kit: Kit) {
		this.#kit = kit;
	}

	/** The reason to refuse a call, if there is one. */
	refusal(deed: Deed, ctx: ExtensionContext): string | undefined {
		const { problems, entries } = readMemory(memoryFolder(ctx));
		const [problem] = problems;
		const acts = deed.command !== undefined || deed.paths.length > 0;
		if (problem && acts && entries.some((entry) => entry.enforced && !hasRule(entry)))
			return `The project's rules cannot be checked until the user mends this: ${problem.message}`;
		const blocking = this.#triggered(deed, ctx).filter(({ facts }) => facts.action === "block");
		if (blocking.length > 0) return `Blocked by a project memory: ${quoted(blocking)}`;
		const called = this.#calledBy(ctx);
		const needs = rules(ctx).flatMap((entry) =>
			[requiredBefore(entry.facts, deed.command) ?? []].flat().map((tool) => ({ entry, tool })),
		);
		const unmet = needs.find(({ tool }) => !called.has(tool));
		if (unmet) return `Call ${unmet.tool} first. A project memory says: ${quoted([unmet.entry])}`;
		for (const { tool } of needs) called.delete(tool);
		return undefined;
	}

	/** What to add to the result of a call that has run. `changed` gives the files that it turned out to change. */
	async afterword(
		call: Deed,
		succeeded: boolean,
		changed: () => Promise<string[]>,
		ctx: ExtensionContext,
	): Promise<string[]> {
		if (succeeded) this.#calledBy(ctx).add(call.tool);
		const watchesFiles = rules(ctx).some(({ facts }) => String(facts.trigger).startsWith("file_modified"));
		const deed = { ...call, paths: [...(succeeded ? call.paths : []), ...(watchesFiles ? await changed() : [])] };
		const notes: string[] = [];
		for (const entry of this.#triggered(deed, ctx)) {
			const { action, actionCommand } = entry.facts;
			if (action === "warn") notes.push(`A project memory warns: ${quoted([entry])}`);
			else if (action === "block")
				notes.push(
					`This changed a file that a project memory protects: ${quoted([entry])} Undo that, and tell the user.`,
				);
			else if (succeeded && actionCommand) notes.push(await this.#run(String(actionCommand), entry, ctx));
		}
		return notes;
	}

	#calledBy(ctx: ExtensionContext): Set<string> {
		const called = this.#called.get(childName(ctx)) ?? new Set();
		this.#called.set(childName(ctx), called);
		return called;
	}

	#triggered(deed: Deed, ctx: ExtensionContext): Entry[] {
		return rules(ctx).filter(({ facts }) => isTriggered(facts, deed, projectRoot(ctx.cwd)));
	}

	async #run(command: string, { text, facts }: Entry, ctx: ExtensionContext): Promise<string> {
		const consent = { project: projectRoot(ctx.cwd), kind: "run_after", fields: { trigger: facts.trigger, command } };
		const message = `The memory "${text}" would run this after each ${facts.trigger}:\n\n${command}`;
		if (!(await this.#kit.consent(ctx, consent, { title: "Run a memory's command?", message, signal: ctx.signal }))) {
			return `A project memory would now run \`${command}\`, but the user has not agreed to that.`;
		}
		const chunks: Buffer[] = [];
		const options = {
			onData: (data: Buffer) => chunks.push(data) > 200 && chunks.shift(),
			signal: ctx.signal,
			timeout: RUN_SECONDS,
		};
		const ending = await createLocalBashOperations()
			.exec(command, ctx.cwd, options)
			.then(({ exitCode }) => `exit code ${exitCode}`, messageOf);
		return `A project memory ran \`${command}\` (${ending}):\n${truncateTail(Buffer.concat(chunks).toString(), { maxBytes: 4000 }).content}`;
	}
}
