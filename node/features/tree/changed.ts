import { isPrompt, type Session } from "../../core/branches.ts";
import { displayPath } from "../../core/paths.ts";
import type { Journal } from "../../workspace/journal/journal.ts";

export interface Recorded {
	journal: Journal;
	cwd: string;
}

/** The files that the agent changed: each turn's by the id of its prompt, and each tool call's by its own. */
export function changedFiles(session: Session, { journal, cwd }: Recorded): Map<string, Set<string>> {
	const files = new Map<string, Set<string>>();
	for (const record of journal.records()) {
		if (record.kind !== "agent") continue;
		let prompt = session.getEntry(record.entry ?? "");
		while (prompt && !isPrompt(prompt)) prompt = session.getEntry(prompt.parentId ?? "");
		for (const id of [prompt?.id, record.call].filter((each) => each !== undefined)) {
			const paths = files.get(id) ?? new Set();
			for (const { path } of record.changes) paths.add(displayPath(path, cwd));
			files.set(id, paths);
		}
	}
	return files;
}
