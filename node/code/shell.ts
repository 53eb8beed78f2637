// A bash command line as the programs that it runs. Nothing is expanded: a variable stays as it is spelt.
import { basename } from "node:path";
import { forEachChild, parse, type Redirection, type SyntaxNode, type Word } from "unbash";
import { resolvePath } from "../core/paths.ts";

export interface ShellWord {
	/** Without its quotes. */
	value: string;
	/** The word as a glob, if the shell takes it for one. */
	glob?: string;
}

export interface ShellCommand {
	/** Empty for the redirections of a loop or group. */
	program: string;
	args: ShellWord[];
	/** The files that its output is sent to. */
	outputs: ShellWord[];
	isFed: boolean;
	/** Where the `cd`s before it lead. */
	cwd: string;
}

const SUBSHELLS = ["Subshell", "CommandExpansion", "ProcessSubstitution"];
const PATTERNS = ["Glob", "BraceExpansion"];

export const escapeGlob = (text: string): string => text.replace(/[\\*?[\]{}()!+@|]/g, "\\$&");

function wordOf(word: Word): ShellWord {
	const { value, parts = [] } = word;
	if (!parts.some(({ type }) => PATTERNS.includes(type))) return { value };
	const literal = (part: (typeof parts)[number]): string =>
		part.type === "DoubleQuoted" ? part.parts.map(literal).join("") : "value" in part ? part.value : part.text;
	return {
		value,
		glob: parts.map((part) => (PATTERNS.includes(part.type) ? part.text : escapeGlob(literal(part)))).join(""),
	};
}

function redirectionsOf(all: readonly Redirection[]): Pick<ShellCommand, "outputs" | "isFed"> {
	const targets = all.flatMap(
		(one) => (one.type === "Redirect" && /^&?>[>|]?$/.test(one.operator) && one.target) || [],
	);
	return { outputs: targets.map(wordOf), isFed: all.some(({ operator }) => operator.startsWith("<")) };
}

/** The commands of a line in the order of its text. */
export function commandsOf(line: string, start: string): ShellCommand[] {
	const commands: ShellCommand[] = [];
	let cwd = start;
	function visit(node: SyntaxNode): void {
		const outer = cwd;
		if (node.type === "Command") {
			const program = basename(node.name?.value ?? "");
			const args = node.args.flatMap((arg) => (arg.type === "Word" ? wordOf(arg) : []));
			commands.push({ program, args, cwd, ...redirectionsOf(node.redirects) });
		}
		forEachChild(node, visit);
		if (node.type === "Command" && node.name?.value === "cd")
			cwd = resolvePath(node.args.findLast((arg) => arg.type === "Word")?.value ?? "~", cwd);
		if (node.type === "Redirected")
			commands.push({ program: "", args: [], cwd: outer, ...redirectionsOf(node.redirects) });
		if (SUBSHELLS.includes(node.type)) cwd = outer;
	}
	visit(parse(line));
	return commands;
}
