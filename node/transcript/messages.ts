// The blocks for everything but tool calls.

import { parseSkillBlock } from "@earendil-works/pi-coding-agent";
import { labelOfAttachment } from "../core/mentions.ts";
import { countOf } from "../core/words.ts";
import { ansi } from "./ansi.ts";
import type { Block, Drawing } from "./block.ts";
import { Markdown, markdown } from "./markdown.ts";
import { indented, joined, lineByLine, oneLine, plain, row, type Section, shaded } from "./sections.ts";

export type Level = "info" | "warning" | "error";
export type Content = string | readonly { type: string; text?: string }[];

const MARKS: Record<Level, [mark: string, group: string]> = {
	info: ["·", "PinionInfo"],
	warning: ["!", "PinionWarning"],
	error: ["✗", "PinionError"],
};
/** A longer message from an extension starts folded. */
const OPEN_LINES = 20;

/** The text of a message or result, with a stand-in for each image. */
export function textOf(content: Content): string {
	return typeof content === "string" ? content : content.map((part) => part.text ?? `[${part.type}]`).join("\n");
}

/** A provider's error without the JSON around its message, or the codes of a timeout. */
export function inWords(error: string): string {
	if (/UND_ERR_(BODY|HEADERS)_TIMEOUT|^Request timed out/.test(error)) return "the provider stopped answering.";
	if (error.includes("UND_ERR_SOCKET")) return "the provider closed the connection.";
	const [, status = "", json = ""] = /^([^{]*)(\{.*\})\s*$/s.exec(error) ?? [];
	try {
		const body = JSON.parse(json);
		const message = body.error?.message ?? body.message;
		return typeof message === "string" ? `${status}${message}` : error;
	} catch {
		return error;
	}
}

export function notice(text: string, level: Level = "info"): Block {
	const [mark, group] = MARKS[level];
	const body = () => (text.includes("\x1b") ? ansi(text) : plain(text, level === "info" ? undefined : group));
	return { compact: true, draw: () => ({ section: indented(body(), mark, group) }) };
}

export function userMessage(content: Content): Block {
	return {
		draw() {
			const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
			const labels = parts.map((part) => labelOfAttachment(part.text ?? ""));
			const firstAttachment = labels.findIndex(Boolean);
			const text = textOf(firstAttachment < 0 ? parts : parts.slice(0, firstAttachment));
			const skill = parseSkillBlock(text);
			const shown = skill ? `/skill:${skill.name} ${skill.userMessage ?? ""}` : text;
			const attached = labels.flatMap((label) => (label ? row([`+ ${oneLine(label)}`, "PinionMuted"]) : []));
			const body = joined([markdown(shown), ...attached]);
			return { section: shaded(indented(body, "❯", "PinionUserMark"), "PinionUser") };
		},
	};
}

/** Text under a title, which is all that shows while it is folded. */
export function titled(title: string, text: string, fold?: Drawing["fold"]): Block {
	return {
		draw() {
			const body = indented(markdown(text));
			return {
				section: joined([row(["◆ ", "PinionInfo"], [oneLine(title), "PinionTool"]), body]),
				fold: fold ?? (body.lines.length > OPEN_LINES ? "closed" : "open"),
			};
		},
	};
}

/** What an extension's renderer draws, or `otherwise` when there is none. */
export function rendered(render: (expanded: boolean) => Section | undefined, otherwise?: Block): Block {
	return {
		draw() {
			const section = render(this.expanded ?? false);
			return section ? { section } : (otherwise?.draw() ?? { section: joined([]) });
		},
	};
}

/** The model's text or thinking, which grows while it streams. */
export class Prose implements Block {
	readonly compact: boolean;
	readonly #thinking: boolean;
	/** The text as it streams in, or the whole of it once finished. */
	#source: Markdown | string | undefined;

	constructor(thinking: boolean, finished?: string) {
		this.compact = thinking;
		this.#thinking = thinking;
		this.#source = finished;
	}

	append(piece: string): void {
		this.#source ??= new Markdown();
		if (typeof this.#source !== "string") this.#source.append(piece);
	}

	/** Takes the final text, which an extension may have changed. */
	finish(text: string): void {
		this.#source = text;
	}

	draw(): Drawing {
		const source = this.#source ?? "";
		const finished = typeof source === "string";
		const section = finished ? markdown(source) : source.section();
		if (!this.#thinking || section.lines.length === 0) return { section };
		const title = finished ? `Thought (${countOf(section.lines.length, "line")})` : "Thinking…";
		const body = lineByLine(section.lines, (line) => [[0, line.length, "PinionThinking"]]);
		return { section: joined([row([`∴ ${title}`, "PinionThinking"]), body]), fold: finished ? "closed" : undefined };
	}
}
