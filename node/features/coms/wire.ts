// What peers send each other. Each request is checked against its shape before it is acted on.
import { type Static, Type } from "typebox";

export const MOST_CHARACTERS = 100_000;
export const MOST_QUEUED = 200;
/** Room for the longest prompt, schema and tasks, however they are escaped. */
export const MOST_FRAME_BYTES = 4 * 2 ** 20;

const text = (most: number) => Type.String({ minLength: 1, maxLength: most });
const id = text(100);
const optional = Type.Optional;
const ids = optional(Type.Array(id, { maxItems: 100 }));
const record = Type.Unsafe<Record<string, unknown>>({ type: "object", additionalProperties: true });

export const drafts = Type.Array(
	Type.Object({ subject: text(2000), description: Type.String({ maxLength: 20_000 }) }),
	{ minItems: 1, maxItems: 20 },
);
export const taskFields = {
	status: optional(Type.Enum(["pending", "in_progress", "completed", "deleted"], { type: "string" })),
	subject: optional(text(2000)),
	description: optional(Type.String({ maxLength: 20_000 })),
	activeForm: optional(text(200)),
	owner: optional(id),
	metadata: optional(record),
	addBlocks: ids,
	addBlockedBy: ids,
};
export const message = {
	prompt: text(MOST_CHARACTERS),
	conversation_id: optional(id),
	response_schema: optional(record),
	tasks: optional(drafts),
};

/** All but the first three need a `hello` on the same connection first. */
export const REQUESTS = {
	presence: Type.Object({}),
	/** "I am this peer", which the receiver checks by asking that peer's own socket to `vouch` for the nonce. */
	hello: Type.Object({ id, nonce: id }),
	vouch: Type.Object({ nonce: id }),
	send: Type.Object({
		...message,
		msg_id: id,
		conversation_id: id,
		hops: Type.Integer({ minimum: 0 }),
		report: Type.Boolean(),
	}),
	withdraw: Type.Object({ msg_id: id }),
	inspect: Type.Object({}),
	/** Where the sender's messages stand, as `Places`. Unlike `inspect`, it spends no preview. */
	places: Type.Object({}),
	clear: Type.Object({ preview_id: id }),
	delete: Type.Object({ msg_id: id, preview_id: id }),
	edit: Type.Object({ msg_id: id, new_content: text(MOST_CHARACTERS) }),
	prioritize: Type.Object({ msg_id: id }),
	task: Type.Union([
		Type.Object({ verb: Type.Literal("list") }),
		Type.Object({ verb: Type.Enum(["get", "delete"]), taskId: id }),
		Type.Object({ verb: Type.Literal("update"), taskId: id, fields: Type.Object(taskFields) }),
	]),
};

export type Method = keyof typeof REQUESTS;
export type Params<M extends Method> = Static<(typeof REQUESTS)[M]>;

/** The notification that ends a message, sent back on the connection that it came by. */
export const SETTLED = "settled";

export interface Settlement {
	status: "answered" | "failed" | "cleared" | "timed out";
	/** The answer, or the reason for none. */
	text: string;
}

/** By msg_id: a position in the queue from 1, or 0 for the message in progress. */
export type Places = Record<string, number>;

export interface Presence {
	state: "working" | "idle";
	model: string;
	context: number | undefined;
	queued: number;
}
