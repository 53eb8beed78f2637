// The `*** Begin Patch` format.
import { NekError } from "../command.ts";
import { quote } from "../output.ts";
import { type Chunk, type Operation, type Patch, patchLine, startChunk } from "./types.ts";

const HEADER = /^\*\*\* (Add|Delete|Update) File: *(\S.*)$/;

/** The input's lines, without a heredoc's wrapper that reached us as text. */
function unwrapped(input: string): string[] {
	const lines = input.trim().split(/\r?\n/);
	const isWrapped = /^<<(['"]?)EOF\1$/.test(lines[0]?.trim() ?? "") && lines.at(-1)?.trim() === "EOF";
	return isWrapped ? lines.slice(1, -1) : lines;
}

export function isEnvelope(input: string): boolean {
	return /^\s*(<<\S+\s+)?\*\*\* (Begin Patch|(Add|Delete|Update) File:)/.test(input);
}

function misplaced(line: string, path: string | undefined, advice: string): NekError {
	return new NekError(`unexpected line ${quote(line)}${path ? ` under ${path}` : ""}. ${advice}`);
}

function withoutTrailingBlanks(body: string[]): string[] {
	return body.slice(0, body.findLastIndex((line) => line.trim() !== "" || line.startsWith(" ")) + 1);
}

function addition(to: string, body: string[]): Operation {
	const stray = body.find((line) => !line.startsWith("+"));
	if (stray !== undefined) throw misplaced(stray, to, "Start each line of a new file with +.");
	return { to, chunks: [{ lines: body.map((line) => ({ sign: "+", text: line.slice(1) })) }] };
}

function update(from: string, body: string[]): Operation {
	const moved = /^\*\*\* Move to: *(\S.*)$/.exec(body[0]?.trimEnd() ?? "")?.[1];
	const chunks: Chunk[] = [];
	for (const line of body.slice(moved ? 1 : 0)) {
		const chunk = chunks.at(-1);
		const parsed = patchLine(line);
		if (line.startsWith("@@")) chunks.push(startChunk(line));
		else if (chunk?.atEnd) {
			if (line.trim() !== "") throw misplaced(line, from, "After *** End of File, start a new hunk with @@.");
		} else if (chunk && line.trimEnd() === "*** End of File") chunk.atEnd = true;
		else if (!parsed) throw misplaced(line, from, "Start each line of a hunk with a space, - or +.");
		else if (chunk) chunk.lines.push(parsed);
		else if (line !== "") chunks.push({ lines: [parsed] });
	}
	if ((chunks.length === 0 && !moved) || chunks.some(({ lines }) => lines.length === 0))
		throw new NekError(`${from} has an empty hunk. Follow each @@ with lines that start with a space, - or +.`);
	return { from, to: moved ?? from, chunks };
}

export function parseEnvelope(input: string): Patch {
	const [first, ...lines] = unwrapped(input);
	if (first?.trim() !== "*** Begin Patch") throw new NekError("start the patch with the line *** Begin Patch.");
	if (lines.pop()?.trim() !== "*** End Patch") throw new NekError("end the patch with the line *** End Patch.");
	if (lines[0]?.trim().startsWith("*** Environment ID:")) lines.shift();

	const sections: { verb: string; path: string; body: string[] }[] = [];
	for (const line of lines) {
		const section = sections.at(-1);
		// In an update, a leading space makes a line of context.
		const [, verb, path] = HEADER.exec(section?.verb === "Update" ? line.trimEnd() : line.trim()) ?? [];
		if (verb && path) sections.push({ verb, path, body: [] });
		else if (section) section.body.push(line);
		else if (line.trim() !== "") throw misplaced(line, undefined, "Name a file first, as in *** Update File: PATH.");
	}
	if (sections.length === 0) throw new NekError("the patch is empty. Name a file, as in *** Update File: PATH.");

	const operations = sections.map(({ verb, path, body }) => {
		if (verb === "Add") return addition(path, withoutTrailingBlanks(body));
		if (verb === "Update") return update(path, withoutTrailingBlanks(body));
		const stray = body.find((line) => line.trim() !== "");
		if (stray !== undefined) throw misplaced(stray, path, "*** Delete File takes no lines.");
		return { from: path, chunks: [] };
	});
	return { format: "envelope", operations };
}
