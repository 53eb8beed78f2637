// The scripted model, in a process of its own. It tells its parent when each request arrives.
import { setTimeout as delay } from "node:timers/promises";
import { startModel } from "../support/model.ts";
import { now } from "./measure.ts";

const model = await startModel();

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
		process.send({ at: now(), bytes: request.bytes });
		return perSecond ? { text: paced(reply.text, perSecond) } : reply;
	});
	process.send({ scripted: true });
});
process.on("disconnect", () => process.exit());
process.send({ url: model.url });
