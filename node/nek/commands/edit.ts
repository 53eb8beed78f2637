import { onePath, runChange } from "../changing.ts";
import type { Arguments, Options, Result } from "../command.ts";

export const help = `Usage: nek edit FILE < REPLACEMENTS

REPLACEMENTS is JSON: [{"oldText":"answer = 41","newText":"answer = 42"}]
Each oldText must be in FILE once. If one is not, nothing changes and the likely lines are listed.
Use nek patch for several lines or files.

  --   Treat what follows as a path
`;

export const options: Options = {};

export async function run(args: Arguments): Promise<Result> {
	return runChange({ command: "edit", path: onePath(args) });
}
