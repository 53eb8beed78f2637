// From what may have changed on disk to the files in which the map is behind.
import { type Reading, type Store, stampOf } from "./store.ts";

/**
 * Paths that may have changed. One that is true is a source file. At and below one that is false, which may be a
 * folder or ".", there are no source files but those.
 */
export type Changes = Map<string, boolean>;

export function differences(root: string, store: Store, changes: Changes): Reading[] {
	const cleared = [...changes].flatMap(([path, isSource]) => (isSource ? [] : store.filesAt(path)));
	const gone = [...new Set(cleared)].filter((path) => !changes.get(path)).map((path) => ({ path }));
	const present = [...changes].flatMap(([path, isSource]) => (isSource ? { path, stamp: stampOf(root, path) } : []));
	return [...gone, ...present.filter(({ path, stamp }) => stamp !== store.stamp(path))];
}
