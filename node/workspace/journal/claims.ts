// What a command's own words say that it does to files. No system tells who wrote one, so this is all the evidence.
import { basename, dirname, join } from "node:path";
import picomatch from "picomatch";
import { commandsOf, escapeGlob, type ShellCommand, type ShellWord } from "../../code/shell.ts";
import { resolvePath } from "../../core/paths.ts";
import { realPath } from "../disk.ts";

export type Effect = "write" | "create" | "remove" | "mode";

/** Whether a command says that it has this effect on a file. */
export type Claims = (effect: Effect, path: string) => boolean;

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
	touch: "create",
	rm: "remove",
	unlink: "remove",
	mv: "remove",
	chmod: "mode",
};
const COPIERS = ["cp", "mv", "ln", "install"];
const STREAM_EDITORS = ["sed", "gsed", "perl"];
const IN_PLACE = /^(-[nEprsuzlaw\d]*i|--in-place)/;

/** Where `source` lands if `target` is a folder. */
function within(target: ShellWord, source: ShellWord): ShellWord {
	const glob = source.glob && join(escapeGlob(target.value), basename(source.glob));
	return { value: join(target.value, basename(source.value)), glob };
}

function claimsIn({ program: name, args, outputs }: ShellCommand): Claim[] {
	const words = args.filter(({ value }) => /^[^-]/.test(value));
	const [program, operands] = name === "git" ? [words[0]?.value ?? "", words.slice(1)] : [name, words];
	const isInPlace = STREAM_EDITORS.includes(program) && args.some(({ value }) => IN_PLACE.test(value));
	const target = COPIERS.includes(program) ? operands.pop() : undefined;
	const copies = target ? [target, ...operands.map((source) => within(target, source))] : [];
	const effect = isInPlace ? "write" : Object.hasOwn(ON_OPERANDS, program) && ON_OPERANDS[program];
	return [
		...[...outputs, ...copies].map((word): Claim => ["write", word]),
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

function matcher({ value, glob }: ShellWord, cwd: string): (path: string) => boolean {
	if (glob) return picomatch(resolvePath(glob, escapeGlob(cwd)), { noextglob: true, noglobstar: true, posix: true });
	const names = namesOf(resolvePath(value, cwd));
	return (path) => names.includes(path);
}

const foldersOf = (path: string): string[] => (dirname(path) === path ? [] : [path, ...foldersOf(dirname(path))]);

export function claimsOf({ command = "", path, cwd }: Call): Claims {
	const claims = commandsOf(command, cwd).flatMap((each) =>
		claimsIn(each).map(([effect, word]) => ({ effect, matches: matcher(word, each.cwd) })),
	);
	if (path) claims.push({ effect: "write", matches: matcher({ value: path }, cwd) });
	return (wanted, file) => {
		// To name a folder says which of its files go or change mode, but not which are written.
		const names = wanted === "remove" || wanted === "mode" ? foldersOf(file) : [file];
		return claims.some(({ effect, matches }) => effect === wanted && names.some((name) => matches(name)));
	};
}
