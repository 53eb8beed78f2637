import { extname } from "node:path";
import { displayPath } from "../core/paths.ts";
import { countOf } from "../core/words.ts";
import { ansi } from "./ansi.ts";
import type { Block, Drawing, Place } from "./block.ts";
import { type Content, textOf } from "./messages.ts";
import { indented, joined, lineByLine, oneLine, plain, row, type Section, toLines, WHOLE_ROW } from "./sections.ts";
import { code } from "./syntax.ts";

export interface ToolResult {
	content: Content;
	details?: unknown;
}

/** The lines of output that show while a call runs. */
const LIVE_LINES = 8;
/** Calls whose result the user made: a `!command`, and an answer to a question. */
const USERS_OWN = new Set(["!", "ask_user"]);
/** One of those, a diff or an error starts unfolded up to this length. */
const OPEN_LINES = 40;
/** Pi's own tools stop well short of this. Of any other's output, the rest is only in the session file. */
const MOST_CHARACTERS = 500_000;
const DIFF_GROUPS: Record<string, string> = { "+": "PinionDiffAdd", "-": "PinionDiffDelete" };

function stringAt(record: unknown, key: string): string | undefined {
	const value = typeof record === "object" && record !== null ? Reflect.get(record, key) : undefined;
	return typeof value === "string" ? value : undefined;
}

/** The first text of each item, for a call whose arguments are lists: the agents of a chain, say. */
function listed(args: object): string {
	const items = Object.values(args).filter(Array.isArray).flat();
	const texts = items.map((item) => (typeof item === "object" ? Object.values(item ?? {}) : [item]));
	return texts.flatMap((values) => values.find((value) => typeof value === "string") ?? []).join(", ");
}

function lastLines(text: string): string {
	return text.slice(-4000).trimEnd().split("\n").slice(-LIVE_LINES).join("\n");
}

/** Pi's diff, whose lines are a sign, a line number and the text. */
function diff(text: string): Section {
	return lineByLine(toLines(text), (line) => {
		const group = DIFF_GROUPS[line.charAt(0)];
		return group ? [[0, WHOLE_ROW, group]] : [[0, /^[\s\d.]*/.exec(line)?.[0].length ?? 0, "PinionMuted"]];
	});
}

/** A tool call from its first streamed argument to its result. The user's `!command` is one too, named "!". */
export class ToolCall implements Block {
	readonly compact = true;
	expanded?: boolean;
	id = "";
	name = "";
	args: Record<string, unknown> = {};
	stage: "streaming" | "waiting" | "running" | "done" | "failed" = "streaming";
	result?: ToolResult;
	durationMs?: number;
	readonly #cwd: string;
	readonly #render: (call: ToolCall) => Section | undefined;

	/** `render` gives an extension's own drawing of the call, if it has one. */
	constructor(cwd: string, render: (call: ToolCall) => Section | undefined) {
		this.#cwd = cwd;
		this.#render = render;
	}

	get finished(): boolean {
		return this.stage === "done" || this.stage === "failed";
	}

	draw(): Drawing {
		const custom = this.#render(this);
		if (custom) return { section: indented(custom, ...this.#mark()) };
		const output = textOf(this.result?.content ?? "").trimEnd();
		if (!this.finished) {
			const live = lastLines(output || (stringAt(this.args, "content") ?? ""));
			return { section: joined([this.#header(""), ...(live ? [indented(ansi(live))] : [])]) };
		}
		const changes = this.stage === "done" ? this.#changes() : undefined;
		const body = changes ? diff(changes) : this.#output(output);
		const open = (changes || this.stage === "failed" || USERS_OWN.has(this.name)) && body.lines.length <= OPEN_LINES;
		const count = (sign: string) => body.lines.filter((line) => line.startsWith(sign)).length;
		const note = changes ? `+${count("+")} -${count("-")}` : open ? "" : countOf(body.lines.length, "line");
		return {
			section: joined([this.#header(note), indented(body)]),
			fold: open ? "open" : "closed",
			placeAt: (index) => this.#place(index, changes ? body.lines : undefined),
		};
	}

	#mark(): [mark: string, group: string] {
		if (this.stage === "failed") return ["✗", "PinionError"];
		return this.stage === "done" ? ["✓", "PinionSuccess"] : ["●", "PinionBusy"];
	}

	#header(note: string): Section {
		const path = stringAt(this.args, "path");
		const words = Object.values(this.args).filter((value) => typeof value === "string" || typeof value === "number");
		const shownPath = path?.startsWith("/") ? displayPath(path, this.#cwd) : path;
		const subject = stringAt(this.args, "command") ?? [stringAt(this.args, "pattern"), shownPath].join(" ").trim();
		return row(
			this.#mark(),
			[` ${oneLine(this.name)} `, "PinionTool"],
			[oneLine(subject || [...words, listed(this.args)].join(" ").trim())],
			[note && `  ${note}`, "PinionMuted"],
		);
	}

	#changes(): string | undefined {
		const content = this.name === "write" ? stringAt(this.args, "content") : undefined;
		const added = content?.replace(/\n$/, "").split("\n");
		return stringAt(this.result?.details, "diff") ?? added?.map((line, index) => `+${index + 1} ${line}`).join("\n");
	}

	#output(whole: string): Section {
		const output = whole.slice(0, MOST_CHARACTERS);
		const command = stringAt(this.args, "command");
		const isSource = this.name === "read" && this.stage === "done";
		const sections = [
			// The header holds only a short command in full.
			command && oneLine(command) !== command.trim() && code(toLines(command), "bash"),
			output && (isSource ? code(toLines(output), extname(stringAt(this.args, "path") ?? "").slice(1)) : ansi(output)),
			whole !== output && plain(`… ${countOf(whole.length - output.length, "more character")}`, "PinionMuted"),
		];
		return joined(sections.filter((section) => typeof section === "object"));
	}

	#place(index: number, diffLines?: readonly string[]): Place | undefined {
		const path = stringAt(this.args, "path");
		if (!path) return undefined;
		if (diffLines) {
			const line = index > 0 ? diffLines[index - 1] : diffLines.find((text) => /^[+-]/.test(text));
			return { path, line: Number.parseInt(line?.slice(1) ?? "", 10) || undefined };
		}
		return this.name === "read" ? { path, line: Number(this.args.offset ?? 1) + Math.max(index - 1, 0) } : undefined;
	}
}
