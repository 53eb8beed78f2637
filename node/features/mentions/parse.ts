import { findFences } from "../../core/fences.ts";
import { isMentionName, type MentionName } from "../../core/mentions.ts";

export type Mention = { typed: string } & (
	| { kind: MentionName }
	| { kind: "lines"; path: string; first: number; last: number }
	| { kind: "image"; path: string }
);

/** After `@`: a quoted path or a word. Pi's own interface pastes an image as the bare path of a file so named. */
const CANDIDATE = /(?<=^|[\s([])@("[^"\n]+"\S*|\S+)|(?<=^|\s)[^\s/]*(\/\S*\/pi-clipboard-[\da-f-]{36}\.[a-z]{3,4})/g;
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;
const CLOSING = ".,;:!?)]'";

/** A line without its inline code. */
function withoutCode(line: string): string {
	const runs = [...line.matchAll(/`+/g)];
	const lastOfLength = new Map(runs.map((run, index) => [run[0].length, index]));
	let [kept, from, open] = ["", 0, 0];
	for (const [index, run] of runs.entries()) {
		const { length } = run[0];
		if (open === length) [from, open] = [run.index + length, 0];
		else if (!open && lastOfLength.get(length) !== index)
			[kept, open] = [`${kept}${line.slice(from, run.index)}\`\``, length];
	}
	return kept + line.slice(from);
}

function prose(text: string): string {
	const lines = text.split(/\r?\n/);
	for (const { open, close } of findFences(lines)) lines.fill("", open, close + 1);
	return lines.map(withoutCode).join("\n");
}

function mentionOf(candidate: string): Mention | undefined {
	let end = candidate.length;
	while (end > 0 && CLOSING.includes(candidate.charAt(end - 1))) end--;
	const word = candidate.slice(0, end).replace(/['’]s$/, "");
	const [typed, name] = [`@${word}`, word.toLowerCase()];
	if (isMentionName(name)) return { typed, kind: name };
	const [, written = word, first, last = first] = /^(.+):(\d+)(?:[-–](\d+))?$/.exec(word) ?? [];
	const path = written.replace(/^"(.*)"$/, "$1");
	if (first) return { typed, kind: "lines", path, first: Number(first), last: Number(last) };
	return IMAGE.test(path) && !path.includes("://") ? { typed, kind: "image", path } : undefined;
}

/** Each mention in a prompt, once. A plain `@path` is none: the model reads that file itself. */
export function parseMentions(text: string): Mention[] {
	const found = [...prose(text).matchAll(CANDIDATE)].flatMap(([, word, pasted = ""]): Mention | [] =>
		word ? (mentionOf(word) ?? []) : { typed: pasted, kind: "image", path: pasted },
	);
	return [...new Map(found.map((mention) => [mention.typed, mention])).values()];
}
