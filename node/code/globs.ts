// Ordered glob rules. ripgrep's own `--glob` would bring back ignored files that match, so it gets only what cannot do
// that: file types for the names, and exclusions. Rules that say more than those are applied to the paths it finds.
import { createRequire } from "node:module";
import { basename } from "node:path";

const isExclusion = (glob: string) => glob.startsWith("!");

/** Arguments that keep ripgrep from most files that the rules leave out, and from none that they take in. */
export function narrowingArguments(globs: string[]): string[] {
	const names = globs
		.filter((glob) => !isExclusion(glob))
		.map((glob) => (/:|\{[^}]*\//.test(glob) ? "*" : basename(glob)));
	const types = names.length > 0 ? [...names.map((name) => `--type-add=chosen:${name}`), "--type=chosen"] : [];
	const lastExclusions = globs.slice(globs.findLastIndex((glob) => !isExclusion(glob)) + 1);
	return [...types, ...lastExclusions.map((glob) => `--glob=${glob}`)];
}

/** Decides on the paths that ripgrep finds with those arguments. A glob with a `/` starts at `cwd` or at a root. */
export function pathFilter(globs: string[], roots: string[], cwd: string): (path: string) => boolean {
	const inclusions = globs.filter((glob) => !isExclusion(glob));
	const isDecided = !globs.some((glob) => /[/:]/.test(glob)) && !globs.slice(0, inclusions.length).some(isExclusion);
	if (isDecided) return () => true;

	const picomatch: typeof import("picomatch") = createRequire(import.meta.filename)("picomatch");
	const rules = globs.map((glob) => {
		const pattern = glob.replace(/^!|\/$/g, "");
		const anchored = pattern.includes("/") ? pattern.replace(/^\.?\//, "") : `**/${pattern}`;
		// As in .gitignore, to exclude a folder is to exclude what it holds.
		const patterns = isExclusion(glob) ? [anchored, `${anchored}/**`] : [anchored];
		return {
			includes: !isExclusion(glob),
			matches: picomatch(patterns, { dot: true, noextglob: true, nonegate: true, posix: true }),
		};
	});
	const prefixes = [cwd, ...roots].map((root) => root.replace(/\/*$/, "/"));
	return (path) => {
		if (roots.includes(path)) return true;
		const spellings = [
			path.replace(/^\.?\//, ""),
			...prefixes.filter((prefix) => path.startsWith(prefix)).map((prefix) => path.slice(prefix.length)),
		];
		return (
			rules.findLast(({ matches }) => spellings.some((spelling) => matches(spelling)))?.includes ??
			inclusions.length === 0
		);
	};
}
