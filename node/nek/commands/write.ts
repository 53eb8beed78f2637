import { onePath, runChange } from "../changing.ts";
import type { Arguments, Options, Result } from "../command.ts";

export const help = `Usage: nek write FILE < CONTENTS

Creates FILE and its folders, or overwrites it. An existing file keeps its encoding and line endings.

  --   Treat what follows as a path
`;

export const options: Options = {};

export async function run(args: Arguments): Promise<Result> {
	return runChange({ command: "write", path: onePath(args) });
}
