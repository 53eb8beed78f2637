// What the eight memory tools do.
import type { AgentToolResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { requireAtMost } from "../../core/limits.ts";
import { textResult } from "../../core/tools.ts";
import { choose } from "../../views/dialogs.ts";
import type { Kit } from "../kit.ts";
import type { Change } from "./changing.ts";
import { memoryFolder } from "./folder.ts";
import { promote } from "./proposals.ts";
import { type Entry, hasRule } from "./reading.ts";
import { lineOf, type Recall } from "./recall.ts";
import { describeRule, parseRule } from "./rules.ts";
import type { Input, Verb } from "./schema.ts";
import { lifecycleOf, type Provenance } from "./scores.ts";
import { type Memory, readMemory } from "./store.ts";
import { think } from "./thinking.ts";
import { type Category, entryText } from "./topics.ts";
import { overlapping } from "./words.ts";

interface Call {
	kit: Kit;
	recall: Recall;
	change: Change;
	ctx: ExtensionContext;
}
type Tool<V extends Verb> = (input: Input<V>, call: Call) => Promise<string | AgentToolResult>;

const SIMILAR = 0.5;
const MOST = { found: 30, reflected: 15, consolidated: 300, characters: 20_000 };
const REFLECT = `Answer the question from the numbered memories alone, in a few plain sentences. Cite each that you use as [n]. Say so if they disagree, or do not answer it.`;
const CONSOLIDATE = `Review these numbered memories of a software project. Write four short sections, citing entries as [n]: "Patterns" that recur, "Contradictions", "Merges" with the merged wording, and "Skill candidates" for workflows of three or more steps. Write "None" where there is nothing. Pinned and enforced entries are not to be merged away.`;

const numbered = (entries: Entry[]): string[] =>
	entries.map((entry, index) => `[${index + 1}] ${lineOf(entry).slice(2)}`);

export function scoreLine({ pinned, score, facts }: Entry): string {
	return `${pinned ? "never fades" : `score ${score.toFixed(2)}, ${lifecycleOf(score)}`}, evidence ${facts.evidenceCount ?? 1}`;
}

function provenanceOf({ sourceSession, derivedFrom, informs }: Provenance): Provenance {
	return Object.fromEntries(
		Object.entries({ sourceSession, derivedFrom, informs }).filter(([, value]) => value !== undefined),
	);
}

function reinforce(memory: Memory, entry: Entry): string {
	memory.reinforce(entry);
	const destination = promote(memory, entry);
	const sequel = destination ? `\nIt is proposed for promotion (${destination}); the user decides in /memory.` : "";
	return `Reinforced, with evidence ${entry.facts.evidenceCount}: ${entry.text}${sequel}`;
}

/** A rule that the model could lift by itself would hold it to nothing. */
async function requireLeave({ kit, ctx }: Call, text: string, category: Category | undefined): Promise<void> {
	const entry = readMemory(memoryFolder(ctx)).find(text, category);
	if (!entry || !hasRule(entry)) return;
	const choices = [
		{ label: "Keep it", value: false },
		{ label: "Let the agent remove or change it", value: true },
	];
	const question = {
		title: "The agent wants to lift a rule",
		message: `${entry.text}\n${describeRule(entry.facts)}`,
		choices,
		signal: ctx.signal,
	};
	if (!(await choose(kit.views(ctx), question)))
		throw new Error("That memory is an enforced rule, and the user has not agreed to lift it.");
}

/** The model's answer about some entries, followed by those that it cites. */
async function cited(
	ctx: ExtensionContext,
	instructions: string,
	entries: Entry[],
	question = "",
): Promise<AgentToolResult> {
	const lines = numbered(entries);
	const { text, usage } = await think(ctx, instructions, [...lines, "", question].join("\n"), ctx.signal);
	const numbers = new Set([...text.matchAll(/\[([\d, ]+)\]/g)].flatMap(([, list = ""]) => list.split(",").map(Number)));
	const sources =
		numbers.size > 0 ? lines.filter((_line, index) => numbers.has(index + 1)) : lines.slice(0, MOST.reflected);
	return { ...textResult([text, "", "Entries:", ...sources].join("\n")), usage };
}

const TOOLS: { [V in Verb]: Tool<V> } = {
	async add({ category, pinned, ...input }, call) {
		const [text, rule] = [entryText(input.text), parseRule(input)];
		const facts = { ...rule, ...provenanceOf(input) };
		if (rule.trigger || rule.verifier) await requireLeave(call, text, category);
		return call.change((memory) => {
			// Only the same wording reinforces. One word can turn a sentence into its opposite.
			const same = memory.find(text, category);
			if (same) {
				memory.update(same, { pinned: pinned || same.pinned, facts });
				return reinforce(memory, same);
			}
			const isSimilar = overlapping(text, SIMILAR);
			const similar = memory.entries
				.values()
				.filter((other) => isSimilar(other.text))
				.take(3)
				.map(lineOf)
				.toArray();
			const entry = memory.add(
				category,
				text,
				{ cue: "explicit", sourceSession: call.ctx.sessionManager.getSessionId(), ...facts },
				pinned,
			);
			const advice =
				similar.length > 0 ? ["If it repeats or replaces one of these, retire that with memory_edit:", ...similar] : [];
			return [`Remembered: ${lineOf(entry).slice(2)}`, ...advice].join("\n");
		});
	},
	async search({ query, category }, { recall, ctx }) {
		const found = (await recall.search(query, ctx)).filter((entry) => !category || entry.category === category);
		return (
			found
				.slice(0, MOST.found)
				.map((entry) => `${lineOf(entry)} (${scoreLine(entry)})`)
				.join("\n") || "No memory matches."
		);
	},
	async reflect({ query }, { recall, ctx }) {
		const found = (await recall.search(query, ctx)).slice(0, MOST.reflected);
		return found.length === 0 ? "No memory bears on that." : cited(ctx, REFLECT, found, `Question: ${query}`);
	},
	async topics(_input, { ctx }) {
		const memory = readMemory(memoryFolder(ctx));
		const lines = [...Map.groupBy(memory.entries, ({ file }) => file)].map(([file, entries]) => {
			const hotness = entries.reduce((total, { score }) => total + score, 0);
			return `${file}: ${entries.length} ${entries.length === 1 ? "entry" : "entries"}, hotness ${hotness.toFixed(2)}, about ${Math.ceil(memory.text(`topics/${file}`).length / 4)} tokens`;
		});
		return [...lines, ...memory.entries.filter(hasRule).map(lineOf)].join("\n") || "There are no memories yet.";
	},
	async edit({ op, text, category, newText, supersededBy = "", ...input }, call) {
		if (op === "invalidate") await requireLeave(call, text, category);
		return call.change((memory) => {
			const entry = memory.get(text, category);
			if (op === "invalidate") memory.remove(entry, supersededBy);
			else memory.update(entry, { text: newText, facts: provenanceOf(input) });
			return `${op === "update" ? "Updated" : "Invalidated"}: ${entry.text}`;
		});
	},
	async remove({ text, category }, call) {
		await requireLeave(call, text, category);
		await call.change((memory) => memory.remove(memory.get(text, category)));
		return `Removed: ${text}`;
	},
	reinforce: ({ entryText: text, category }, { change }) =>
		change((memory) => reinforce(memory, memory.get(text, category))),
	async consolidate(_input, { ctx }) {
		const { entries } = readMemory(memoryFolder(ctx));
		if (entries.length < 2) return "There is too little to consolidate.";
		const strongest = entries.toSorted((a, b) => b.score - a.score).slice(0, MOST.consolidated);
		const note =
			strongest.length < entries.length
				? `Begin by saying that these are the strongest ${strongest.length} of ${entries.length}.`
				: "";
		return cited(ctx, CONSOLIDATE, strongest, note);
	},
};

export async function runTool(verb: Verb, input: unknown, call: Call): Promise<AgentToolResult> {
	requireAtMost(MOST.characters, "A call to a memory tool", input);
	const result = await TOOLS[verb](input as never, call);
	return typeof result === "string" ? textResult(result) : result;
}
