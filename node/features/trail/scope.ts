// The paths that a model gives, as places in the project.
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { isInside, resolvePath } from "../../core/paths.ts";
import { realPath } from "../../workspace/disk.ts";
import type { CodeMap } from "./map/code-map.ts";

/** A tool's `path`, which Pi lets start with `@`, as an absolute one. */
export const toolPath = (path: string, cwd: string): string => resolvePath(path.replace(/^@/, ""), cwd);

/** A path that the model gave, from the project's root. It never stands for more than it says. */
export function scopeOf(map: CodeMap, given: string | undefined, cwd: string): string {
	if (!given) return "";
	const places = [cwd, map.root].map((folder) => toolPath(given, folder));
	const path = places.find(existsSync);
	if (!isInside(map.root, realPath(path ?? cwd)) || (!path && !isInside(map.root, places[1] ?? "")))
		throw new Error(`${given} is outside the project.`);
	if (!path) throw new Error(`${given} does not exist.`);
	const scope = relative(map.root, realPath(path));
	if (map.read((store) => store.paths(scope, 1)).length > 0 || map.progress) return scope;
	throw new Error(
		`${given} is not in the map, which has only source files that are not ignored, minified or huge. Use read or grep.`,
	);
}
