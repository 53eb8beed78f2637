// /coms window and /coms-queue.

import { messageOf } from "../../core/errors.ts";
import { displayPath } from "../../core/paths.ts";
import { ask, inform, onRow } from "../../views/dialogs.ts";
import type { Views } from "../../views/types.ts";
import { ticking } from "../ticking.ts";
import type { Exchange, Station } from "./station.ts";
import { presenceOf } from "./tools.ts";
import { MOST_QUEUED } from "./wire.ts";

const refreshing = ticking(500);

type Row = Awaited<ReturnType<Station["peers"]>>[number];

function lines({ peer, inbound, prompt, settlement }: Exchange): string {
	const [asker, answerer] = inbound ? [peer.name, "this agent"] : ["this agent", peer.name];
	const ending = settlement?.status === "answered" ? answerer : `(${settlement?.status ?? "waiting"})`;
	return `${asker}: ${prompt}\n${ending}${settlement ? `: ${settlement.text}` : ""}`;
}

function conversationsWith(station: Station, { id }: Row): string {
	const threads = Map.groupBy(
		station.exchanges.filter(({ peer }) => peer.id === id),
		({ conversation_id }) => conversation_id,
	);
	return (
		[...threads]
			.map(([name, exchanges]) => `## Conversation ${name}\n\n${exchanges.map(lines).join("\n\n")}`)
			.join("\n\n") || "Nothing has been said yet."
	);
}

export async function showPeers(views: Views, station: Station): Promise<void> {
	// One that keeps out of lists shows once there is a conversation with it.
	const isShown = ({ id, explicit }: Row) => !explicit || station.exchanges.some(({ peer }) => peer.id === id);
	const look = async () => (await station.peers("*", true)).filter(isShown);
	let rows = await look();
	async function write(row: Row): Promise<void> {
		let problem: string | undefined;
		let prompt: string | undefined;
		// A message that is refused comes back to be edited.
		do {
			prompt = await ask(views, { title: `Message to ${row.name}`, message: problem, value: prompt, multiline: true });
			problem = prompt?.trim()
				? await station.send(row.id, { prompt, report: false }, true).then(() => undefined, messageOf)
				: undefined;
		} while (problem);
	}
	await views.show<Row, void>({
		kind: "list",
		title: `Peers of ${station.self.name}`,
		empty: "No other peer is online. Run /coms start in another session.",
		rows: () => rows,
		id: (row) => row.id,
		cells: (row) => [
			row.name,
			...presenceOf(row.presence).map((text) => ({ text, style: "muted" as const })),
			row.purpose,
		],
		preview(row) {
			const last = station.exchanges.findLast(({ peer }) => peer.id === row.id);
			return [
				{ text: [displayPath(row.cwd), row.purpose].filter(Boolean).join(": "), style: "muted" },
				last ? lines(last).slice(0, 1000) : "",
			];
		},
		previewLines: 6,
		watch: (changed) =>
			refreshing(async () => {
				rows = await look().catch(() => rows);
				changed();
			}),
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "conversation" }, (row) =>
				views.show({
					kind: "text",
					title: row.name,
					filetype: "markdown",
					tail: true,
					text: () => conversationsWith(station, row),
					watch: refreshing,
				}),
			),
			onRow({ name: "send", keys: ["s"], label: "send" }, write),
			onRow({ name: "tasks", keys: ["t"], label: "tasks" }, async (row) =>
				inform(views, { title: `Tasks of ${row.name}`, text: await station.outbox.ask(row, "task", { verb: "list" }) }),
			),
		],
	});
}

export async function showQueue(views: Views, station: Station): Promise<void> {
	const { queue, outbox } = station;
	let places = await outbox.places();
	function placeOf({ inbound, msg_id }: Exchange): number | undefined {
		return inbound ? queue.waiting.findIndex((message) => message.msg_id === msg_id) + 1 : places[msg_id];
	}
	function stateOf(exchange: Exchange): string {
		const place = placeOf(exchange);
		if (place === undefined) return "sent";
		return place === 0 ? "processing" : "queued";
	}
	/** Each queue's messages together, in the order in which they will be answered. */
	function inOrder(): Exchange[] {
		const open = station.exchanges.filter(({ settlement }) => !settlement);
		const queues = Map.groupBy(open, ({ inbound, peer }) => inbound || peer.id);
		const rank = (exchange: Exchange) => placeOf(exchange) ?? MOST_QUEUED + 1;
		return [...queues.values()].flatMap((messages) => messages.sort((a, b) => rank(a) - rank(b)));
	}
	function kill({ msg_id, inbound }: Exchange): void {
		const [mine, theirs] = [outbox.messages.get(msg_id), queue.all.find((message) => message.msg_id === msg_id)];
		if (!inbound && mine) outbox.giveUp(mine, { status: "failed", text: "Your user killed it." });
		if (!theirs) return;
		if (theirs === queue.processing) void station.live.session.abort();
		queue.settle(theirs, { status: "failed", text: "The peer's user killed it." });
	}
	await views.show<Exchange, void>({
		kind: "list",
		title: "Messages under way",
		empty: "No message is waiting here, and none of yours on a peer.",
		rows: inOrder,
		id: ({ msg_id }) => msg_id,
		cells: (exchange) => [
			`${exchange.inbound ? "from" : "to"} ${exchange.peer.name}`,
			{ text: stateOf(exchange), style: "muted" },
			exchange.prompt,
		],
		watch: (changed) =>
			refreshing(async () => {
				places = await outbox.places();
				changed();
			}),
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "view" }, ({ peer, prompt }) =>
				inform(views, { title: peer.name, text: prompt }),
			),
			onRow({ name: "kill", keys: ["x"], label: "kill" }, kill),
		],
	});
}
