// What is about to be written, for the user to read.
import { displayPath } from "../../core/paths.ts";
import { isLink, sameMode } from "../../workspace/disk.ts";
import { diffLines, type Hunk, splitLines } from "../../workspace/lines.ts";
import type { Edit } from "../../workspace/plan.ts";
import { decode } from "../../workspace/text.ts";

const CONTEXT = 3;

export interface Diff {
	name: string;
	text: string;
	/** What changes, without the lines around it. It stays the same while the user types elsewhere in the file. */
	essence: string;
}

const marked = (mark: string, lines: string[]): string =>
	lines.map((line) => mark + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`)).join("");

/** Hunks in groups whose context lines touch. */
function neighbours(hunks: Hunk[]): Hunk[][] {
	const groups: Hunk[][] = [];
	for (const [index, hunk] of hunks.entries()) {
		if (hunk.start - (hunks[index - 1]?.end ?? Number.NEGATIVE_INFINITY) > 2 * CONTEXT) groups.push([]);
		groups.at(-1)?.push(hunk);
	}
	return groups;
}

export function diffOf(name: string, before: string, after: string, fact = ""): Diff {
	const old = splitLines(before);
	const hunks = diffLines(old, splitLines(after));
	const change = ({ start, end, lines }: Hunk) => marked("-", old.slice(start, end)) + marked("+", lines);
	const sections = neighbours(hunks).map((group) => {
		let at = Math.max(0, (group[0]?.start ?? 0) - CONTEXT);
		let text = `@@ line ${at + 1} @@\n`;
		for (const hunk of group) {
			text += marked(" ", old.slice(at, hunk.start)) + change(hunk);
			at = hunk.end;
		}
		return text + marked(" ", old.slice(at, at + CONTEXT));
	});
	const heading = `=== ${name}${fact && ` (${fact})`}\n`;
	return { name, text: heading + sections.join(""), essence: heading + hunks.map(change).join("") };
}

export function diffOfEdit(edit: Edit, cwd: string): Diff {
	const { file } = edit;
	const name = displayPath(file.path, cwd);
	if ("text" in edit) return diffOf(name, file.text ?? "", edit.text, file.text === undefined ? "new file" : "");
	const { content } = edit;
	const [before = "", after = ""] = [file.disk, content].map((each) => each && decode(each.bytes).text);
	const isBinary = before.includes("\0") || after.includes("\0");
	const facts = [
		!file.disk && "new file",
		!content && "deleted",
		content && isLink(content) && "link",
		content && file.disk && !sameMode(content, file.disk) && "mode changed",
		isBinary && `binary, ${content?.bytes.length ?? 0} bytes`,
	];
	return diffOf(name, isBinary ? "" : before, isBinary ? "" : after, facts.filter(Boolean).join(", "));
}
