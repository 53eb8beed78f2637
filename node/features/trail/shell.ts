// Where a shell command searches, if searching is what it starts with. Anything unclear is no search.
import { existsSync } from "node:fs";
import { extname } from "node:path";
import { languageOf } from "../../code/parse.ts";
import { commandsOf } from "../../code/shell.ts";
import { resolvePath } from "../../core/paths.ts";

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
	const first = commandsOf(command, cwd).find(({ program }) => program !== "cd");
	if (!first) return [];
	const words = first.args.map(({ value }) => value);
	const isGit = first.program === "git" && words[0] === "grep";
	const [program, args, folder] = [isGit ? "rg" : first.program, words.slice(isGit ? 1 : 0), first.cwd];
	if (!SEARCHERS.includes(program) || first.isFed || args.some((arg) => ACTING.test(arg))) return [];
	const filters = filtersIn(program, args);
	if (filters.length > 0 && filters.every(picksOtherFiles)) return [];

	const isValue = (index: number) =>
		/^(-[ABCgmt]|--glob|--type|--include|--exclude(-dir)?|-[a-z]*(name|path|type|depth))$/.test(args[index - 1] ?? "");
	const operands = args.filter((arg, index) => !arg.startsWith("-") && !isValue(index));
	const places = operands.slice(program === "find" || args.includes("--files") ? 0 : 1);
	if (places.length === 0) return GREPS.includes(program) && !args.some((arg) => /^-\w*r/i.test(arg)) ? [] : [folder];
	// A glob stands for the folder that it starts in.
	const starts = places.flatMap((place) =>
		/[*?]/.test(place) && picksOtherFiles(place) ? [] : place.replace(/[^/]*[*?].*/, ""),
	);
	return starts.map((place) => resolvePath(place, folder)).filter(existsSync);
}
