// The list that `/resume` opens. It searches all that was said in the sessions.

import { IndexLost } from "../../core/database.ts";
import { messageOf } from "../../core/errors.ts";
import { displayPath } from "../../core/paths.ts";
import { excerpts, type Indexed, list, scopeOf, search, upToDate } from "../../core/session-index/index.ts";
import { asTyped } from "../../core/session-index/query.ts";
import { countOf } from "../../core/words.ts";
import { oneLine } from "../../transcript/sections.ts";
import { onRow } from "../../views/dialogs.ts";
import type { ListView } from "../../views/types.ts";
import type { Chat } from "../chat.ts";

const WHEN = { dateStyle: "medium", timeStyle: "short" } as const;

/** Resolves to the chosen session's file. */
export async function pickSession(chat: Chat): Promise<string | undefined> {
	const when = new Intl.DateTimeFormat(undefined, WHEN);
	const scopeFor = (everywhere: boolean) => scopeOf(chat.cwd, chat.session.sessionManager.getSessionDir(), everywhere);
	let everywhere = false;
	let scope = scopeFor(everywhere);
	let sessions: Indexed[] = [];
	let query = asTyped("");
	let status = "";
	let changed = () => {};
	let indexing = new AbortController();

	/** Resolves once the newest sessions are listed. The rest follow while the list is open. */
	function load(): Promise<void> {
		indexing.abort();
		indexing = new AbortController();
		const { signal } = indexing;
		const { promise, resolve } = Promise.withResolvers<void>();
		const show = (text: string) => {
			status = text;
			changed();
			resolve();
		};
		const onProgress = (left: number) => {
			if (signal.aborted) return;
			sessions = list(scope);
			show(left > 0 ? `Indexing ${countOf(left, "more session")}…` : "");
		};
		upToDate(scope, { signal, onProgress }, () => onProgress(0)).catch((error) =>
			signal.aborted ? resolve() : show(messageOf(error)),
		);
		return promise;
	}

	/** Damage may show only now, in a part of the index that listing does not read. */
	function orRebuild<T>(read: () => T[]): T[] {
		try {
			return read();
		} catch (error) {
			if (error instanceof IndexLost) void load();
			else status = messageOf(error);
			return [];
		}
	}

	const view: ListView<Indexed, string> = {
		kind: "list",
		title: "Resume a session",
		question: true,
		tabs: () => ({ labels: ["This folder", "All folders"], active: Number(everywhere) }),
		rows: () => sessions,
		id: ({ path }) => path,
		cells: ({ title, modified, messages, cwd }) => [
			oneLine(title, 60),
			{ text: when.format(modified), style: "muted" },
			{ text: everywhere ? displayPath(cwd) : countOf(messages, "message"), style: "muted" },
		],
		filter(_rows, text) {
			query = asTyped(text);
			return orRebuild(() => search(scope, query));
		},
		preview: (row) => orRebuild(() => excerpts([row], query)),
		status(text) {
			// An emptied search field calls no filter.
			if (!text.trim()) query = asTyped("");
			return status ? [{ text: status, style: "muted" }] : [];
		},
		empty: "No saved sessions",
		maxRows: 15,
		watch(listener) {
			changed = listener;
			return () => indexing.abort();
		},
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "resume" }, ({ path }, { close }) => close(path)),
			{
				name: "next_tab",
				keys: ["<Tab>", "<S-Tab>"],
				label: "folders",
				run() {
					everywhere = !everywhere;
					scope = scopeFor(everywhere);
					return load();
				},
			},
		],
	};
	const { signal } = chat.stopper;
	await load();
	return chat.views.show(view, { signal });
}
