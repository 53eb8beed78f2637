import { statSync } from "node:fs";
import { resolvePath } from "../core/paths.ts";
import type { ChatEvents } from "../editor/protocol/chat.ts";
import type { Place } from "../transcript/block.ts";
import type { Chat } from "./chat.ts";

/** A path, then a line as compilers, links and tracebacks write it. */
const REFERENCE = /(?<path>[^\s"'`()<>[\]{}:,;#*|]+)(?:(?::|#L|\(|", line )(?<line>\d+)(?:[:,](?<column>\d+))?)?/g;
const QUOTED = /[`"'](?<path>[^`"':]+)(?::(?<line>\d+))?[^`"']*[`"']/g;

/** The places that a line of text may name, nearest to `column` first. */
export function placesIn(text: string, column: number): Place[] {
	const distance = ({ index, 0: match }: RegExpExecArray) =>
		Math.max(index - column, column - index - match.length + 1, 0);
	return [...text.matchAll(REFERENCE), ...text.matchAll(QUOTED)]
		.sort((a, b) => distance(a) - distance(b))
		.flatMap(({ groups: { path = "", line, column } = {} }) =>
			[path, path.replace(/^(?:@|[ab]\/)|[.!?]+$/g, "")].map((candidate) => ({
				path: candidate,
				line: Number(line) || undefined,
				column: Number(column) || undefined,
			})),
		);
}

function isFile(path: string): boolean {
	try {
		return statSync(path).isFile();
	} catch {
		return false;
	}
}

/** Opens the file that the transcript names at the cursor. */
export function jump(chat: Chat, { row, before, after }: ChatEvents["chat.jump"]): void {
	const ofBlock = chat.display.transcript.at(row)?.place;
	const place = [...(ofBlock ? [ofBlock] : []), ...placesIn(before + after, before.length)]
		.map((candidate) => ({ ...candidate, path: resolvePath(candidate.path, chat.cwd) }))
		.find(({ path }) => isFile(path));
	if (place) chat.editor.post("chat.remote.jump", place);
}
