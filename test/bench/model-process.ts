// The scripted model, in a process of its own. It tells its parent when each request arrives.
import { setTimeout as delay } from "node:timers/promises";
import { startModel, textOf } from "../support/model.ts";
import { now } from "./measure.ts";

const model = await startModel();
// A background worker, and the turn that its result starts, ask at any moment and are answered outside the script.
model.intercept = ({ messages }) => (textOf(messages.at(-1)).includes("UNSCRIPTED") ? "UNSCRIPTED done" : undefined);

/** Pieces with waits between them that keep to `perSecond`, however late a timer is. */
function paced(pieces, perSecond) {
	const start = now();
	// biome-ignore lint/suspicious/noThenProperty: the wait must be worked out only when its turn comes
	const until = (index) => ({ then: (go) => delay(Math.max(0, start + (index * 1000) / perSecond - now())).then(go) });
	return pieces.flatMap((piece, index) => [piece, until(index + 1)]);
}

process.on("message", ({ reply, perSecond }) => {
	model.script((request) => {
		model.requests.length = 0;
		const at = now();
		const holds = (message) => message.role !== "assistant" && textOf(message).includes(reply.expects);
		process.send({ at, bytes: request.bytes, lacks: reply.expects && !request.messages.findLast(holds) });
		return perSecond ? { text: paced(reply.text, perSecond) } : reply;
	});
	process.send({ scripted: true });
});
process.on("disconnect", () => process.exit());
process.send({ url: model.url });
