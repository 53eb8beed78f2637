// `web.js <port>`: the user's one server for pidash and pidiff.
import { once } from "node:events";
import { rmSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { hasCode, messageOf } from "../../../core/errors.ts";
import { listen } from "../../../core/sockets.ts";
import { updateState } from "../../../core/state.ts";
import { addressFile } from "../address.ts";
import type { Page, Serving } from "../wire.ts";
import { Keys } from "./guard.ts";
import { Hub } from "./hub.ts";
import { routes } from "./routes.ts";

/** It ends by itself once it has had no session for this long. */
const LONELY_MS = 30 * 60_000;

async function start(wanted: number): Promise<void> {
	const [hub, keys] = [new Hub(), new Keys()];
	const server = serve({ fetch: routes(hub, keys).fetch, hostname: "127.0.0.1", port: wanted });
	await once(server, "listening");
	const { port } = server.address() as AddressInfo;
	const { path } = await listen("web", (peer) => {
		hub.admit(peer);
		peer.rpc.onRequest("pages", ({ on = [], off }: { on?: Page[]; off?: Page[] }): Serving => {
			hub.serve([...hub.pages, ...on].filter((page) => !off?.includes(page)));
			if (off && hub.pages.length === 0) {
				server.close();
				setTimeout(process.exit, 50);
			}
			return { pages: hub.pages, port, token: keys.token, ticket: keys.issueTicket(), sessions: hub.list().length };
		});
	});
	await updateState(addressFile(), (state) => Object.assign(state, { pid: process.pid, socket: path }));
	process.on("exit", () => rmSync(addressFile(), { force: true })).on("SIGTERM", () => process.exit());
	const lonely = setInterval(() => hub.list().length === 0 && process.exit(), LONELY_MS);
	hub.on("change", () => lonely.refresh());
}

const port = Number(process.argv[2]);
start(port).then(
	() => process.send?.({}),
	(error) => {
		const failure = hasCode(error, "EADDRINUSE")
			? `Port ${port} is in use. Choose another with the setting pidash_port.`
			: messageOf(error);
		process.send?.({ failure }, () => process.exit(1));
	},
);
