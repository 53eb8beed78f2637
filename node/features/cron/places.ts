import { createHash } from "node:crypto";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { statePath } from "../../core/paths.ts";
import { projectRoot } from "../../core/settings.ts";

/** Where the jobs of one scope are kept. */
export interface Place {
	scope: "project" | "session";
	root: string;
	file: string;
	runsFile: string;
}

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 24);

export function placesOf(ctx: ExtensionContext): { project: Place; session: Place } {
	const root = projectRoot(ctx.cwd);
	const own = statePath("cron", `session-${digest(ctx.sessionManager.getSessionId())}`);
	return {
		project: {
			scope: "project",
			root,
			file: join(root, ".pi/cron/crons.json"),
			runsFile: statePath("cron", `${digest(root)}.runs.json`),
		},
		session: { scope: "session", root, file: `${own}.json`, runsFile: `${own}.runs.json` },
	};
}
