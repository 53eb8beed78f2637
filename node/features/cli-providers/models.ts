// Each program's list of models, which is cached.
import { existsSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { statePath } from "../../core/paths.ts";
import { readState, updateState } from "../../core/state.ts";
import { type CliName, DIALECTS, type Listed } from "./dialects.ts";

const LISTING_MS = 30_000;

const cacheOf = (name: CliName): string => statePath("cli-models", `${name}.json`);

export const isFetched = (name: CliName): boolean => existsSync(cacheOf(name));

export function knownModels(name: CliName): Listed[] {
	const { models } = DIALECTS[name];
	try {
		return Array.isArray(models) ? models : ((readState(cacheOf(name)).models as Listed[] | undefined) ?? []);
	} catch {
		// A damaged cache is replaced at the next refresh.
		return [];
	}
}

export async function fetchModels(name: CliName): Promise<void> {
	const { program, models } = DIALECTS[name];
	if (Array.isArray(models)) return;
	const { runProgram } = await import("./program.ts");
	const lines: string[] = [];
	const run = {
		cwd: homedir(),
		input: models.input ?? "",
		signal: AbortSignal.timeout(LISTING_MS),
		onLine: (line: string) => lines.push(line),
	};
	const failure = await runProgram(program, models.args, run);
	if (failure) throw new Error(failure);
	const listed = models.parse(lines.join("\n"));
	const save = () => updateState(cacheOf(name), (cache) => Object.assign(cache, { models: listed }));
	// Only a damaged cache is removed first, since another fetch may be about to read this one.
	await save().catch(() => {
		rmSync(cacheOf(name), { force: true });
		return save();
	});
}
