import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../../core/errors.ts";
import { gitRoot } from "../../../core/git.ts";
import { displayPath } from "../../../core/paths.ts";
import { countOf } from "../../../core/words.ts";
import { realPath } from "../../../workspace/disk.ts";
import { trailsOf } from "../../../workspace/journal/trail.ts";
import { pending } from "../../../workspace/pending.ts";
import type { Kit } from "../../kit.ts";
import type { EditingSession } from "../session.ts";
import { NO_EDITOR } from "../words.ts";
import { type Comparison, changedInGit } from "./git.ts";

/** Outside git, the journal is the only history there is. */
async function changedInSession({ journal, workspace }: EditingSession): Promise<Comparison> {
	const records = journal.records().filter(({ kind }) => kind === "agent");
	const changes = await pending(await trailsOf(records, journal.project.store), workspace);
	const files = changes
		.filter(({ kind }) => kind !== "unchanged")
		.map(({ path, kind, origin, hunks }) => ({
			path,
			kind,
			from: kind === "renamed" ? origin : undefined,
			lnum: (hunks[0]?.start ?? 0) + 1,
		}));
	return { against: "the session's start", files: [...new Map(files.map((file) => [file.path, file])).values()] };
}

/** `/nvim-changed-files` */
export async function show(kit: Kit, ctx: ExtensionContext, session: () => Promise<EditingSession>): Promise<void> {
	const editor = kit.editor();
	if (!editor) return ctx.ui.notify(NO_EDITOR, "error");
	try {
		const root = await gitRoot(ctx.cwd);
		const { against, files } = root ? await changedInGit(root) : await changedInSession(await session());
		const places = files.map(({ path, lnum, kind, from }) => ({
			path,
			lnum,
			text: from ? `${kind} from ${displayPath(from, realPath(ctx.cwd))}` : kind,
		}));
		const list = { name: "changed", title: `Pi: changed files, against ${against}`, places };
		await editor.change("editor.quickfix.show", list, { timeout: Number.POSITIVE_INFINITY });
		const changed = files.length > 0 ? countOf(files.length, "changed file") : "No changed files";
		ctx.ui.notify(`${changed}, against ${against}${root ? "" : " (this is not a git repository)"}.`, "info");
	} catch (error) {
		ctx.ui.notify(`The changed files could not be listed: ${messageOf(error)}`, "error");
	}
}
