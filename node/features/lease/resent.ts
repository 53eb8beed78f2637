// A prompt that waited for a fork or a reload is sent again, in the new session.
import type { ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { forProcess } from "../../core/lifetimes.ts";
import type { Kit } from "../kit.ts";

/** Where the prompt came from that a session is about to be sent again, by the session's id. */
export const resent = forProcess("resent-prompts", () => new Map<string, InputEvent["source"]>());

/** Pi takes a prompt that we send again for an extension's. The feature with this kit sees where it first came from. */
export function withFirstSource(kit: Kit): Kit {
	type Handler = (event: object, ctx: ExtensionContext) => unknown;
	const listen = kit.pi.on as (name: string, handler: Handler) => unknown;
	const restoring =
		(handler: Handler): Handler =>
		(event, ctx) => {
			const id = ctx.sessionManager.getSessionId();
			const source = resent.get(id);
			resent.delete(id);
			return handler(source ? { ...event, source } : event, ctx);
		};
	const on: typeof listen = (name, handler) => listen(name, name === "input" ? restoring(handler) : handler);
	return { ...kit, pi: { ...kit.pi, on: on as Kit["pi"]["on"] } };
}
