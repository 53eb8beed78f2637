// Waking for each token of a fast answer costs more than parsing and drawing it. While a socket rests, the system
// keeps what arrives, and one read takes it all.
import { subscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";

/** Node has no public way to stop reading: a paused socket goes on until its buffer is full. */
interface Handle {
	reading?: boolean;
	readStop?(): void;
	readStart?(): void;
}

const sockets = new WeakMap<object, Socket>();
let answering: Socket | undefined;

/** Learns each response's socket, which undici does not tell an interceptor. */
export function watchSockets(): void {
	subscribe("undici:client:sendHeaders", (message) => {
		const { request, socket } = message as { request: object; socket: Socket };
		sockets.set(request, socket);
	});
	subscribe("undici:request:headers", (message) => {
		answering = sockets.get((message as { request: object }).request);
	});
}

/** Called as a response starts, it gives the function that rests that response's socket. */
export function restOfResponse(): (milliseconds: number) => void {
	const socket = answering;
	const handle = (): Handle | undefined => socket && Reflect.get(socket, "_handle");
	return (milliseconds) => {
		handle()?.readStop?.();
		// Node may have stopped or closed it meanwhile, and would then take a start of ours for an error.
		setTimeout(() => handle()?.reading && handle()?.readStart?.(), milliseconds);
	};
}
