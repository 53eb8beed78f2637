import { dirname, join, relative } from "node:path";
import { runInNewContext } from "node:vm";
import picomatch from "picomatch";
import { requireAtMost } from "../../core/limits.ts";
import { checkoutOf, isInside, resolvePath } from "../../core/paths.ts";
import { projectRoot } from "../../core/settings.ts";
import { type RuleFields, withPlainKeyword } from "./scores.ts";
import type { TypedRule } from "./topics.ts";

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
const MOST_CHARACTERS = 1000;
const PATTERN_MS = 200;

/** The stored form of a rule as it is typed. Throws for one that could never act. */
export function parseRule(typed: TypedRule): RuleFields {
	const [trigger = "", action = "", verifier] = [typed.trigger, typed.action, typed.verifier].map((part = "") => {
		requireAtMost(MOST_CHARACTERS, "Each part of a rule", part);
		if (/[\r\n]/.test(part.trim())) throw new Error("Each part of a rule needs to be on one line.");
		return withPlainKeyword(part);
	});
	if (verifier && !VERIFIER.test(verifier)) throw new Error('A verifier reads "tool_called <tool> before <text>".');
	const checked = verifier ? { verifier } : {};
	if (!trigger && !action) return checked;
	const [, kind, operand = ""] = TRIGGER.exec(trigger) ?? [];
	if (!kind)
		throw new Error(
			"A rule needs a trigger: bash_contains, bash_regex, tool_name or file_modified, and what to match.",
		);
	if (kind === "bash_regex") {
		requireAtMost(MOST_PATTERN, "A pattern", operand);
		new RegExp(operand);
	}
	const [, verb, command] = /^(block$|warn$|run_after(?=\s+(\S.*)$))/s.exec(action) ?? [];
	if (!verb) throw new Error('A rule needs an action: block, warn or "run_after <command>".');
	return { ...checked, trigger: `${kind} ${operand}`, action: verb, actionCommand: command };
}

export function typedRule({ trigger, action, actionCommand, verifier }: RuleFields): TypedRule {
	return { trigger, action: [action, actionCommand].filter(Boolean).join(" ") || undefined, verifier };
}

export function describeRule(rule: RuleFields): string {
	const { trigger, action = "", verifier } = typedRule(rule);
	return [trigger && `on ${trigger}: ${action}`, verifier].filter(Boolean).join("; ");
}

/** A pattern from a project's files may never finish. It then counts as a match, since it may be guarding something. */
function matchesPattern(pattern: string, command: string): boolean {
	try {
		return runInNewContext("new RegExp(pattern).test(command)", { pattern, command }, { timeout: PATTERN_MS });
	} catch (error) {
		return Reflect.get(Object(error), "code") === "ERR_SCRIPT_EXECUTION_TIMEOUT";
	}
}

/** Models quote what to match, which as it stands would match almost nothing. */
const unquoted = (operand: string): string => /^(["'`])((?:(?!\1).)+)\1$/.exec(operand)?.[2] ?? operand;

function matchesFile(pattern: string, path: string, root: string): boolean {
	const top = checkoutOf(dirname(path));
	// A worktree's files count as the project's own, whatever its folder is called.
	const own = top && projectRoot(top) === root ? join(root, relative(top, path)) : path;
	const name = isInside(root, own) ? relative(root, own) : own.slice(1);
	const anchored = /^(\/|~\/|\.\/)/.test(pattern) && resolvePath(pattern, root);
	if (!/[*?{]/.test(pattern)) return `/${name}`.includes(pattern) || (anchored !== false && isInside(anchored, own));
	const options = { dot: true };
	return (
		picomatch.isMatch(name, [pattern, `**/${pattern}`], options) ||
		(anchored !== false && picomatch.isMatch(own, anchored, options))
	);
}

/** `root` is the folder that file patterns are relative to. */
export function isTriggered({ trigger }: RuleFields, { tool, command, paths }: Deed, root: string): boolean {
	const [, kind, operand = ""] = TRIGGER.exec(String(trigger)) ?? [];
	if (kind === "tool_name") return tool === unquoted(operand);
	if (kind === "bash_contains") return command?.includes(unquoted(operand)) ?? false;
	if (kind === "bash_regex") return command !== undefined && matchesPattern(unquoted(operand), command);
	return kind === "file_modified" && paths.some((path) => matchesFile(unquoted(operand), path, root));
}

/** The tool that must have been called before this command, if the verifier concerns it. */
export function requiredBefore({ verifier }: RuleFields, command: string | undefined): string | undefined {
	const [, tool, text = ""] = VERIFIER.exec(String(verifier)) ?? [];
	return tool && command?.includes(unquoted(text)) ? tool : undefined;
}
