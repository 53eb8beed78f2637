// The whole protocol between Node and lua/pinion, one file for each area.
//
// A call named "a.b.name" runs `require("pinion.a.b").name(params, chan)`. Absent and null fields arrive as nil, and a
// Uint8Array as a string. Strings from Lua are read as UTF-8, so other bytes travel as base64; an empty Lua table
// arrives as an array.
import type { BufferCalls, BufferEvents } from "./protocol/buffers.ts";
import type { ChatCalls, ChatEvents } from "./protocol/chat.ts";
import type { ContextCalls, ContextEvents } from "./protocol/context.ts";
import type { LspCalls } from "./protocol/lsp.ts";
import type { ViewCalls, ViewEvents } from "./protocol/views.ts";

/** Raised, with its twin in lua/pinion/rpc.lua, by any release that changes a call or an event. */
export const PROTOCOL = 1;

/** What Node asks of Lua. */
export interface Calls extends BufferCalls, ChatCalls, ContextCalls, LspCalls, ViewCalls {
	/** Fires the autocommand `User Pinion<name>`. */
	"editor.events.fire"(params: { name: string; data: object }): void;
	"editor.browser.open"(params: { url: string }): void;
}

/** What Lua tells Node. */
export interface Events extends BufferEvents, ChatEvents, ContextEvents, ViewEvents {
	reply: { id: number; result?: unknown; error?: string; expired?: boolean };
}
