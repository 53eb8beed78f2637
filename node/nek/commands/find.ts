import { findFiles } from "../../code/search.ts";
import { type Arguments, NekError, type Options, type Result } from "../command.ts";
import { KIB } from "../output.ts";
import { clearSearch, DEFAULT_LIMIT, explainRefusal, listPaths, scopeOf } from "../scan.ts";

export const help = `Usage: nek find GLOB [PATH...] [--limit N]

Lists the files that match GLOB, such as '*.ts' or 'src/**/index.*'. Ignored files and .git are left out.

  --limit N   Show N paths (default ${DEFAULT_LIMIT})
  --          Treat what follows as a glob or paths
`;

export const options: Options = { limit: { type: "string" } };

export async function run(args: Arguments): Promise<Result> {
	const [glob, ...roots] = args.positionals;
	if (glob === undefined) throw new NekError("give a glob, as in: nek find '*.ts' src");
	const limit = args.integer("limit", DEFAULT_LIMIT, 1);
	const scope = scopeOf(roots, [glob]);
	await clearSearch("find", glob, roots);
	return listPaths(await findFiles(scope).catch(explainRefusal), limit, 16 * KIB);
}
