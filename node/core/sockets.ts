// JSON-RPC between our own processes, on Unix sockets that only this user can reach.
import { once } from "node:events";
import { lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { createConnection, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createMessageConnection, type MessageConnection } from "vscode-jsonrpc/node";
import { isAlive } from "./processes.ts";

/** macOS allows 103 bytes in a socket's path. This leaves room for our folder and a short name. */
const MAX_BASE_BYTES = 50;
/** For replies, and for a listener that names no lower limit. */
const MOST_FRAME_BYTES = 256 * 2 ** 20;

export interface Peer {
	rpc: MessageConnection;
	/** Aborts when either side has hung up. Requests that wait for an answer then reject. */
	gone: AbortSignal;
	/** Hangs up, after sending what is already written. */
	close(): void;
}

export interface Listener {
	path: string;
	close(): void;
}

function peerOn(socket: Socket, mostBytes = MOST_FRAME_BYTES): Peer {
	// The library would gather a frame of any size, so this counts what has come since the last whole one.
	let gathered = 0;
	const rpc = createMessageConnection(socket, socket, undefined, {
		messageStrategy: {
			handleMessage(message, next) {
				gathered = 0;
				return next(message);
			},
		},
	});
	function refuse(reason: string): void {
		socket.pause();
		const hangUp = () => socket.destroySoon();
		if (!gone.signal.aborted) rpc.sendNotification("refused", { reason }).then(hangUp, hangUp);
	}
	socket.on("data", ({ length }) => {
		gathered += length;
		if (gathered > mostBytes) refuse(`A frame is over the limit of ${mostBytes} bytes.`);
	});
	rpc.onError(([error, unsent]) => unsent || refuse(`A frame is malformed: ${error.message}`));
	const gone = new AbortController();
	// A socket that fails also closes.
	socket.on("error", () => {});
	socket.on("close", () => {
		gone.abort();
		rpc.dispose();
	});
	return { rpc, gone: gone.signal, close: () => socket.destroySoon() };
}

/** This user's folder of sockets, cleared of those whose process was killed. */
function socketFolder(): string {
	const base = [process.env.XDG_RUNTIME_DIR, tmpdir()].find(
		(path) => path && Buffer.byteLength(path) <= MAX_BASE_BYTES && lstatSync(path, { throwIfNoEntry: false }),
	);
	const folder = join(base ?? "/tmp", `pinion-${process.getuid?.()}`);
	mkdirSync(folder, { recursive: true, mode: 0o700 });
	const stat = lstatSync(folder);
	if (!stat.isDirectory() || stat.uid !== process.getuid?.() || stat.mode & 0o077)
		throw new Error(`${folder} must be a folder that only you can open. Remove it, or set XDG_RUNTIME_DIR.`);
	for (const name of readdirSync(folder)) {
		const owner = /^(\d+)-.*\.sock$/.exec(name)?.[1];
		if (owner && !isAlive(Number(owner))) rmSync(join(folder, name), { force: true });
	}
	return folder;
}

/**
 * Listens on a new socket, whose `name` has at most 12 characters. `accept` registers each peer's handlers. The
 * connection of one that sends a malformed frame, or one over `mostBytes`, is told so and closed. The
 * socket does not keep the process alive, and is removed when the process ends.
 */
export async function listen(name: string, accept: (peer: Peer) => void, mostBytes?: number): Promise<Listener> {
	const path = join(socketFolder(), `${process.pid}-${name}-${crypto.randomUUID().slice(0, 8)}.sock`);
	const sockets = new Set<Socket>();
	const server = createServer((socket) => {
		sockets.add(socket.unref().on("close", () => sockets.delete(socket)));
		const peer = peerOn(socket, mostBytes);
		accept(peer);
		peer.rpc.listen();
	});
	await once(server.unref().listen(path), "listening");
	function close(): void {
		process.off("exit", close);
		server.close();
		for (const socket of sockets) socket.destroy();
	}
	process.on("exit", close);
	return { path, close };
}

/** Rejects with `ENOENT` or `ECONNREFUSED` when nobody listens at `path`. */
export async function connect(path: string): Promise<Peer> {
	const socket = createConnection(path);
	await once(socket, "connect");
	const peer = peerOn(socket);
	peer.rpc.listen();
	return peer;
}
