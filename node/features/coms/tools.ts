import type { ExtensionContext, ToolNamespace } from "@earendil-works/pi-coding-agent";
import { type Static, type TObject, type TProperties, Type } from "typebox";
import { requireAtMost } from "../../core/limits.ts";
import { textResult } from "../../core/tools.ts";
import type { Kit } from "../kit.ts";
import type { Entry } from "./directory.ts";
import type { Station } from "./station.ts";
import { drafts, MOST_CHARACTERS, message, type Presence, taskFields } from "./wire.ts";

export const COMS: ToolNamespace = { name: "coms", description: "message other agents, after the user's /coms start" };

const target = Type.String({ description: "A peer's name or session_id" });
const [msg_id, preview_id, task_id] = [
	Type.String(),
	Type.String({ description: "From coms_queue_inspect" }),
	Type.String(),
];

export function presenceOf(presence: Presence | undefined): string[] {
	if (!presence) return ["not answering", "", "", ""];
	return [presence.state, presence.model, `context ${Math.round(presence.context ?? 0)}%`, `${presence.queued} queued`];
}

function describePeer({ name, id, project, purpose, presence }: Entry & { presence?: Presence }): string {
	return `${name} (session_id ${id}, project ${project}): ${[...presenceOf(presence), purpose].filter(Boolean).join(", ")}`;
}

export async function listPeers(
	station: Station,
	project = station.self.project,
	withExplicit = false,
): Promise<string> {
	return (await station.peers(project, withExplicit)).map(describePeer).join("\n") || "No other peer is online.";
}

export function addComsTools({ tools }: Kit, stationOf: (ctx: ExtensionContext) => Station | undefined): void {
	function add<P extends TProperties>(
		name: string,
		description: string,
		properties: P,
		run: (station: Station, input: Static<TObject<P>>) => string | Promise<string>,
	): void {
		tools.add({
			name: `coms_${name}`,
			label: `Coms ${name.replaceAll("_", " ")}`,
			description,
			namespace: COMS,
			parameters: Type.Object(properties),
			async execute(_id, input, _signal, _onUpdate, ctx) {
				const station = stationOf(ctx);
				if (!station) throw new Error("coms not active. The user starts it with /coms start.");
				return textResult(await run(station, input));
			},
		});
	}

	add(
		"list",
		"List the peer agents that are online, with their model and context use.",
		{
			project: Type.Optional(Type.String({ description: 'Default: yours. "*" is all' })),
			include_explicit: Type.Optional(Type.Boolean()),
		},
		(station, { project, include_explicit }) => listPeers(station, project, include_explicit),
	);
	add(
		"send",
		"Send a peer a prompt, and optionally tasks. Its reply arrives as a message: do not wait or poll. Pass an earlier conversation_id to continue that " +
			"conversation, and response_schema (JSON Schema) for a checked JSON reply. Never use it to answer a [from <peer>] message: your final text is that answer.",
		{ target, ...message },
		(station, input) => {
			if ("clearPrevious" in input)
				throw new Error("clearPrevious is not accepted. Use coms_queue_inspect, then coms_queue_clear.");
			const { prompt, conversation_id, response_schema, tasks } = input;
			return station.send(input.target, { prompt, conversation_id, response_schema, tasks, report: false });
		},
	);
	add(
		"get",
		"Say whether a message that you sent is pending, complete or an error, without waiting.",
		{ msg_id },
		(station, input) => {
			const sent = station.outbox.messages.get(input.msg_id);
			if (!sent) throw new Error(`You have sent no message ${input.msg_id}.`);
			if (!sent.settlement) return "pending";
			const { status, text } = sent.settlement;
			return status === "answered" ? `complete\n${text}` : `error (${status})\n${text}`;
		},
	);
	add(
		"queue_inspect",
		"Preview your messages in a peer's queue, without their text. Do this before clearing or deleting.",
		{ target },
		(station, input) => station.outbox.ask(station.find(input.target), "inspect", {}),
	);
	add("queue_clear", "Remove for good exactly the messages of a preview.", { target, preview_id }, (station, input) =>
		station.outbox.ask(station.find(input.target), "clear", input),
	);
	add(
		"queue_delete",
		"Remove for good one previewed message of yours.",
		{ target, msg_id, preview_id },
		(station, input) => station.outbox.ask(station.find(input.target), "delete", input),
	);
	add(
		"queue_edit",
		"Replace the text of a queued message of yours.",
		{ target, msg_id, new_content: message.prompt },
		async (station, input) => {
			const done = await station.outbox.ask(station.find(input.target), "edit", input);
			Object.assign(station.outbox.messages.get(input.msg_id) ?? {}, { prompt: input.new_content });
			return done;
		},
	);
	add("queue_prioritize", "Move a queued message of yours to the front.", { target, msg_id }, (station, input) =>
		station.outbox.ask(station.find(input.target), "prioritize", input),
	);
	add(
		"tasks_create",
		"Put tasks on a peer's list, with a last one to report back, and tell it to start.",
		{ target, tasks: drafts },
		(station, input) =>
			station.send(input.target, {
				prompt: "Work through these tasks, then report what was done.",
				tasks: input.tasks,
				report: true,
			}),
	);
	add("task_list", "List a peer's tasks, without messaging it.", { target }, (station, input) =>
		station.outbox.ask(station.find(input.target), "task", { verb: "list" }),
	);
	add("task_get", "Read one of a peer's tasks.", { target, task_id }, (station, input) =>
		station.outbox.ask(station.find(input.target), "task", { verb: "get", taskId: input.task_id }),
	);
	add(
		"task_update",
		"Change a peer's task that you created. In metadata, null deletes a key.",
		{ target, task_id, ...taskFields },
		(station, { target: peer, task_id: taskId, ...fields }) => {
			requireAtMost(MOST_CHARACTERS, "A change to a task", fields);
			return station.outbox.ask(station.find(peer), "task", { verb: "update", taskId, fields });
		},
	);
	add(
		"task_delete",
		"Delete a peer's task that you created, unless it is in progress.",
		{ target, task_id },
		(station, input) =>
			station.outbox.ask(station.find(input.target), "task", { verb: "delete", taskId: input.task_id }),
	);
}
