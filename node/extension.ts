import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { followSession } from "./core/live-session.ts";
import { link, linkToParentNeovim } from "./editor/link.ts";
import { agents } from "./features/agents/index.ts";
import { approval } from "./features/approval/index.ts";
import { bashFeedback } from "./features/bash-feedback/index.ts";
import { cliProviders } from "./features/cli-providers/index.ts";
import { coms } from "./features/coms/index.ts";
import { cron } from "./features/cron/index.ts";
import { editing } from "./features/editing/index.ts";
import { Kits } from "./features/kit.ts";
import { lease, withFirstSource } from "./features/lease/index.ts";
import { lsp } from "./features/lsp/index.ts";
import { dreaming } from "./features/memory/dreaming.ts";
import { memory } from "./features/memory/index.ts";
import { mentions } from "./features/mentions/index.ts";
import { navigator } from "./features/navigator/index.ts";
import { nek } from "./features/nek/index.ts";
import { questions } from "./features/questions/index.ts";
import { relay } from "./features/relay/index.ts";
import { repair } from "./features/repair/index.ts";
import { restore } from "./features/restore/index.ts";
import { reviewLoop } from "./features/review-loop/index.ts";
import { rewrite } from "./features/rewrite/index.ts";
import { sessionSearch } from "./features/session-search/index.ts";
import { settings } from "./features/settings/index.ts";
import { status } from "./features/status/index.ts";
import { tasks } from "./features/tasks/index.ts";
import { toolSelection } from "./features/tools/index.ts";
import { trail } from "./features/trail/index.ts";
import { tree } from "./features/tree/index.ts";
import { web } from "./features/web/index.ts";
import type { Views } from "./views/types.ts";

/** Every feature, wired together. The host gives each chat `views` of its own. */
export function features(pi: ExtensionAPI, views?: Views): void {
	pi.on("session_start", async (_event, ctx) => {
		if (ctx.mode === "tui") await linkToParentNeovim();
	});
	const kits = new Kits(pi, views);
	followSession(pi);
	lease(kits.for());
	const relayed = relay(kits.for());
	const edits = editing(relayed(kits.for("editing_enable")));
	const { command: approveCommand } = approval(kits.for(), edits);
	lsp(kits.for("lsp_enable"), edits, approveCommand);
	mentions(withFirstSource(kits.for("mentions_enable")), async (path, text, ctx) =>
		(await edits.session(ctx)).shown(path, text),
	);
	rewrite(relayed(kits.for("rewrite_enable")));
	const { keepingFiles } = restore(kits.for("restore_enable"), edits.session);
	navigator(kits.for("navigator_enable"), keepingFiles);
	tree(kits.for("tree_enable"), edits.session);
	repair(kits.for("repair_enable"));
	sessionSearch(kits.for("session_search_enable"));
	const { linkTask, peerTasks } = tasks(kits.for("tasks_enable"));
	const delegation = agents(kits.for("agents_enable"), linkTask);
	cron(kits.for("cron_enable"), delegation);
	coms(kits.for("coms_enable"), peerTasks);
	cliProviders(kits.for(), edits.session);
	reviewLoop(kits.for("review_enable"), delegation);
	nek(kits.for("nek_enable"), edits, delegation);
	trail(kits.for("trail_enable"));
	memory(kits.for("memory_enable"), edits, delegation, async (ctx) => (await edits.session(ctx)).journal.records());
	dreaming(kits.for("dream_enable"), edits);
	bashFeedback(kits.for("bash_feedback_enable"));
	questions(kits.for("questions_enable"));
	toolSelection(kits.for("tools_enable"));
	web(kits.for(), kits.overview, async (ctx) => (await edits.session(ctx)).journal);
	settings(kits.for());
	status(kits.for("status_enable"), kits.statusSources);
}

/** The Pi package's entry. Of several installed copies only the first loads, and in our host none: it has its own. */
export default function pinion(pi: ExtensionAPI): void {
	const roll = { answered: link.hosted };
	pi.events.emit("pinion:roll-call", roll);
	if (roll.answered) return;
	pi.events.on("pinion:roll-call", (later) => Object.assign(later as object, { answered: true }));
	features(pi);
}
