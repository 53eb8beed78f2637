// /memory
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ask, choose, onRow } from "../../views/dialogs.ts";
import type { Views } from "../../views/types.ts";
import type { Change } from "./changing.ts";
import { type Proposal, proposalsOf, settleProposal } from "./proposals.ts";
import { ranked } from "./recall.ts";
import { describeRule, parseRule } from "./rules.ts";
import { type Entry, hasRule, type Memory, readMemory } from "./store.ts";
import { scoreLine } from "./tools.ts";
import { type Category, entryText } from "./topics.ts";

const NO_RULE = { trigger: undefined, action: undefined, actionCommand: undefined, verifier: undefined };

function detailsOf(entry: Entry): string {
	const { history = [], derivedFrom, informs, sourceSession } = entry.facts;
	const origin = [
		sourceSession && `session ${sourceSession}`,
		derivedFrom,
		informs?.length && `informs ${informs.join(", ")}`,
	].filter(Boolean);
	const earlier = history.map(({ text }) => `Was: ${text}`);
	return [entry.text, scoreLine(entry), describeRule(entry.facts), origin.join("; "), ...earlier]
		.filter(Boolean)
		.join("\n");
}

function skillOf({ id, text = "", skill_name, skill_body }: Proposal): { name: string; body: string } {
	const name =
		(skill_name ?? text)
			.toLowerCase()
			.replace(/[^a-z0-9]+/g, "-")
			.slice(0, 40)
			.replace(/^-|-$/g, "") || id;
	return { name, body: skill_body ? JSON.parse(skill_body) : text };
}

function offerOf(proposal: Proposal): string {
	if (proposal.destination === "enforcement") return `Enforce it: ${describeRule(proposal)}`;
	if (proposal.destination === "skill")
		return `Write .pi/skills/${skillOf(proposal).name}/SKILL.md, which /reload then loads:\n${skillOf(proposal).body}`;
	return proposal.destination === "discard" ? "Delete it." : "Pin it.";
}

async function accept(folder: string, change: Change, proposal: Proposal): Promise<void> {
	const { id, destination, text = "" } = proposal;
	if (destination === "skill") {
		const { name, body } = skillOf(proposal);
		const path = join(dirname(folder), "skills", name, "SKILL.md");
		if (existsSync(path)) throw new Error(`There is already a skill named ${name}.`);
		await mkdir(dirname(path), { recursive: true });
		await writeFile(path, `---\nname: ${name}\ndescription: ${JSON.stringify(text)}\n---\n\n${body}\n`);
	}
	await change((memory) => {
		settleProposal(memory, id, "applied");
		if (destination === "skill") return;
		const entry =
			memory.find(text) ??
			memory.add(
				/^(preference|pattern|decision|mistake)$/.test(proposal.category ?? "")
					? (proposal.category as Category)
					: "lesson",
				text,
				{ cue: "explicit" },
			);
		if (destination === "discard") memory.remove(entry);
		else memory.update(entry, destination === "enforcement" ? { facts: parseRule(proposal) } : { pinned: true });
	});
}

const openProposals = (folder: string): Proposal[] =>
	proposalsOf(readMemory(folder)).filter(({ status }) => status?.toLowerCase() === "proposed");

function showProposals(views: Views, folder: string, change: Change): Promise<unknown> {
	return views.show<Proposal, void>({
		kind: "list",
		title: "Proposals",
		empty: "Nothing is proposed.",
		rows: () => openProposals(folder),
		id: ({ id }) => id,
		cells: ({ destination = "", text = "" }) => [{ text: destination, style: "muted" }, text],
		preview: (proposal) => `${proposal.reason}\n${offerOf(proposal)}`,
		previewLines: 8,
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "accept" }, (proposal) => accept(folder, change, proposal)),
			onRow({ name: "delete", keys: ["x"], label: "reject" }, ({ id }) =>
				change((memory) => settleProposal(memory, id, "rejected")),
			),
		],
	});
}

export async function showMemory(views: Views, folder: string, change: Change): Promise<void> {
	const changeRow = ({ text, category }: Entry, step: (memory: Memory, entry: Entry) => void) =>
		change((memory) => step(memory, memory.get(text, category)));
	function validate(text: string): string | undefined {
		try {
			entryText(text);
			return undefined;
		} catch (error) {
			return (error as Error).message;
		}
	}
	async function edit(row: Entry): Promise<void> {
		const text = await ask(views, { title: `Edit this ${row.category}`, value: row.text, validate });
		if (text !== undefined) await changeRow(row, (memory, entry) => memory.update(entry, { text }));
	}
	async function remove(row: Entry): Promise<void> {
		const choices = [
			{ label: "Delete it", value: "entry" },
			...(hasRule(row) ? [{ label: "Keep it, and stop enforcing it", value: "rule" }] : []),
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
			{ text: [entry.pinned && "pinned", hasRule(entry) && "rule"].filter(Boolean).join(" "), style: "accent" },
			entry.text,
		],
		filter(rows, query) {
			const word = query.trim().toLowerCase();
			const labelled = rows.filter(
				(row) => row.category === word || (word === "pinned" && row.pinned) || (word === "rule" && hasRule(row)),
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
