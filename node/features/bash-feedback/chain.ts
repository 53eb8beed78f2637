import { basename } from "node:path";
import { resolvePath } from "../../core/paths.ts";

export interface Step {
	/** The program's name and its arguments, past variables and launchers such as `npx`. */
	words: string[];
	cwd: string;
}

const TOKEN = /\d*[<>]+&\d+|&&|\|\||[;|&\n]|(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\[\s\S]|[^\s;|&'"\\])+/g;
const MOST_CHARACTERS = 16_000;
const SEPARATOR = /^(&&|\|\||[;|&\n])$/;
const LAUNCHER = /^(\w+=.*|env|time|timeout|\d+[sm]?|npx|bunx|uv|uvx|poetry|pipenv|-y|--yes)$/;

/** The commands of a simple chain or pipeline. A heredoc or a substitution makes it more than that, and it has none. */
export function stepsOf(command: string, start: string): Step[] {
	if (command.length > MOST_CHARACTERS || /<<|\$\(|`/.test(command)) return [];
	const lists: string[][] = [[]];
	for (const [token] of command.matchAll(TOKEN)) {
		if (SEPARATOR.test(token)) lists.push([]);
		else lists.at(-1)?.push(token.replace(/['"]/g, ""));
	}
	let cwd = start;
	return lists.flatMap((list) => {
		const at = list.findIndex((word, n) => !LAUNCHER.test(word) && !(n > 0 && word === "run"));
		if (at < 0) return [];
		const [program = "", ...rest] = list.slice(at);
		if (program === "cd") cwd = resolvePath(rest[0] ?? "~", cwd);
		return [{ words: [basename(program), ...rest], cwd }];
	});
}
