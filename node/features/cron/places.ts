import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hashOf } from "../../core/hash.ts";
import { statePath } from "../../core/paths.ts";
import { projectRoot } from "../../core/settings.ts";

/** Where the jobs of one scope are kept. */
export interface Place {
	scope: "project" | "session";
	root: string;
	file: string;
	runsFile: string;
}

export function placesOf(ctx: ExtensionContext): { project: Place; session: Place } {
	const root = projectRoot(ctx.cwd);
	const own = statePath("cron", `session-${hashOf(ctx.sessionManager.getSessionId())}`);
	return {
		project: {
			scope: "project",
			root,
			file: join(root, ".pi/cron/crons.json"),
			runsFile: statePath("cron", `${hashOf(root)}.runs.json`),
		},
		session: { scope: "session", root, file: `${own}.json`, runsFile: `${own}.runs.json` },
	};
}
