import { Type } from "typebox";
import { requireAtMost } from "../../core/limits.ts";
import { asAsked } from "../../core/session-index/query.ts";
import { textResult } from "../../core/tools.ts";
import { oneLine } from "../../transcript/sections.ts";
import type { Kit } from "../kit.ts";

const DEFAULT_LIMIT = 10;
const MOST_CHARACTERS = 2000;
const MOST_HITS = 50;

export function sessionSearch({ tools }: Kit): void {
	tools.add({
		name: "session_search",
		label: "Session Search",
		description:
			"Search the prompts, answers and summaries of this project's past sessions by keyword. Gives the best matches first, each with a passage and its file.",
		namespace: { name: "sessions", description: "session_search finds what was said in this project's past sessions" },
		annotations: { readOnlyHint: true },
		parameters: Type.Object({
			query: Type.String({ description: "Keywords" }),
			limit: Type.Optional(Type.Integer({ minimum: 1, description: `Default ${DEFAULT_LIMIT}, at most ${MOST_HITS}` })),
		}),
		async execute(_id, { query: text, limit = DEFAULT_LIMIT }, signal, _onUpdate, { cwd, sessionManager }) {
			requireAtMost(MOST_CHARACTERS, "A query", text);
			const query = asAsked(text);
			if (query.words.length === 0) throw new Error("The query has no word to search for.");
			const { excerpts, scopeOf, search, upToDate } = await import("../../core/session-index/index.ts");
			const scope = { ...scopeOf(cwd, sessionManager.getSessionDir()), except: sessionManager.getSessionFile() };
			const hits = await upToDate(scope, { signal }, () => {
				const sessions = search(scope, query, Math.min(limit, MOST_HITS));
				const passages = excerpts(sessions, query);
				return sessions.map(({ modified, sessionId, title, path }, index) => {
					const day = new Date(modified).toISOString().slice(0, 10);
					return `${index + 1}. ${day} ${sessionId.slice(0, 8)} ${oneLine(title, 80)}\n${passages[index]}\n${path}`;
				});
			});
			return textResult(hits.join("\n\n") || "No past session of this project matches.");
		},
	});
}
