// The map-first gate: after a prompt for which the map has pointers, the turn's first look at the code goes through it.
import { basename, join, relative } from "node:path";
import type { ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { isInside } from "../../core/paths.ts";
import { realPath } from "../../workspace/disk.ts";
import { hitRow, print } from "./answers.ts";
import type { CodeMap } from "./map/code-map.ts";
import { stampOf } from "./map/store.ts";
import { type Hit, isWithin, rank } from "./rank.ts";
import { toolPath } from "./scope.ts";
import { picksOtherFiles, searchedBy } from "./shell.ts";

const POINTERS_MESSAGE = "trail-pointers";
const MOST_POINTERS = 3;
/** A hit with less of the prompt in it than this is noise. */
const LEAST_COVERAGE = 0.3;
const MOST_PROMPT_CHARACTERS = 2000;
/** A search's time goes with the number of files that have each of its terms. This many take about 30 ms. */
const MOST_LOOKUPS = 6000;
/** As many as a prompt may wait for, which take about 15 ms. */
const QUICK_LOOKUPS = 2000;

/** The absolute paths that a call reads or searches. */
function visitedBy({ toolName, input }: ToolCallEvent, cwd: string): string[] {
	const { path = ".", command, glob, pattern } = input as Record<string, string | undefined>;
	if (toolName === "bash") return searchedBy(command ?? "", cwd);
	const filter = toolName === "find" ? pattern : glob;
	return filter && picksOtherFiles(filter) ? [] : [toolPath(path, cwd)];
}

/** Whether the user has written a file's name, or attached the file, anywhere in the conversation. */
function isNamed(path: string, prompt: string, ctx: ExtensionContext): boolean {
	const name = basename(path)
		.toLowerCase()
		.replace(/[^\p{L}\p{N}]/gu, "\\$&");
	const mention = new RegExp(`(?<![\\w.-])${name}(?!\\w)`, "i");
	const mentions = (content: string | { type: string; text?: string }[]) =>
		typeof content === "string" ? mention.test(content) : content.some(({ text = "" }) => mention.test(text));
	return (
		mention.test(prompt) ||
		ctx.sessionManager.getBranch().some((entry) => {
			if (entry.type === "custom_message") return entry.customType !== POINTERS_MESSAGE && mentions(entry.content);
			return entry.type === "message" && entry.message.role === "user" && mentions(entry.message.content);
		})
	);
}

/** One prompt's gate. */
export class Gate {
	readonly #map: CodeMap;
	readonly #prompt: string;
	readonly #question: string;
	#hits?: Hit[];
	#isOpen = false;
	#hasPointed = false;

	constructor(map: CodeMap, prompt: string) {
		this.#map = map;
		this.#prompt = prompt;
		this.#question = prompt.slice(0, MOST_PROMPT_CHARACTERS);
	}

	get isQuick(): boolean {
		return this.#map.peek((store) => isWithin(store, this.#question, QUICK_LOOKUPS)) === true;
	}

	/** Finds the prompt's best hits, once. The map is taken as it is: this waits for no update. */
	search(): void {
		this.#hits ??= this.#map.peek((store) =>
			rank(store, this.#question, MOST_POINTERS, "", MOST_LOOKUPS).filter(
				({ path, coverage }) => coverage >= LEAST_COVERAGE && store.stamp(path) === stampOf(this.#map.root, path),
			),
		);
	}

	/** The pointers as a message for the model, unless it has had them. */
	message(cwd: string) {
		const pointers = this.#hasPointed ? undefined : this.#pointers(cwd);
		if (!pointers) return undefined;
		this.#hasPointed = true;
		const content = `The code map suggests these places for the last prompt:\n${pointers}`;
		return { customType: POINTERS_MESSAGE, content, display: false };
	}

	/** Those hits as text, or nothing. */
	#pointers(cwd: string): string | undefined {
		this.search();
		return this.#hits?.length ? print(this.#hits.map(hitRow), this.#map.root, realPath(cwd)) : undefined;
	}

	/** Why a read or search must wait, if it must. */
	refusal(event: ToolCallEvent, ctx: ExtensionContext): string | undefined {
		if (this.#isOpen) return undefined;
		const { root } = this.#map;
		const visited = visitedBy(event, ctx.cwd)
			.map(realPath)
			.filter((path) => isInside(root, path));
		const scopes = visited.map((path) => relative(root, path));
		const mapped = this.#map.peek((store) => scopes.filter((scope) => store.paths(scope, 1).length > 0));
		const pointers = mapped?.length ? this.#pointers(ctx.cwd) : undefined;
		// A map that is finished later in the turn does not start to block.
		this.#isOpen = !mapped || (mapped.length > 0 && !pointers);
		if (!mapped || !pointers) return undefined;
		this.#isOpen = event.toolName === "read" && this.#hits?.some(({ path }) => path === mapped[0]) === true;
		const isExempt = (scope: string) => stampOf(root, scope) && isNamed(join(root, scope), this.#prompt, ctx);
		if (this.#isOpen || mapped.every(isExempt)) return undefined;
		this.#hasPointed = true;
		return `Use the code map first: call trail_find_code with a query for what you seek, or read one of these. After that, reads and searches run as usual.\n${pointers}`;
	}
}
