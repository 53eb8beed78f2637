// Records reviews and test runs, and decides on commits.
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { createLocalBashOperations, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { resolvePath } from "../../core/paths.ts";
import { AGENTS, type Assignment, type Delegation, type Outcome, REVIEWERS } from "../delegation.ts";
import type { Kit } from "../kit.ts";
import { commitsIn, testRunIn } from "./commands.ts";
import { describe, describeFinding, reviewOf, type Verdict, verdictOf } from "./verdict.ts";
import { readWorktree, type Worktree } from "./worktree.ts";

const TEST_SECONDS = 1800;
/** How much of the end of a failed test run is reported. */
const TEST_CHARACTERS = 3000;
const FOOTER: Record<Verdict["status"], (verdict: Verdict) => string | undefined> = {
	none: () => undefined,
	needs_review: () => "review needed",
	in_progress: ({ pending, missing }) =>
		`review ${REVIEWERS.length - pending.length - missing.size}/${REVIEWERS.length}`,
	has_findings: ({ findings }) => `review: ${findings.length} to look at`,
	clean: ({ tests }) => (tests === "passed" ? "review: ready" : `review clean, tests ${tests}`),
};

async function requireWorktree(path: string, ctx: ExtensionContext): Promise<Worktree> {
	const folder = resolvePath(path, ctx.cwd);
	const tree = await readWorktree(folder);
	if (!tree) throw new Error(`${folder} is not in a git work tree.`);
	return tree;
}

export class ReviewLoop {
	readonly #kit: Kit;
	/** The work tree as it was when each running test command began. */
	readonly #testRuns = new Map<string, Worktree>();
	/** The calls under way that can change files, each with whether it is a commit that the gate let through. */
	readonly #writers = new Map<string, boolean>();

	constructor(kit: Kit) {
		this.#kit = kit;
	}

	async status(path: string, ctx: ExtensionContext): Promise<string> {
		const tree = await requireWorktree(path, ctx);
		const enforcement = this.#kit.settings(ctx).review_loop_enforcement ? "on" : "off";
		return [`Work tree: ${tree.root}`, `Enforcement: ${enforcement}`, ...describe(this.#verdict(tree, ctx))].join("\n");
	}

	/** Shows the state in the footer and, if asked, the findings in the quickfix list. */
	async show(path: string, ctx: ExtensionContext, withFindings: boolean): Promise<void> {
		const tree = await readWorktree(resolvePath(path, ctx.cwd));
		if (!tree) return;
		const verdict = this.#verdict(tree, ctx);
		const isWanted = verdict.status === "in_progress" || this.#kit.settings(ctx).review_loop_enforcement;
		ctx.ui.setStatus("pinion-review", isWanted ? FOOTER[verdict.status](verdict) : undefined);
		if (!withFindings || verdict.pending.length > 0) return;
		const places = verdict.findings.map(({ file = ".", line = 1, ...rest }) => ({
			path: resolve(tree.root, file),
			lnum: Math.max(line, 1),
			text: describeFinding(rest),
		}));
		await this.#kit
			.editor()
			?.change("editor.quickfix.show", { name: "findings", title: "Pi: review findings", places });
	}

	/** Notes that a reviewer is starting. */
	async join({
		agent,
		cwd,
	}: Assignment): Promise<{ brief: string; ended(outcome: Outcome): Promise<void> } | undefined> {
		const tree = await readWorktree(cwd);
		if (!tree?.change) return undefined;
		const { change, head } = tree;
		const earlier = tree.stored.head === head ? (tree.stored.reviews?.[agent]?.findings ?? []) : [];
		await tree.update((stored) => {
			if (stored.change !== change)
				Object.assign(stored, { change, head, reviews: {}, cycle: stored.head === head ? (stored.cycle ?? 0) + 1 : 1 });
			stored.reviews = { ...stored.reviews, [agent]: { pid: process.pid, since: Date.now() } };
		});
		return {
			brief:
				earlier.length > 0
					? ["Check whether your earlier findings are mended:", ...earlier.map(describeFinding)].join("\n")
					: "",
			ended: (outcome) =>
				tree.update((stored) => {
					if (stored.change === change) stored.reviews = { ...stored.reviews, [agent]: reviewOf(outcome) };
				}),
		};
	}

	/** Gives the reason to refuse a call that can change files, if there is one. Only bash has a `command`. */
	async beforeCall(id: string, command: string, ctx: ExtensionContext): Promise<string | undefined> {
		const settings = this.#kit.settings(ctx);
		const commits = settings.review_loop_enforcement ? commitsIn(command, ctx.cwd) : [];
		// Pi checks all the calls of one message first, and then runs them at once.
		if ([...this.#writers.values()].some((isCommit) => isCommit || commits.length > 0))
			return "A commit cannot run beside another call that may change files. Make this call again, on its own.";
		this.#writers.set(id, commits.length > 0);
		const testFolder = testRunIn(command, ctx.cwd, settings.review_test_command);
		const tested = testFolder && (await readWorktree(testFolder));
		if (tested) this.#testRuns.set(id, tested);
		for (const commit of commits) {
			if (commit.afterOtherWork)
				return "Commits need a review of exactly what they hold, so run git commit with only cd and git add before it.";
			const tree = await readWorktree(commit.cwd);
			if (!tree)
				return `The review of ${commit.cwd} cannot be checked: it is not in a git work tree. Write the folder out in full.`;
			if (tree.partlyStaged && !commit.stages)
				return "The index holds a version of some file that was not reviewed. Run git add on it first, in a call of its own.";
			const refusal = this.#refusal(tree, ctx);
			if (refusal) return `Commit refused. ${refusal}`;
		}
		return undefined;
	}

	async afterCommand(id: string, passed: boolean): Promise<void> {
		const tree = this.#testRuns.get(id);
		if (tree) await this.#recordTests(tree, passed);
	}

	forget(id: string): void {
		this.#testRuns.delete(id);
		this.#writers.delete(id);
	}

	/** Runs every reviewer and the tests, and says how it came out. */
	async run(path: string, ctx: ExtensionContext, delegation: Delegation): Promise<string> {
		const tree = await requireWorktree(path, ctx);
		const { status } = this.#verdict(tree, ctx);
		if (status === "none") return "There is no uncommitted change to review.";
		if (status === "in_progress") return "A review is already running. /async-status shows it.";
		const start = (agent: string, task: string) =>
			delegation.start(ctx, agent, { agent, task, cwd: tree.root }, { delivered: false });
		const { review_test_command: own, review_loop_max_cycles: maxCycles } = this.#kit.settings(ctx);
		const tests = own ? this.#runTests(own, tree) : start("test-runner", "Run this project's tests.");
		const results = await Promise.allSettled([
			...REVIEWERS.map((agent) => start(agent, "Review the uncommitted change.")),
			tests,
		]);
		const errors = new Set(results.flatMap((result) => (result.status === "rejected" ? messageOf(result.reason) : [])));
		const now = (await readWorktree(tree.root)) ?? tree;
		const verdict = verdictOf(now.stored, now.change, maxCycles);
		const why = verdict.tests === "passed" ? "" : (await tests.catch(() => undefined))?.text.slice(-TEST_CHARACTERS);
		return [`Review of ${tree.root}`, ...describe(verdict), why?.toWellFormed(), ...errors].filter(Boolean).join("\n");
	}

	async #runTests(command: string, tree: Worktree): Promise<{ text: string }> {
		let tail = Buffer.alloc(0);
		const { exitCode } = await createLocalBashOperations().exec(command, tree.root, {
			onData(data) {
				tail = Buffer.concat([tail, data]).subarray(-TEST_CHARACTERS);
			},
			timeout: TEST_SECONDS,
		});
		await this.#recordTests(tree, exitCode === 0);
		return { text: stripVTControlCharacters(tail.toString()).trim() };
	}

	async #recordTests({ change, update }: Worktree, passed: boolean): Promise<void> {
		if (change) await update((stored) => Object.assign(stored, { tests: { change, passed } }));
	}

	#verdict({ stored, change }: Worktree, ctx: ExtensionContext): Verdict {
		return verdictOf(stored, change, this.#kit.settings(ctx).review_loop_max_cycles);
	}

	#refusal(tree: Worktree, ctx: ExtensionContext): string | undefined {
		const { status, missing, findings, tests } = this.#verdict(tree, ctx);
		if (status === "none") return undefined;
		if (status === "in_progress") return "Its review is still running. The result will arrive as a message.";
		if (status === "has_findings")
			return ["Mend these findings, then have the change reviewed again:", ...findings.map(describeFinding)].join("\n");
		if (status === "needs_review") {
			this.#kit.tools.activate(AGENTS);
			return `This exact change has no complete review. Call subagent with one entry in tasks for each of ${[...missing.keys()].join(", ")}, with cwd ${tree.root} and a task that says what the change is for.`;
		}
		const command = this.#kit.settings(ctx).review_test_command || "the project's tests";
		return tests === "passed"
			? undefined
			: `The tests have not passed for this exact change. Run ${command} with no pipe and nothing after it.`;
	}
}
