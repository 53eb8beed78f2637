// /sessions: the sessions that are open in this Neovim.
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { askGit, commitOf, git, gitRoot } from "../../core/git.ts";
import { displayPath, resolvePath } from "../../core/paths.ts";
import { ask, onRow } from "../../views/dialogs.ts";
import type { Cell, ListView } from "../../views/types.ts";
import type { Chat } from "../chat.ts";

type Step = () => unknown;

function startIn(chat: Chat, folder: string): void {
	const cwd = resolvePath(folder, chat.cwd);
	if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`There is no folder ${cwd}.`);
	chat.editor.post("chat.remote.create", { cwd, inTab: cwd !== chat.cwd });
}

async function startInWorktree(chat: Chat, typed: string): Promise<void> {
	const root = await gitRoot(chat.cwd);
	if (!root || !(await commitOf(root, "HEAD"))) throw new Error("A worktree needs a git repository with a commit.");
	const branch = typed || (await ask(chat.views, { title: "Branch for the new worktree", required: true }))?.trim();
	if (!branch) return;
	const isName =
		!branch.startsWith("-") && (await askGit(root, "check-ref-format", `refs/heads/${branch}`)) !== undefined;
	if (!isName) throw new Error(`"${branch}" cannot be the name of a branch.`);
	const folder = join(dirname(root), `${basename(root)}-${branch.replaceAll("/", "-")}`);
	const target = (await commitOf(root, `refs/heads/${branch}`)) ? [folder, branch] : ["-b", branch, folder];
	await chat.during("Making a worktree…", git(["worktree", "add", "--quiet", ...target], { cwd: root }));
	startIn(chat, folder);
}

function stateOf(chat: Chat): Cell {
	if (chat.waiting) return { text: "waiting", style: "warning" };
	return chat.working ? { text: "working", style: "accent", spinner: true } : { text: "idle", style: "muted" };
}

function picker(chat: Chat): ListView<Chat, Step> {
	const { siblings } = chat;
	const then = (name: string, key: string, step: Step) => ({
		name,
		keys: [key],
		label: name,
		run: ({ close }: { close(step: Step): void }) => close(step),
	});
	return {
		kind: "list",
		title: "Open sessions",
		rows: () => [...siblings.values()],
		id: (row) => row.id,
		cells: (row) => [stateOf(row), row.label, { text: displayPath(row.cwd), style: "muted" }],
		selected: chat.id,
		watch(changed) {
			chat.seat.on("changed", changed);
			return () => chat.seat.off("changed", changed);
		},
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "switch" }, (row, { close }) =>
				close(() => chat.editor.post("chat.remote.show", { chat: row.id })),
			),
			then("new", "n", () => startIn(chat, ".")),
			then("worktree", "w", () => startInWorktree(chat, "")),
			onRow(
				{ name: "end", keys: ["x"], label: "end" },
				async (row) => {
					siblings.delete(row.id);
					row.takeBackQueue();
					chat.editor.post("chat.remote.forget", { chat: row.id });
					await row.close();
				},
				(row) => row !== chat,
			),
		],
	};
}

export async function manageChats(chat: Chat, args: string): Promise<void> {
	const [, verb, rest = ""] = /^(\S*)\s*(.*)$/s.exec(args) ?? [];
	if (verb === "new") return startIn(chat, rest);
	if (verb === "worktree") return startInWorktree(chat, rest);
	if (verb) throw new Error("Use /sessions, /sessions new [folder] or /sessions worktree [branch].");
	await (await chat.views.show(picker(chat), { signal: chat.stopper.signal }))?.();
}
