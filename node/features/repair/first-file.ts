// Pi's CLI reads its first session before it loads extensions, but follows the entries' parents only afterwards.
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { forProcess } from "../../core/lifetimes.ts";
import { isEntry } from "../../core/session-lines.ts";
import { prepare } from "./mend.ts";
import { reports } from "./reports.ts";

/** Whether each entry is one, and comes after its parent. Then there is neither a gap nor a cycle. */
function isInOrder(manager: SessionManager): boolean {
	const seen = new Set<string | null>([null]);
	return manager
		.getEntries()
		.every((entry) => isEntry(entry) && entry.id && seen.has(entry.parentId) && seen.add(entry.id));
}

function mend(manager: SessionManager, path: string): void {
	if (isInOrder(manager)) return;
	try {
		const report = prepare(path, manager.getCwd());
		if (!report) return;
		manager.setSessionFile(path);
		reports.set(path, report);
	} catch (error) {
		// On a cycle of parents, Pi would never come back. It ends this way itself on a file that it cannot read.
		console.error(`The damaged session was not opened. ${messageOf(error)} Use --fork to continue in a mended copy.`);
		process.exit(1);
	}
}

/** Mends the process's first session just before Pi builds its context. The result calls that off. */
export function mendFirstFile(): () => void {
	return forProcess("first-file", () => {
		const { prototype } = SessionManager;
		const { buildSessionContext } = prototype;
		function stop(): void {
			if (prototype.buildSessionContext === mendFirst) prototype.buildSessionContext = buildSessionContext;
		}
		function mendFirst(this: SessionManager) {
			const path = this.getSessionFile();
			if (path) {
				stop();
				mend(this, path);
			}
			return buildSessionContext.call(this);
		}
		prototype.buildSessionContext = mendFirst;
		return stop;
	});
}
