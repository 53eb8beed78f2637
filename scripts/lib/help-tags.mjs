import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** What `:helptags` would write for `folder`, since Neovim need not be there when npm builds. @param {string} folder */
export function helpTags(folder) {
	const pages = readdirSync(folder).filter((name) => name.endsWith(".txt"));
	const lines = pages.flatMap((page) => {
		const withoutExamples = readFileSync(join(folder, page), "utf8").replace(
			/(^| )>[a-z0-9]*\n(([ \t].*)?\n)*/gm,
			"\n",
		);
		const tags = withoutExamples.match(/(?<=(^|\s)\*)[^\s|*]+(?=\*(\s|$))/g) ?? [];
		return tags.map((tag) => `${tag}\t${page}\t/*${tag.replace(/[\\/]/g, "\\$&")}*\n`);
	});
	return lines.sort().join("");
}
