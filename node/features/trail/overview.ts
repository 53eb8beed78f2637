// The answer of trail_repo_map: the project's folders, each with its most used names.
import { dirname } from "node:path";
import { countOf } from "../../core/words.ts";
import type { Row } from "./answers.ts";
import { type Store, tokenOf } from "./map/store.ts";
import { isAside } from "./rank.ts";
import { remembering } from "./remembering.ts";

const NAMES_PER_FOLDER = 5;
/** How many of a folder's files are looked at for its names. */
const FILES_PER_FOLDER = 60;

/** The files by folder, with the fullest folders opened for as long as there are no more than `most` groups. */
function groupByFolder(paths: string[], most: number): Map<string, string[]> {
	const groups = new Map([[".", paths]]);
	const closed = new Set<string>();
	for (;;) {
		const [folder, files] =
			[...groups].filter(([name]) => !closed.has(name)).sort((a, b) => b[1].length - a[1].length)[0] ?? [];
		if (!folder || !files) return groups;
		closed.add(folder);
		const start = folder === "." ? 0 : folder.length + 1;
		const parts = Map.groupBy(files, (path) =>
			dirname(path) === folder ? folder : path.slice(0, path.indexOf("/", start)),
		);
		const subfolders = [...parts].filter(([name]) => name !== folder).sort((a, b) => b[1].length - a[1].length);
		const hasRoomForAll = groups.size + parts.size - 1 <= most;
		// The largest subfolders get rows of their own, and leave room for other folders to be opened.
		const opened = hasRoomForAll
			? subfolders
			: subfolders.slice(0, Math.ceil((most - groups.size) * (folder === "." ? 1 : 0.5)));
		const moved = new Set(opened.flatMap(([, inside]) => inside));
		for (const [name, inside] of opened) groups.set(name, inside);
		if (moved.size === files.length) groups.delete(folder);
		else
			groups.set(
				folder,
				files.filter((path) => !moved.has(path)),
			);
	}
}

export function repoMap(store: Store, mostFolders: number, show: (folder: string) => string): Row[] {
	const paths = store.paths().sort();
	const centralities = store.centralities();
	const centralityOf = remembering((name) => centralities.get(tokenOf(name)) ?? 0);
	const languages = [...Map.groupBy(paths, (path) => store.language(path))].sort((a, b) => b[1].length - a[1].length);
	const folders = [...groupByFolder(paths, mostFolders)].sort((a, b) => (a[0] < b[0] ? -1 : 1));
	const rows = folders.map(([folder, files]) => {
		const main = files.toSorted(
			(a, b) => Number(isAside(a)) - Number(isAside(b)) || a.split("/").length - b.split("/").length,
		);
		const outer = main
			.slice(0, FILES_PER_FOLDER)
			.flatMap((path) =>
				store
					.outline(path)
					.filter(({ kind, parent }) => parent === undefined && !/^(method|variable|const)$/.test(kind)),
			);
		const names = [...new Set(outer.map(({ name }) => name))].sort((a, b) => centralityOf(b) - centralityOf(a));
		return `${show(folder)}/ (${countOf(files.length, "file")}) ${names.slice(0, NAMES_PER_FOLDER).join(", ")}`.trimEnd();
	});
	const summary = languages.map(([language, files]) => `${files.length} ${language}`).join(", ");
	return [`${countOf(paths.length, "file")}: ${summary}. Each folder with its most used names:`, ...rows];
}
