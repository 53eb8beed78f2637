import { MERGE_MS } from "./merge-deltas.ts";
import { restOfResponse } from "./rest-socket.ts";

/** The part of undici's `DispatchHandler` that is taken over. */
interface Handler {
	onResponseStart?(controller: unknown, status: number, headers: Record<string, unknown>, text?: string): void;
	onResponseData?(controller: unknown, chunk: Buffer): void;
	onResponseEnd?(controller: unknown, trailers: unknown): void;
	onResponseError?(controller: unknown, error: Error): void;
}
type Dispatch = (request: unknown, handler: Handler) => boolean;

/** A stream's first chunks are not held, so that its first words show at once. */
const PROMPT_CHUNKS = 16;
const MOST_BYTES = 16_384;
/** A stream that brings this many chunks a batch, about 120 a second, is read only once a batch. */
const FAST_CHUNKS = 8;
/** A rest delays the stream's end, so it lasts at most this share of the stream so far. */
const REST_SHARE = 0.05;

function holdChunks(handler: Handler): void {
	const [data, end, fail] = [handler.onResponseData, handler.onResponseEnd, handler.onResponseError];
	const held: Buffer[] = [];
	const [rest, started] = [restOfResponse(), performance.now()];
	let [count, bytes] = [0, 0];
	let released = Number.NEGATIVE_INFINITY;
	let timer: NodeJS.Timeout | undefined;
	function release(controller: unknown): void {
		clearTimeout(timer);
		[timer, bytes, released] = [undefined, 0, performance.now()];
		if (held.length > 0) data?.call(handler, controller, Buffer.concat(held.splice(0)));
	}
	function releaseAndRest(controller: unknown): void {
		if (held.length >= FAST_CHUNKS) rest(Math.min(MERGE_MS, (performance.now() - started) * REST_SHARE));
		release(controller);
	}
	handler.onResponseData = (controller, chunk) => {
		held.push(chunk);
		bytes += chunk.length;
		if (++count <= PROMPT_CHUNKS || bytes >= MOST_BYTES) release(controller);
		else timer ??= setTimeout(releaseAndRest, Math.max(0, released + MERGE_MS - performance.now()), controller);
	};
	handler.onResponseEnd = (controller, trailers) => {
		release(controller);
		end?.call(handler, controller, trailers);
	};
	handler.onResponseError = (controller, error) => {
		release(controller);
		// A failure discards what has not been read yet.
		setImmediate(() => fail?.call(handler, controller, error));
	};
}

/** An undici interceptor. A provider's code takes several times longer over events that come one by one. */
export function joinChunks(dispatch: Dispatch): Dispatch {
	return (request, handler) => {
		const start = handler.onResponseStart;
		handler.onResponseStart = (controller, status, headers, text) => {
			if (String(headers["content-type"]).startsWith("text/event-stream")) holdChunks(handler);
			start?.call(handler, controller, status, headers, text);
		};
		return dispatch(request, handler);
	};
}
