// nek's side of the socket to its session.
import { hasCode } from "../core/errors.ts";
import type { Peer } from "../core/sockets.ts";
import { NekError, type Result } from "./command.ts";
import {
	type Answer,
	type Call,
	COMMAND_VARIABLE,
	METHOD,
	type Params,
	type Reply,
	type Requests,
	SOCKET_VARIABLE,
} from "./protocol.ts";

const callers = [process.env.PI_SESSION_ID, process.env[COMMAND_VARIABLE]].filter((id) => id !== undefined);
let connecting: Promise<Peer | undefined> | undefined;

async function connect(): Promise<Peer | undefined> {
	const path = process.env[SOCKET_VARIABLE];
	if (!path || callers.length === 0) return undefined;
	try {
		return await (await import("../core/sockets.ts")).connect(path);
	} catch (error) {
		// A shell can outlive its Pi.
		if (hasCode(error, "ENOENT", "ECONNREFUSED")) return undefined;
		throw error;
	}
}

/** The session's answer, or nothing in a shell that has no live session. */
export async function ask<M extends keyof Requests>(method: M, params: Params<M>): Promise<Answer<M> | undefined> {
	connecting ??= connect();
	const peer = await connecting;
	const reply = await peer?.rpc
		.sendRequest<Reply>(METHOD, {
			callers,
			cwd: process.cwd(),
			args: process.argv.slice(2),
			method,
			params,
		} satisfies Call)
		.catch(() => {
			throw new NekError("the session ended before it answered. Check the result, then try again.");
		});
	if (reply?.refusal !== undefined) throw new NekError(reply.refusal);
	return reply?.answer as Answer<M> | undefined;
}

/** Runs a command that only a session can do. */
export async function askHosted<M extends "web" | "image" | "imageJob">(method: M, params: Params<M>): Promise<Result> {
	const answer: Answer<"web"> | undefined = await ask(method, params);
	if (!answer) throw new NekError("this needs a live session. Run it in Pi's bash tool, or after ! in Pi's prompt.");
	return "output" in answer ? answer : { output: "", error: answer.failure, status: 0 };
}

export async function hangUp(): Promise<void> {
	(await connecting?.catch(() => undefined))?.close();
}
