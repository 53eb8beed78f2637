// What a session does for the browser.
import type { PromptOptions } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import type { LiveSession } from "../../core/live-session.ts";
import { requireLease } from "../../core/own-session.ts";
import { textOf } from "../../transcript/messages.ts";
import { excerptOf } from "./excerpt.ts";
import type { Surroundings } from "./link.ts";
import type { Acts, Errands, Handlers } from "./wire.ts";

const MOST_TURNS = 50;
const PUT_OFF_MS = 30_000;

export function handlersFor(
	{ kit, ctx, overview, journal }: Surroundings,
	live: LiveSession,
	gone: AbortSignal,
): Handlers<Acts & Errands> {
	const { session } = live;
	const report = (error: unknown) => live.notify(messageOf(error), "error");
	const boards = () =>
		Promise.all(overview.boards.map(async (source) => (await source(ctx)) ?? [])).then((all) => all.flat());

	/** Resolves once the agent has the text, long before its turn ends. A failure leaves the text with the browser. */
	async function submit(text: string, options: PromptOptions): Promise<null> {
		requireLease(session.sessionFile);
		const { promise, resolve, reject } = Promise.withResolvers<string>();
		session.prompt(text, { source: "rpc", ...options, preflightResult: resolve }).then(
			// Pi returns at once from a prompt that it puts off while a turn settles, and keeps any later failure to itself.
			() => setTimeout(reject, PUT_OFF_MS, new Error("The session did not take it.")).unref(),
			reject,
		);
		if ((await promise) === "handled")
			throw new Error("That did not go straight to the agent. See the session's own window.");
		return null;
	}

	return {
		transcript: (range) => excerptOf(session, range),
		async board() {
			const sections = (await boards())
				.filter(({ rows }) => rows.length > 0)
				.map(({ title, rows }) => ({
					title,
					rows: rows.map(({ kill, ...row }) => ({ ...row, killable: kill !== undefined })),
				}));
			const models = ctx.modelRegistry.getAvailable().map(({ provider, id }) => `${provider}/${id}`);
			return { sections, models, levels: session.getAvailableThinkingLevels() };
		},
		prompt({ text, followUp, images = [] }) {
			const name = /^\/([\w:-]+)(?:\s|$)/.exec(text)?.[1];
			const command = kit.pi.getCommands().find((known) => known.name === name);
			if (name && !command) throw new Error(`/${name} is not a command that a browser can run.`);
			if (command?.source === "extension") {
				requireLease(session.sessionFile);
				// A command is done only when its overlay closes.
				session.prompt(text, { source: "rpc" }).catch(report);
				return null;
			}
			return submit(text, {
				streamingBehavior: followUp ? "followUp" : "steer",
				images: images.map((image) => ({ ...image, type: "image" })),
			});
		},
		abort() {
			ctx.abort();
			return null;
		},
		async model({ model, thinking }) {
			requireLease(session.sessionFile);
			const chosen = ctx.modelRegistry.getAvailable().find(({ provider, id }) => `${provider}/${id}` === model);
			if (model && !chosen) throw new Error(`There is no model ${model}.`);
			if (chosen) await session.setModel(chosen);
			const level = session.getAvailableThinkingLevels().find((each) => each === thinking);
			if (level) session.setThinkingLevel(level);
			return null;
		},
		answer: ({ id, ...reply }) => overview.asked.answer(id, reply).then(() => null),
		async kill({ id }) {
			const kill = (await boards()).flatMap(({ rows }) => rows).find((row) => row.id === id)?.kill;
			if (!kill) throw new Error("That is no longer running.");
			await kill();
			return null;
		},
		async turns() {
			const own = await journal(ctx);
			const byTurn = Map.groupBy(
				own.records().flatMap((record) => (record.kind === "agent" ? record : [])),
				({ turn }) => turn,
			);
			const turns = [...byTurn].slice(-MOST_TURNS).map(([id, records]) => {
				const before = records[0]?.entry ? session.sessionManager.getBranch(records[0].entry) : [];
				const prompt = before
					.flatMap((entry) => (entry.type === "message" && entry.message.role === "user" ? entry.message : []))
					.at(-1);
				return { id, records, label: prompt ? textOf(prompt.content).slice(0, 60) : "A turn" };
			});
			return { store: own.project.store.folder, root: own.project.root, turns: turns.reverse() };
		},
		// Not through Pi's queue, which an abort would empty, and not as typed text, since quoted code holds no mentions.
		async review({ text }) {
			const taken = await live.whenIdle(
				async () =>
					!gone.aborted && (await submit(text, { expandPromptTemplates: false, source: "extension" })) === null,
			);
			if (!taken) throw new Error("The session ended first.");
			return null;
		},
	};
}
