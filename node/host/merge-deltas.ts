import type { AssistantMessageEvent, AssistantMessageEventStream } from "@earendil-works/pi-ai";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";

type Delta = Extract<AssistantMessageEvent, { delta: string }>;

/** A little longer than a frame, so that what is let through is drawn at once. */
export const MERGE_MS = 66;

/** Joins the pieces of one text that a stream gets in quick succession. Order and content stay as they are. */
function mergeDeltas(stream: AssistantMessageEventStream): AssistantMessageEventStream {
	const [push, end] = [stream.push.bind(stream), stream.end.bind(stream)];
	let held: Delta | undefined;
	let timer: NodeJS.Timeout | undefined;
	let released = Number.NEGATIVE_INFINITY;
	function release(): void {
		clearTimeout(timer);
		if (!held) return;
		released = performance.now();
		push(held);
		held = undefined;
	}
	stream.push = (event) => {
		if ("delta" in event && event.type === held?.type && event.contentIndex === held.contentIndex) {
			held = { ...event, delta: held.delta + event.delta };
			return;
		}
		release();
		if (!("delta" in event)) return push(event);
		held = event;
		timer = setTimeout(release, Math.max(0, released + MERGE_MS - performance.now()));
	};
	stream.end = (result) => {
		release();
		end(result);
	};
	return stream;
}

/** Pi passes each piece of an answer through its agent loop and every extension, which costs more than drawing it. */
export function mergeDeltasOf(models: ModelRuntime): void {
	const streamSimple = models.streamSimple.bind(models);
	models.streamSimple = (...args) => mergeDeltas(streamSimple(...args));
}
