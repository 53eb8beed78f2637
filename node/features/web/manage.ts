// Starting and stopping the pages. Both are served by one process, which ends when neither is on.

import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { countOf } from "../../core/words.ts";
import type { Kit } from "../kit.ts";
import type { Link } from "./link.ts";
import type { Page, Serving } from "./wire.ts";

const VERBS = ["start", "open", "stop", "restart", "status"];

/** Gives the reason if it could not listen. */
async function launch(port: number): Promise<string | undefined> {
	const child = fork(join(import.meta.dirname, "web.js"), [String(port)], {
		cwd: "/",
		detached: true,
		execArgv: [],
		stdio: ["ignore", "ignore", "ignore", "ipc"],
	});
	const ended = once(child, "exit").then(() => [{ failure: "The server ended as it started." }]);
	const [{ failure }] = await Promise.race([once(child, "message"), ended]);
	if (child.connected) child.disconnect();
	child.unref();
	return failure;
}

/** What to tell the user. It is a notice, which no model sees and no session stores. */
export async function manage(kit: Kit, ctx: ExtensionContext, link: Link, page: Page, verb: string): Promise<string> {
	if (!VERBS.includes(verb)) throw new Error(`Use /${page} ${VERBS.join("|")}.`);
	const ask = async (change: { on?: Page[]; off?: Page[] }) =>
		(await link.server())?.rpc.sendRequest<Serving>("pages", change);
	async function stop(off: Page[]): Promise<void> {
		const server = await link.server();
		const left = await ask({ off });
		if (server && left?.pages.length === 0 && !server.gone.aborted) await once(server.gone, "abort");
	}
	let serving = await ask({});
	if (verb === "stop") return stop([page]).then(() => `${page} is stopped.`);
	const on = verb === "restart" ? (serving?.pages ?? []) : [];
	if (verb === "restart") await stop(on);
	if (verb !== "status") {
		// Another session may have started it meanwhile, so a failure counts only if there is still no server.
		const failure = (await link.server()) ? undefined : await launch(kit.settings(ctx).pidash_port);
		serving = await ask({ on: [...on, page] });
		if (!serving) throw new Error(failure ?? "The server cannot be reached.");
	}
	if (!serving?.pages.includes(page)) return `${page} is not running. /${page} start starts it.`;
	// The end of the id is enough, and keeps the link on one line of 80 columns.
	const address = `http://127.0.0.1:${serving.port}/${page}#session=${ctx.sessionManager.getSessionId().slice(-8)}`;
	if (verb === "open") {
		const editor = kit.editor();
		if (!editor) throw new Error(`Opening a browser needs Neovim. /${page} status gives the link.`);
		await editor.change("editor.browser.open", { url: `${address}&ticket=${serving.ticket}` });
	}
	return `${page} is running, with ${countOf(serving.sessions, "session")}. Whoever has this link can use your agent:\n${address}&token=${serving.token}`;
}
