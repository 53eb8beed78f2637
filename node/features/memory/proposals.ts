// `promotions.md`: skills and rules that memories suggest. None takes effect until the user accepts it.
import { hashOf } from "../../core/hash.ts";
import { type Entry, hasRule } from "./reading.ts";
import { parseRule } from "./rules.ts";
import type { Memory } from "./store.ts";

export interface Proposal extends Record<string, string | undefined> {
	id: string;
	destination?: string;
	status?: string;
	category?: string;
	text?: string;
	reason?: string;
	trigger?: string;
	action?: string;
	verifier?: string;
	skill_name?: string;
	/** A JSON string, since it has several lines. */
	skill_body?: string;
}

const FILE = "promotions.md";
const BLOCK = /^\uFEFF?### +(\w+)[^\n]*((?:\n(?!### )[^\n]*)*)/gm;

export function proposalsOf(memory: Memory): Proposal[] {
	return [...memory.text(FILE).matchAll(BLOCK)].map(([, id = "", body = ""]) => {
		const fields = [...body.matchAll(/^\s*[-*] +(\w+): *(.*?)\s*$/gm)].map(([, key = "", value]) => [
			key.toLowerCase(),
			value,
		]);
		return { ...Object.fromEntries(fields), id };
	});
}

/** Adds a proposal unless it was made before, however that ended. Says whether it did. */
export function propose(memory: Memory, fields: Omit<Proposal, "id">): boolean {
	const id = hashOf(`${fields.destination}|${fields.category}|${fields.text}`, 12);
	if (proposalsOf(memory).some((other) => other.id === id)) return false;
	const all = Object.entries({ ...fields, status: "proposed", created: new Date().toISOString() });
	const lines = all.flatMap(([key, value]) => (value ? `- ${key}: ${value.replace(/[\r\n]+/g, " ")}` : []));
	memory.setText(FILE, `${memory.text(FILE).trimEnd() || "# Promotions"}\n\n### ${id}\n${lines.join("\n")}\n`);
	return true;
}

export function settleProposal(memory: Memory, id: string, status: "applied" | "rejected"): void {
	const settled = (block: string, other: string) =>
		other === id ? block.replace(/(status: *)\w+/i, `$1${status}`) : block;
	memory.setText(FILE, memory.text(FILE).replace(BLOCK, settled));
}

/** Takes back those of these proposals that are still open. */
export function withdraw(memory: Memory, ids: string[]): void {
	const open = proposalsOf(memory).filter(({ id, status }) => ids.includes(id) && status === "proposed");
	const kept = (block: string, other: string) => (open.some(({ id }) => id === other) ? "" : block);
	memory.setText(FILE, memory.text(FILE).replace(BLOCK, kept));
}

/** Proposes what an entry that keeps proving true could become. Gives the destination, if it did. */
export function promote(memory: Memory, entry: Entry): string | undefined {
	const { category, text } = entry;
	const evidence = Number(entry.facts.evidenceCount);
	const command = /\b(?:never|don't|do not) (?:run|use) [`"']([^`"']+)[`"']/i.exec(text)?.[1];
	const before = /\balways (?:call |use )?ask_user before [`"']?([^`"']+?)[`"'.]*$/i.exec(text)?.[1];
	const file = /\bwarn (?:me )?(?:when|before) (?:modifying|editing|changing) [`"']?([^\s`"']+)/i.exec(text)?.[1];
	const rule =
		(command && { trigger: `bash_contains ${command}`, action: "block" }) ||
		(before && { verifier: `tool_called ask_user before ${before}` }) ||
		(file && { trigger: `file_modified ${file}`, action: "warn" });
	let fields: Partial<Proposal> | undefined;
	if (evidence >= 3 && rule && !hasRule(entry)) fields = { destination: "enforcement", ...parseRule(rule) };
	else if (evidence >= 3 && /\bthen\b|→|->/.test(text)) fields = { destination: "skill" };
	else if (evidence >= 5 && !entry.pinned) fields = { destination: "memory" };
	return fields && propose(memory, { ...fields, category, text, reason: `It has held true ${evidence} times.` })
		? fields.destination
		: undefined;
}
