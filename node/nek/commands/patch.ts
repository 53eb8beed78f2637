import { runChange } from "../changing.ts";
import { type Arguments, NekError, type Options, type Result } from "../command.ts";
import { clipAround, showPath } from "../output.ts";
import type { Comparison } from "../protocol.ts";

const MAX_FAULTS = 3;

export const help = `Usage: nek patch [--check] < PATCH

Applies all of a patch, or none of it. PATCH is a unified diff, or:

  *** Begin Patch
  *** Update File: src/a.ts
  @@ function parse() {
   context
  -old line
  +new line
  *** Add File: src/b.ts
  +first line
  *** Delete File: src/c.ts
  *** End Patch

After @@ comes a line above the hunk, a line number, or nothing. "*** Move to: PATH" may follow "*** Update File",
and "*** End of File" may end a hunk.

  -n, --check, --dry-run   Check the patch, and write nothing
`;

export const options: Options = { check: { type: "boolean", short: "n" }, "dry-run": { type: "boolean" } };

async function describeFaults({ path, before, after }: Comparison): Promise<string> {
	const faults = await (await import("../../code/syntax.ts")).newSyntaxFaults(path, before, after);
	const rows = faults
		.slice(0, MAX_FAULTS)
		.map(({ line, text }) => `${showPath(path)}:${line}: new syntax error: ${clipAround(text, 0, 100)}\n`);
	return rows.join("") + (faults.length > MAX_FAULTS ? `[And ${faults.length - MAX_FAULTS} more in that file.]\n` : "");
}

export async function run(args: Arguments): Promise<Result> {
	if (args.positionals.length > 0) throw new NekError("give the patch on standard input, as in: nek patch < fix.diff");
	const { output, comparisons = [] } = await runChange({
		command: "patch",
		check: args.has("check") || args.has("dry-run"),
	});
	return { output: output + (await Promise.all(comparisons.map(describeFaults))).join("") };
}
