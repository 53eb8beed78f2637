// What may be someone else's work is reverted with the rest only on the user's word.
import { displayPath } from "../../../core/paths.ts";
import { countOf } from "../../../core/words.ts";
import { choose } from "../../../views/dialogs.ts";
import type { Views } from "../../../views/types.ts";
import { certainOf } from "../../../workspace/pending.ts";
import { type Entry, entriesOf } from "./entries.ts";

/** Which of the entries to revert, if the user goes on. */
export async function toRevert(entries: Entry[], cwd: string, views: Views): Promise<Entry[] | undefined> {
	const changes = [...new Set(entries.map(({ change }) => change))];
	const doubted = [...new Set(entries.flatMap(({ change, isUncertain }) => (isUncertain ? change : [])))];
	if (doubted.length === 0) return entries;
	const listed = doubted.map(({ path, uncertain }) => `  ${displayPath(path, cwd)}  (${uncertain})`);
	const isAll = await choose(views, {
		title: "Revert the uncertain changes too?",
		message: [
			`Another program or person may have made those in ${countOf(doubted.length, "file")}:`,
			"",
			...listed,
		].join("\n"),
		choices: [
			{ label: "Leave them", value: false },
			{ label: "Revert them too", value: true },
		],
	});
	if (isAll === undefined) return undefined;
	if (isAll) return entries;
	return certainOf(changes).flatMap((change) => entriesOf(change, cwd));
}
