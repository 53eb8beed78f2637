// Reads a shell command far enough to find commits and test runs. It guards against oversight, not against intent.
import { basename } from "node:path";
import { resolvePath } from "../../core/paths.ts";

export interface Simple {
	words: string[];
	/** The folder that it runs in, after any `cd` before it. */
	cwd: string;
	/** The operator that follows it, or "" at the end. */
	followedBy: string;
}

const HEREDOC = /<<-?\s*(["']?)(\w+)\1([^\n]*)\n[\s\S]*?\n\s*\2(?=\n|$)/g;
const TOKEN =
	/(?<comment>#[^\n]*)|(?<operator>&&|\|\||[;|\n(){}`]|&(?![\d>]))|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|&(?=[\d>])|[^\s;&|()`"'\\])+/gs;
/** Words before the program: keywords, wrappers with their flags and durations, and variables. */
const PRELUDE =
	/^((env|command|time|timeout|nice|nohup|exec|sudo|then|do|else|if|!|npx|bunx|xargs|[\d.]+[smh]?)$|-|\w+=)/;
const RUNNERS = /^(uv run |poetry run |python3? -m )?(pytest|vitest|jest|mocha|unittest|rspec|phpunit|ctest|tox$)( |$)/;
const TEST_VERBS =
	/^((go|cargo|deno|dotnet|mix|swift|make|mvnw?|gradlew?) test|(npm|pnpm|yarn|bun) (run )?test|(node|tsx) --test|pre-commit run)( |$)/;

function unquoted(word: string): string {
	return word.replace(
		/"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/gs,
		(_match, ...[double, single, escaped]) => double ?? single ?? escaped,
	);
}

function simpleCommands(script: string, start: string): Simple[] {
	const found: Simple[] = [];
	let [words, cwd] = [[] as string[], start];
	function end(followedBy: string): void {
		while (PRELUDE.test(words[0] ?? "")) words.shift();
		const [program = "", ...rest] = words;
		const inner = /^(ba|z)?sh$/.test(basename(program)) && /^-\w*c$/.test(rest[0] ?? "") ? rest[1] : undefined;
		if (program === "cd") cwd = resolvePath(rest[0] ?? "~", cwd);
		else if (inner)
			found.push(...simpleCommands(inner, cwd).map((each) => ({ ...each, followedBy: each.followedBy || followedBy })));
		else if (program) found.push({ words: [basename(program), ...rest], cwd, followedBy });
		words = [];
	}
	for (const { 0: token, groups } of script.replace(HEREDOC, "$3").replaceAll("\\\n", " ").trim().matchAll(TOKEN)) {
		if (groups?.operator) end(token);
		else if (!groups?.comment) words.push(unquoted(token));
	}
	end("");
	return found;
}

/** A git command's verb and the folder that it acts in. */
function gitVerb({
	words: [program, ...rest],
	cwd,
}: Simple): { verb: string; cwd: string; args: string[] } | undefined {
	if (program !== "git") return undefined;
	let folder = cwd;
	while (rest[0]?.startsWith("-")) {
		const option = rest.shift();
		if (option === "-C") folder = resolvePath(rest.shift() ?? "", folder);
		else if (option === "-c") rest.shift();
	}
	return { verb: rest[0] ?? "", cwd: folder, args: rest.slice(1) };
}

export interface Commit {
	cwd: string;
	/** Whether something runs before it that could change files. */
	afterOtherWork: boolean;
	/** Whether every tracked file is staged on the way. */
	stages: boolean;
}

export function commitsIn(script: string, cwd: string): Commit[] {
	const steps = simpleCommands(script, cwd).map(gitVerb);
	return steps.flatMap((step, index) => {
		if (step?.verb !== "commit") return [];
		const before = steps.slice(0, index);
		const afterOtherWork = before.some(
			(each) => !["add", "status", "diff", "log", "commit"].includes(each?.verb ?? ""),
		);
		const addsAll = before.some((each) => each?.verb === "add" && /^(-A|--all|-u|--update)$/.test(each.args.join(" ")));
		return {
			cwd: step.cwd,
			afterOtherWork,
			stages: addsAll || step.args.some((arg) => /^(--all|-[nqsv]*a[a-z]*)$/.test(arg)),
		};
	});
}

/** The folder of a test run whose exit status is the whole command's. `own` is the project's own test command. */
export function testRunIn(script: string, cwd: string, own: string): string | undefined {
	if (own) return script.trim() === own ? cwd : undefined;
	const steps = simpleCommands(script, cwd);
	const line = steps.at(-1)?.words.join(" ") ?? "";
	const isAlone =
		steps.at(-1)?.followedBy !== "\n" && steps.every(({ followedBy }) => ["&&", "\n", ""].includes(followedBy));
	return isAlone && (RUNNERS.test(line) || TEST_VERBS.test(line)) ? steps.at(-1)?.cwd : undefined;
}
