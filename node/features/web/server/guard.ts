// Who may use the server. The token travels in a header: a cookie would go to every other port of this host too.
import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";

const TICKET_MS = 60_000;
/** Any port, since an SSH tunnel may use another. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;
const HEADERS = {
	"content-security-policy":
		"default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
	"cross-origin-resource-policy": "same-origin",
	"x-content-type-options": "nosniff",
	"referrer-policy": "no-referrer",
	"cache-control": "no-store",
};

const secret = (): string => randomBytes(16).toString("base64url");

export class Keys {
	readonly token = secret();
	readonly #tickets = new Set<string>();

	issueTicket(): string {
		const ticket = secret();
		this.#tickets.add(ticket);
		setTimeout(() => this.#tickets.delete(ticket), TICKET_MS);
		return ticket;
	}

	redeem(ticket: string): string | undefined {
		return this.#tickets.delete(ticket) ? this.token : undefined;
	}

	readonly required: MiddlewareHandler = async (c, next) => {
		const [given, wanted] = [c.req.header("authorization") ?? "", `Bearer ${this.token}`].map((text) =>
			hash("sha256", text, "buffer"),
		) as [Buffer, Buffer];
		return timingSafeEqual(given, wanted)
			? next()
			: c.json({ error: "This needs the link that /pidash or /pidiff prints." }, 401);
	};
}

export const ownPagesOnly: MiddlewareHandler = async (c, next) => {
	for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
	const [host = "", origin] = [c.req.header("host"), c.req.header("origin")];
	const isOurs = LOOPBACK.test(host) && (origin === undefined || origin === `http://${host}`);
	return isOurs ? next() : c.json({ error: "Only this server's own pages may use it." }, 403);
};
