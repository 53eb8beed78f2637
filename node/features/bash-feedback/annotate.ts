import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import {
	type BashToolDetails,
	type ToolResultEvent,
	type ToolResultEventResult,
	truncateTail,
} from "@earendil-works/pi-coding-agent";
import { stepsOf } from "./chain.ts";
import { hintsFor } from "./hints.ts";
import { withoutRepeats } from "./repeats.ts";
import { runsTests, summariesIn, warningOf } from "./summaries.ts";

/** What Pi's bash gives to scripts: up to 1 MiB of output. A command that timed out or was aborted has none. */
type Outcome = { output: string; exit_code: number } | undefined;

/** No summary or complaint is this long, and a pattern that fails on a longer line takes time in its square. */
const LONG_LINE = /^(.{500}).+/gm;

/** Pi keeps a log only of output that it cuts. */
function saveLog(output: string): string {
	const path = join(tmpdir(), `pi-bash-${randomUUID()}.log`);
	writeFileSync(path, output, { flag: "wx", mode: 0o600 });
	return path;
}

function previewOf(shorter: string, log: string, exitCode: number): string {
	const { content, truncated } = truncateTail(shorter);
	const note = `[Repeated errors are shown once${truncated ? ", and the start is cut" : ""}. Full output: ${log}]`;
	return `${content.trimEnd()}\n\n${note}${exitCode === 0 ? "" : `\n\nCommand exited with code ${exitCode}`}`;
}

export function annotate(event: ToolResultEvent, cwd: string): ToolResultEventResult | undefined {
	const { structuredContent } = event;
	const outcome = structuredContent as Outcome;
	const command = String(event.input.command);
	const steps = stepsOf(command, cwd);
	if (!outcome || steps.length === 0) return undefined;
	const output = stripVTControlCharacters(outcome.output);
	const clipped = output.replace(LONG_LINE, "$1");
	const exitedZero = outcome.exit_code === 0;
	const tests = steps.some(runsTests) ? summariesIn(clipped) : [];
	const hints = exitedZero ? [] : hintsFor(steps, clipped, command, cwd);
	const notes = new Set([...tests.map((summary) => warningOf(summary, exitedZero)), ...hints].filter(Boolean));
	if (tests.length === 0 && notes.size === 0) return undefined;

	const content = [...event.content];
	const details = { ...(event.details as BashToolDetails | undefined), ...(tests.length > 0 && { tests }) };
	const shorter = tests.some(({ runner, failed }) => runner === "vitest" && failed > 0) && withoutRepeats(output);
	if (shorter) {
		details.fullOutputPath ??= saveLog(outcome.output);
		content[0] = { type: "text", text: previewOf(shorter, details.fullOutputPath, outcome.exit_code) };
	}
	if (notes.size > 0) content.push({ type: "text", text: [...notes].map((note) => `[${note}]`).join("\n") });
	return { content, details, structuredContent };
}
