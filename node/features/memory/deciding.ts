// The screen on which the user accepts or rejects proposals.
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { onRow } from "../../views/dialogs.ts";
import type { Views } from "../../views/types.ts";
import type { Change } from "./changing.ts";
import { type Proposal, proposalsOf, settleProposal } from "./proposals.ts";
import { describeRule, parseRule } from "./rules.ts";
import { readMemory } from "./store.ts";
import { CATEGORIES } from "./topics.ts";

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
		const category = CATEGORIES.find((known) => known === proposal.category) ?? "lesson";
		const entry = memory.find(text) ?? memory.add(category, text, { cue: "explicit" });
		if (destination === "discard") memory.remove(entry);
		else memory.update(entry, destination === "enforcement" ? { facts: parseRule(proposal) } : { pinned: true });
	});
}

export const openProposals = (folder: string): Proposal[] =>
	proposalsOf(readMemory(folder)).filter(({ status }) => status?.toLowerCase() === "proposed");

export function showProposals(views: Views, folder: string, change: Change): Promise<unknown> {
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
