// Where a shell command searches, if searching is what it starts with. Anything unclear is no search.
import { existsSync } from "node:fs";
import { basename, extname } from "node:path";
import { languageOf } from "../../code/parse.ts";
import { resolvePath } from "../../core/paths.ts";

const TOKEN = /(?:[^\s|&;<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|[|&;<>\n]+/gs;
const OPERATOR = /^[|&;<>\n]/;
const FINDERS = ["find", "fd"];
const GREPS = ["grep", "egrep", "fgrep"];
const SEARCHERS = [...FINDERS, ...GREPS, "rg", "ag", "ack"];
const ACTING = /^(-delete|-exec|-execdir|--exec|--help|--version)$/;

/** Whether a glob such as `*.md`, or a name such as `package.json`, picks only files that the map does not have. */
export function picksOtherFiles(glob: string): boolean {
	const [, list] = /\.\{(.+)\}$/.exec(glob) ?? [];
	const extensions = list?.split(",") ?? [extname(glob).slice(1)];
	return (
		!glob.startsWith("!") &&
		extensions.every((extension) => /^\w+$/.test(extension) && !languageOf(`file.${extension}`))
	);
}

function filtersIn(program: string, args: string[]): string[] {
	if (FINDERS.includes(program))
		return args.filter(
			(arg, index) => /^-i?name$/.test(args[index - 1] ?? "") || (program === "fd" && arg.includes(".")),
		);
	return args.flatMap((arg, index) => {
		const before = args[index - 1] ?? "";
		if (/^(-t|--type)$/.test(before))
			return /^(md|markdown|json|yaml|toml|txt|html|css|xml)$/.test(arg) ? `*.${arg}` : [];
		if (/^(-g|--glob|--include)$/.test(before)) return arg;
		return /^--(?:glob|include)=(.*)/.exec(arg)?.[1] ?? [];
	});
}

/** The absolute paths that a command searches, or none. */
export function searchedBy(command: string, cwd: string): string[] {
	const tokens = command.slice(0, 4000).trim().match(TOKEN) ?? [];
	const unquoted = (token = "") => token.replace(/'([^']*)'|"([^"]*)"/g, "$1$2");
	const moves = tokens[0] === "cd" && tokens[2] === "&&";
	const folder = moves ? resolvePath(unquoted(tokens[1]), cwd) : cwd;
	const rest = tokens.slice(moves ? 3 : 0);
	const end = rest.findIndex((token) => OPERATOR.test(token));
	const words = (end < 0 ? rest : rest.slice(0, end)).map(unquoted);
	const isGit = words[0] === "git" && words[1] === "grep";
	const [name = "", ...args] = words.slice(isGit ? 1 : 0);
	const program = isGit ? "rg" : basename(name);
	if (!SEARCHERS.includes(program) || rest[end]?.startsWith("<") || args.some((arg) => ACTING.test(arg))) return [];
	const filters = filtersIn(program, args);
	if (filters.length > 0 && filters.every(picksOtherFiles)) return [];

	const isValue = (index: number) =>
		/^(-[ABCgmt]|--glob|--type|--include|--exclude(-dir)?|-[a-z]*(name|path|type|depth))$/.test(args[index - 1] ?? "");
	const operands = args.filter(
		(arg, index) => !arg.startsWith("-") && !isValue(index) && !(index === args.length - 1 && arg === "2"),
	);
	const places = operands.slice(program === "find" || args.includes("--files") ? 0 : 1);
	if (places.length === 0) return GREPS.includes(program) && !args.some((arg) => /^-\w*r/i.test(arg)) ? [] : [folder];
	// A glob stands for the folder that it starts in.
	const starts = places.flatMap((place) =>
		/[*?]/.test(place) && picksOtherFiles(place) ? [] : place.replace(/[^/]*[*?].*/, ""),
	);
	return starts.map((place) => resolvePath(place, folder)).filter(existsSync);
}
