// What the reviews and tests of a work tree add up to. Each counts only for the exact change that it saw.
import { isAliveSince } from "../../core/boot.ts";
import { isObject } from "../../core/state.ts";
import { type Outcome, REVIEWERS } from "../delegation.ts";

const SEVERITIES = ["CRITICAL", "WARNING", "SUGGESTION"] as const;

export interface Finding {
	severity: (typeof SEVERITIES)[number];
	description: string;
	file?: string;
	line?: number;
	suggestion?: string;
}

/** One reviewer's run: under way in process `pid` from the time `since`, ended with `findings`, or ended in a `failure`. */
export interface Review {
	pid?: number;
	since?: number;
	findings?: Finding[];
	failure?: string;
}

export interface Stored {
	/** The fingerprint of the change that `reviews` are of. */
	change?: string;
	/** The commit that it was a change to. Cycles count from that. */
	head?: string;
	cycle?: number;
	reviews?: Record<string, Review>;
	tests?: { change: string; passed: boolean };
}

export interface Verdict {
	status: "none" | "needs_review" | "in_progress" | "has_findings" | "clean";
	cycle: number;
	findings: Finding[];
	pending: string[];
	/** The reviewers that have no usable answer, each with the reason. */
	missing: Map<string, string>;
	edited: boolean;
	tests: "passed" | "failed" | "not run";
}

function findingOf(value: unknown): Finding | undefined {
	if (!isObject(value) || typeof value.description !== "string") return undefined;
	const severity = SEVERITIES.find((known) => known === String(value.severity).toUpperCase());
	const text = (field: unknown) => (typeof field === "string" ? field : undefined);
	const line = Number.parseInt(String(value.line), 10) || undefined;
	return (
		severity && {
			severity,
			description: value.description,
			file: text(value.file),
			line,
			suggestion: text(value.suggestion),
		}
	);
}

/** A reviewer's answer: JSON, perhaps in a fence or after some words. Anything else is a failure, never "no findings". */
export function reviewOf({ ok, text }: Pick<Outcome, "ok" | "text">): Review {
	if (!ok) return { failure: text.slice(0, 200) };
	try {
		const { findings } = JSON.parse(text.slice(text.search(/\{\s*"findings"/), text.lastIndexOf("}") + 1));
		const read = (findings as unknown[]).map(findingOf);
		if (read.every((finding) => finding !== undefined)) return { findings: read };
	} catch {
		// Reported below.
	}
	return { failure: "its answer was not a list of findings" };
}

/** `change` is the work tree's fingerprint now, or nothing if it has no change. Suggestions never hold a commit up. */
export function verdictOf(stored: Stored, change: string | undefined, maxCycles: number): Verdict {
	const { cycle = 0, tests } = stored;
	const reviews = stored.change === change ? (stored.reviews ?? {}) : {};
	const isRunning = ({ pid, since }: Review = {}) => isAliveSince(pid, since);
	const pending = REVIEWERS.filter((name) => isRunning(stored.reviews?.[name]));
	const missing = new Map<string, string>();
	for (const name of REVIEWERS) {
		const review = reviews[name];
		if (!review?.findings && !pending.includes(name))
			missing.set(name, review?.failure ?? (review ? "it did not finish" : "not run"));
	}
	const findings = Object.values(reviews).flatMap((review) => review.findings ?? []);
	const blocks = ({ severity }: Finding) => severity === "CRITICAL" || (severity === "WARNING" && cycle < maxCycles);
	let status: Verdict["status"] = findings.some(blocks) ? "has_findings" : "clean";
	if (missing.size > 0) status = "needs_review";
	if (pending.length > 0) status = "in_progress";
	return {
		status: change ? status : "none",
		cycle,
		findings,
		pending,
		missing,
		edited: change !== undefined && stored.change !== undefined && stored.change !== change,
		tests: change && tests?.change === change ? (tests.passed ? "passed" : "failed") : "not run",
	};
}

export function describeFinding({ severity, file, line, description, suggestion }: Finding): string {
	const place = [file, line].filter(Boolean).join(":");
	return `${severity} ${place && `${place} `}${description}${suggestion ? ` (${suggestion})` : ""}`;
}

export function describe({ status, cycle, findings, pending, missing, edited, tests }: Verdict): string[] {
	const failures = [...missing].filter(([, reason]) => reason !== "not run");
	return [
		`Status: ${status}`,
		`Cycle: ${cycle}`,
		`Findings: ${findings.length}`,
		...findings.map((finding) => `  ${describeFinding(finding)}`),
		`Pending reviewers: ${pending.join(", ") || "none"}`,
		...failures.map(([name, reason]) => `${name} failed: ${reason}`),
		`Edited since the cycle began: ${edited ? "yes" : "no"}`,
		`Tests: ${tests}`,
	];
}
