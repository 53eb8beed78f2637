import type { AssistantMessageEvent, AssistantMessageEventStream } from "@earendil-works/pi-ai";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";

type Delta = Extract<AssistantMessageEvent, { delta: string }>;

/** Shorter than a frame, so nothing shows later for it. */
const MERGE_MS = 20;

/** Joins the pieces of one text that a stream gets in quick succession. Order and content stay as they are. */
function mergeDeltas(stream: AssistantMessageEventStream): AssistantMessageEventStream {
	const [push, end] = [stream.push.bind(stream), stream.end.bind(stream)];
	let held: Delta | undefined;
	let timer: NodeJS.Timeout | undefined;
	function release(): void {
		clearTimeout(timer);
		if (held) push(held);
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
		timer = setTimeout(release, MERGE_MS);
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
