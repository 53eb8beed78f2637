// The closing lines of Vitest and pytest.
import type { Step } from "./chain.ts";

export interface Summary {
	runner: "vitest" | "pytest";
	passed: number;
	/** Tests, and files or fixtures that failed around them. */
	failed: number;
	skipped: number;
	/** Whether pytest gave up while it collected the tests. */
	interrupted?: boolean;
}

const RUNNERS = /^(vitest|pytest|py\.test|npm|pnpm|yarn|bun|make|just|tox|nox)$/;

/** Whether a command may run tests, as opposed to printing an old log. */
export function runsTests({ words: [program = "", ...rest] }: Step): boolean {
	return (
		RUNNERS.test(program) || (/^(python[\d.]*|node)$/.test(program) && rest.some((word) => /pytest|vitest/.test(word)))
	);
}

/** The sum of the counts with these names, in text such as "2 failed | 1 passed". */
function count(text: string, names: string): number {
	return [...text.matchAll(new RegExp(`(\\d+) (?:${names})\\b`, "g"))].reduce((sum, [, n]) => sum + Number(n), 0);
}

function vitest(output: string): Summary[] {
	const runs = [
		...output.matchAll(/^ *(?:Test Files {2}(.*)\n *)?Tests {2}(no tests|\d+ \w.*\(\d+\))\n(?: *Errors {2}(.*))?/gm),
	];
	if (runs.length === 0 && /^No test files found/m.test(output))
		return [{ runner: "vitest", passed: 0, failed: 0, skipped: 0 }];
	return runs.map(([, files = "", tests = "", errors = ""]) => ({
		runner: "vitest",
		passed: count(tests, "passed|expected fail"),
		failed: Math.max(count(tests, "failed"), count(files, "failed")) + count(errors, "errors?"),
		skipped: count(tests, "skipped|todo"),
	}));
}

function pytest(output: string): Summary[] {
	const runs = output.matchAll(
		/^(?:(.*Interrupted: .* during collection.*)\n)?(?:=+ )?(no tests ran|\d+ [a-z][\w, ]*) in [\d.]+s\b/gm,
	);
	return [...runs]
		.filter(([, , counts = ""]) => /no tests|passed|failed|error|skipped|deselected|warning/.test(counts))
		.map(([, interruption, counts = ""]) => ({
			runner: "pytest",
			passed: count(counts, "passed|xpassed|xfailed"),
			failed: count(counts, "failed|errors?"),
			skipped: count(counts, "skipped|deselected"),
			interrupted: interruption !== undefined,
		}));
}

export function summariesIn(output: string): Summary[] {
	return [...vitest(output), ...pytest(output)];
}

/** What a reader of the exit status alone would get wrong. */
export function warningOf({ runner, passed, failed, interrupted }: Summary, exitedZero: boolean): string | undefined {
	if (interrupted) return "pytest was interrupted while collecting, so no test ran. Fix the collection errors first.";
	if (failed > 0) return exitedZero ? `The shell exited with 0, but ${runner} reported failures.` : undefined;
	return passed === 0
		? `${runner} executed no tests, so this run proves nothing. Check its paths and filters.`
		: undefined;
}
