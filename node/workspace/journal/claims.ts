// What a command's own words say that it does to files. No system tells who wrote one, so this is all the evidence.
import { basename, dirname, join } from "node:path";
import picomatch from "picomatch";
import { commandsOf, escapeGlob, type ShellCommand, type ShellWord } from "../../code/shell.ts";
import { resolvePath } from "../../core/paths.ts";
import { realPath } from "../disk.ts";

export type Effect = "write" | "create" | "remove" | "mode";

export interface Claims {
	/** Whether the command says that it has this effect on a file. */
	has(effect: Effect, path: string): boolean;
}

/** A tool call that may write any file. It gives its `command` line or the `path` that it writes, if it has one. */
export interface Call {
	/** For the user. */
	name: string;
	cwd: string;
	command?: string;
	path?: string;
}

type Claim = [Effect, ShellWord];

const ON_OPERANDS: Record<string, Effect> = {
	tee: "write",
	truncate: "write",
	restore: "write",
	checkout: "write",
	touch: "create",
	rm: "remove",
	unlink: "remove",
	mv: "remove",
	chmod: "mode",
};
const COPIERS = ["cp", "mv", "ln", "install"];
const STREAM_EDITORS = ["sed", "gsed", "perl"];
const BYSTANDERS = "cd echo printf cat head grep rg cut tr sort wc diff ls mkdir rmdir pwd set test [ true :".split(
	" ",
);
const AS_IN_BASH = { noextglob: true, noglobstar: true, posix: true };
const IN_PLACE = /^(-[nEprsuzlaw\d]*i|--in-place)/;

/** Where `source` lands if `target` is a folder. */
function within(target: ShellWord, source: ShellWord): ShellWord {
	const glob = source.glob && join(escapeGlob(target.value), basename(source.glob));
	return { value: join(target.value, basename(source.value)), glob };
}

/** A command's program, which for git is its subcommand, and its arguments that are no options. */
function partsOf({ program, args }: ShellCommand): [string, ShellWord[]] {
	const words = args.filter(({ value }) => /^[^-]/.test(value));
	return program === "git" ? [words[0]?.value ?? program, words.slice(1)] : [program, words];
}

const isInPlace = ({ program, args }: ShellCommand) =>
	STREAM_EDITORS.includes(program) && args.some(({ value }) => IN_PLACE.test(value));

/** Whether a program ends as soon as it has written, which leaves nobody else the time to. */
function isBrief(command: ShellCommand): boolean {
	const [program] = partsOf(command);
	return isInPlace(command) || ["", "sed", ...BYSTANDERS, ...COPIERS, ...Object.keys(ON_OPERANDS)].includes(program);
}

function claimsIn(command: ShellCommand): Claim[] {
	const [program, operands] = partsOf(command);
	const target = COPIERS.includes(program) ? operands.pop() : undefined;
	const copies = target ? [target, ...operands.map((source) => within(target, source))] : [];
	const effect = isInPlace(command) ? "write" : Object.hasOwn(ON_OPERANDS, program) && ON_OPERANDS[program];
	return [
		...[...command.outputs, ...copies].map((word): Claim => ["write", word]),
		...(effect ? operands.map((word): Claim => [effect, word]) : []),
	];
}

/** A path's name in the journal, and that of what it links to. One that cannot be a file has none. */
function namesOf(path: string): string[] {
	try {
		return [join(realPath(dirname(path)), basename(path)), realPath(path)];
	} catch {
		return [];
	}
}

const foldersOf = (path: string): string[] => (dirname(path) === path ? [] : [path, ...foldersOf(dirname(path))]);

/** A line that runs anything slow claims nothing. */
export function claimsOf({ command, path, cwd }: Call): Claims {
	const commands = commandsOf(command ?? "", cwd);
	if (!commands.every(isBrief)) return { has: () => false };
	const named = new Set<string>();
	const globs: [Effect, (path: string) => boolean][] = [];
	function add([effect, { value, glob }]: Claim, folder: string): void {
		if (glob) globs.push([effect, picomatch(resolvePath(glob, escapeGlob(folder)), AS_IN_BASH)]);
		else for (const name of namesOf(resolvePath(value, folder))) named.add(effect + name);
	}
	for (const each of commands) for (const claim of claimsIn(each)) add(claim, each.cwd);
	if (path) add(["write", { value: path }], cwd);
	return {
		has(wanted, file) {
			// To name a folder says which of its files go or change mode, but not which are written.
			const names = wanted === "remove" || wanted === "mode" ? foldersOf(file) : [file];
			return names.some(
				(name) => named.has(wanted + name) || globs.some(([effect, matches]) => effect === wanted && matches(name)),
			);
		},
	};
}
