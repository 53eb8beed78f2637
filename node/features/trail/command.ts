// /trail: the map's answers for people.

import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { countOf } from "../../core/words.ts";
import { clip } from "../../views/lines.ts";
import type { Kit } from "../kit.ts";
import { isReference } from "./answers.ts";
import type { TrailSession } from "./session.ts";
import { BLAST_DEPTH } from "./tools.ts";

/** In the quickfix list, and printed. */
const [LISTED_HITS, PRINTED_HITS] = [20, 10];
const LISTED_WIDTH = 90;
const USAGE = "/trail <question> finds code, and /trail blast lists what the current diff affects.";

export async function runCommand(
	kit: Kit,
	trail: TrailSession,
	question: string,
	ctx: ExtensionContext,
): Promise<void> {
	if (!question) return ctx.ui.notify(USAGE, "info");
	trail.touch();
	const { root, rows, text } = await (question === "blast"
		? trail.blastRadius(ctx, BLAST_DEPTH)
		: trail.findCode(ctx, question, kit.editor() ? LISTED_HITS : PRINTED_HITS));
	const editor = kit.editor();
	// A row that wraps hides where the next one starts.
	const width = (process.stdout.columns ?? Number.POSITIVE_INFINITY) - 2;
	if (!editor)
		return ctx.ui.notify(
			text
				.split("\n")
				.map((line) => clip(line, width))
				.join("\n"),
			"info",
		);
	const places = rows
		.filter(isReference)
		.map(({ path, line, text }) => ({ path: join(root, path), lnum: line, text: clip(text, LISTED_WIDTH) }));
	await editor.change("editor.quickfix.show", { name: "trail", title: `Trail: ${question}`, places });
	// Headings introduce rows, which are in the list now.
	const notes = rows.filter((row) => !isReference(row) && !row.endsWith(":"));
	const summary = places.length > 0 ? [`${countOf(places.length, "place")} in the quickfix list.`] : [];
	ctx.ui.notify([...summary, ...notes].join("\n"), "info");
}
