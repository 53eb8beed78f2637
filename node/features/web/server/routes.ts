import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { messageOf } from "../../../core/errors.ts";
import type { Acts, Comment, Page } from "../wire.ts";
import { commentsOn, discard, keep, publish } from "./comments.ts";
import { diffOf, placesOf, rootOf } from "./diffs.ts";
import { type Keys, ownPagesOnly } from "./guard.ts";
import type { Hub } from "./hub.ts";

const MOST_MB = 30;
const ACTS: (keyof Acts)[] = ["transcript", "board", "prompt", "abort", "model", "answer", "kill"];
const HTML = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>Pinion</title><link rel="icon" href="data:,"><link rel="stylesheet" href="/page.css"><script type="module" src="/page.js"></script><body></body></html>`;

export function routes(hub: Hub, keys: Keys): Hono {
	const app = new Hono();
	function running(page: string): Page {
		const found = hub.pages.find((known) => known === page);
		if (!found) throw new Error(`${page} is not running. /${page} start starts it.`);
		return found;
	}
	const sessionOf = (page: Page, c: Context) => hub.session(running(page), c.req.param("id") ?? "");

	app.use(
		ownPagesOnly,
		bodyLimit({
			maxSize: MOST_MB * 2 ** 20,
			onError: (c) => c.json({ error: `A prompt with its images has at most ${MOST_MB} MB.` }, 413),
		}),
	);
	app.onError((error, c) => c.json({ error: messageOf(error) }, 400));
	app.get("/", (c) => c.redirect(`/${hub.pages[0]}`));
	app.get("/:page{pidash|pidiff}", (c) => c.html(HTML));
	for (const [name, type] of Object.entries({ "page.js": "text/javascript", "page.css": "text/css" })) {
		// Read now, so that a new build cannot give this server another version's page.
		const text = readFileSync(join(import.meta.dirname, `web-${name}`), "utf8");
		app.get(`/${name}`, (c) => c.body(text, 200, { "content-type": `${type}; charset=utf-8` }));
	}
	app.post("/ticket", async (c) => c.json({ token: keys.redeem(await c.req.text()) }));

	app.use("/api/*", keys.required);
	app.get("/api/sessions", async (c) =>
		c.json(await hub.news(running(c.req.query("page") ?? "pidash"), Number(c.req.query("known")))),
	);
	for (const act of ACTS)
		app.post(`/api/sessions/:id/${act}`, async (c) =>
			c.json(await sessionOf("pidash", c).ask(act, { ...(await c.req.json()) })),
		);

	const reviewing = { places: placesOf, diff: diffOf, comments: commentsOn, keep, discard, publish };
	for (const [name, handler] of Object.entries(reviewing)) {
		app.post(`/api/changes/:id/${name}`, async (c) => {
			const [session, params] = [
				sessionOf("pidiff", c),
				await c.req.json<Parameters<typeof diffOf>[1] & Comment & { root?: string }>(),
			];
			return c.json(await handler(await rootOf(session, params.root), params, session));
		});
	}
	return app;
}
