// Memories that code enforces: their syntax, and what they apply to.
import { relative } from "node:path";
import { runInNewContext } from "node:vm";
import picomatch from "picomatch";
import type { RuleFields } from "./scores.ts";

/** A tool call, as far as rules look at it. */
export interface Deed {
	tool: string;
	command?: string;
	/** Absolute paths of the files that it changes. */
	paths: string[];
}

const TRIGGER = /^(bash_contains|bash_regex|tool_name|file_modified)\s+(\S.*)$/s;
const VERIFIER = /^tool_called\s+(\S+)\s+before\s+(\S.*)$/s;
const MOST_PATTERN = 200;
const PATTERN_MS = 200;

/** The stored form of a rule as a model or a proposal gives it. Throws for one that could never act. */
export function parseRule({ trigger, action, verifier }: RuleFields): RuleFields {
	if (verifier && !VERIFIER.test(verifier.trim()))
		throw new Error('A verifier reads "tool_called <tool> before <text>".');
	const checked = verifier ? { verifier: verifier.trim() } : {};
	if (!trigger && !action) return checked;
	const [, kind, operand = ""] = TRIGGER.exec(trigger?.trim() ?? "") ?? [];
	if (!kind)
		throw new Error(
			"A rule needs a trigger: bash_contains, bash_regex, tool_name or file_modified, and what to match.",
		);
	if (kind === "bash_regex" && operand.length > MOST_PATTERN)
		throw new Error(`A pattern has at most ${MOST_PATTERN} characters.`);
	if (kind === "bash_regex") new RegExp(operand);
	const [, verb, command] = /^(block$|warn$|run_after(?=\s+(\S.*)$))/s.exec(action?.trim() ?? "") ?? [];
	if (!verb) throw new Error('A rule needs an action: block, warn or "run_after <command>".');
	return { ...checked, trigger: `${kind} ${operand}`, action: verb, actionCommand: command };
}

export function describeRule({ trigger, action, actionCommand, verifier }: RuleFields): string {
	return [trigger && `on ${trigger}: ${[action, actionCommand].filter(Boolean).join(" ")}`, verifier]
		.filter(Boolean)
		.join("; ");
}

/** A pattern from a project's files may never finish. It then counts as a match, since it may be guarding something. */
function matchesPattern(pattern: string, command: string): boolean {
	try {
		return runInNewContext("new RegExp(pattern).test(command)", { pattern, command }, { timeout: PATTERN_MS });
	} catch (error) {
		return Reflect.get(Object(error), "code") === "ERR_SCRIPT_EXECUTION_TIMEOUT";
	}
}

/** `root` is the folder that file patterns are relative to. */
export function isTriggered({ trigger }: RuleFields, { tool, command, paths }: Deed, root: string): boolean {
	const [, kind, operand = ""] = TRIGGER.exec(String(trigger)) ?? [];
	if (kind === "tool_name") return tool === operand;
	if (kind === "bash_contains") return command?.includes(operand) ?? false;
	if (kind === "bash_regex") return command !== undefined && matchesPattern(operand, command);
	if (kind !== "file_modified") return false;
	const isGlob = /[*?{]/.test(operand);
	const matches = isGlob
		? picomatch([operand, `**/${operand}`], { dot: true })
		: (path: string) => path.includes(operand);
	return paths.some((path) => matches(relative(root, path).replace(/^(\.\.\/)+/, "")));
}

/** The tool that must have been called before this command, if the verifier concerns it. */
export function requiredBefore({ verifier }: RuleFields, command: string | undefined): string | undefined {
	const [, tool, text = ""] = VERIFIER.exec(String(verifier)) ?? [];
	return tool && command?.includes(text) ? tool : undefined;
}
