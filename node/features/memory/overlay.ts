// /memory
import { messageOf } from "../../core/errors.ts";
import { ask, choose, onRow } from "../../views/dialogs.ts";
import type { Views } from "../../views/types.ts";
import type { Change } from "./changing.ts";
import { openProposals, showProposals } from "./deciding.ts";
import { type Entry, flawOf, hasRule } from "./reading.ts";
import { ranked } from "./recall.ts";
import { describeRule } from "./rules.ts";
import { NO_RULE } from "./scores.ts";
import { type Memory, readMemory } from "./store.ts";
import { scoreLine } from "./tools.ts";
import { entryText } from "./topics.ts";

function detailsOf(entry: Entry): string {
	const { history = [], derivedFrom, informs, sourceSession } = entry.facts;
	const origin = [
		sourceSession && `session ${sourceSession}`,
		derivedFrom,
		informs?.length && `informs ${informs.join(", ")}`,
	].filter(Boolean);
	const earlier = history.map(({ text }) => `Was: ${text}`);
	const flaw = flawOf(entry);
	return [
		entry.text,
		scoreLine(entry),
		flaw ? `Not enforced. ${flaw}` : describeRule(entry.facts),
		origin.join("; "),
		...earlier,
	]
		.filter(Boolean)
		.join("\n");
}

export async function showMemory(views: Views, folder: string, change: Change): Promise<void> {
	const changeRow = ({ text, category }: Entry, step: (memory: Memory, entry: Entry) => void) =>
		change((memory) => step(memory, memory.get(text, category)));
	function validate(text: string): string | undefined {
		try {
			entryText(text);
			return undefined;
		} catch (error) {
			return messageOf(error);
		}
	}
	async function edit(row: Entry): Promise<void> {
		const text = await ask(views, { title: `Edit this ${row.category}`, value: row.text, validate });
		if (text !== undefined) await changeRow(row, (memory, entry) => memory.update(entry, { text }));
	}
	async function remove(row: Entry): Promise<void> {
		const choices = [
			{ label: "Delete it", value: "entry" },
			...(hasRule(row) || row.enforced ? [{ label: "Keep it, and stop enforcing it", value: "rule" }] : []),
		];
		const what = await choose(views, { title: "Delete this memory?", message: row.text, choices });
		if (what)
			await changeRow(row, (memory, entry) =>
				what === "entry" ? memory.remove(entry) : memory.update(entry, { facts: NO_RULE }),
			);
	}
	await views.show<Entry, void>({
		kind: "list",
		title: "Project memory",
		empty: "There are no memories yet. Ask the agent to remember something.",
		rows: () => readMemory(folder).entries.toSorted((a, b) => b.score - a.score),
		id: ({ category, text }) => `${category} ${text}`,
		cells: (entry) => [
			{ text: entry.category, style: "muted" },
			flawOf(entry)
				? { text: "not enforced", style: "warning" }
				: { text: [entry.pinned && "pinned", hasRule(entry) && "rule"].filter(Boolean).join(" "), style: "accent" },
			entry.text,
		],
		filter(rows, query) {
			const word = query.trim().toLowerCase();
			const labelled = rows.filter(
				(row) =>
					row.category === word ||
					(word === "pinned" && row.pinned) ||
					(word === "rule" && (hasRule(row) || row.enforced)),
			);
			const containing = rows.filter(({ text }) => text.toLowerCase().includes(word));
			return [...new Set([...labelled, ...containing, ...ranked(readMemory(folder), query, [])])];
		},
		preview: detailsOf,
		previewLines: 5,
		status: () =>
			openProposals(folder).length > 0
				? [{ text: `${openProposals(folder).length} proposed for your decision`, style: "warning" }]
				: [],
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "edit" }, edit),
			onRow({ name: "pin", keys: ["<C-t>"], label: "pin" }, (row) =>
				changeRow(row, (memory, entry) => memory.update(entry, { pinned: !entry.pinned })),
			),
			onRow({ name: "delete", keys: ["<C-x>"], label: "delete" }, remove),
			{ name: "proposals", keys: ["<Tab>"], label: "proposals", run: () => showProposals(views, folder, change) },
		],
	});
}
