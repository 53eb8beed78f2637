import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { asAsked, asTyped, excerpt } from "../../../node/core/session-index/query.ts";
import { call } from "../../support/model.ts";
import { world } from "../../support/world.ts";
import { declared, open, rpc } from "../drive.ts";
import { answer, calls, result, sessionLines, store, user } from "../stored.ts";

const indexOf = (box) => join(box.home, ".local/state/pinion/search/sessions-1.sqlite");

function storePast(box) {
	store(box, "passing", [user("Plan the release"), answer(`${"Steps and dates. ".repeat(30)}Also clear the cache.`)]);
	store(box, "summed", [
		user("Größe 数据库连接"),
		{ type: "compaction", summary: "Chose postgres", firstKeptEntryId: "e0" },
	]);
	store(box, "tools", [user("Look"), calls(["a"]), result("a", "cache zebra")], { timestamp: "2026-06-01T10:00:00Z" });
	store(box, "foreign", [user("The cache of another project")], { cwd: box.home });
	const damage = (lines) => lines.toSpliced(2, 0, "{torn", "null");
	return store(box, "cached", [user("Why is the cache stale?"), answer("Cache eviction is off.")], { damage });
}

test("session_search ranks this project's past sessions, and keeps up with them", async () => {
	const { model, box } = await world();
	const cached = storePast(box);
	const pi = rpc(box);
	await pi.say("the cache, in this very session");
	expect(declared(model)).not.toContain("session_search");
	expect(existsSync(indexOf(box))).toBe(false);
	model.script(call("tool_search", { query: "session_search" }));
	async function found(query, limit) {
		model.script(call("session_search", { query, limit }));
		await pi.say("search");
		return [
			...model
				.sent("tool")
				.at(-1)
				.matchAll(/^\d+\. \S+ (\S+)/gm),
		].map(([, id]) => id);
	}
	expect(await found("what about the caching")).toEqual(["cached", "passing"]);
	expect(model.sent("tool").at(-1)).toMatch(
		/2026-05-04 passing Plan the release\n….*clear the cache\.\n\/.*passing\.jsonl$/,
	);
	expect(await found("cache", 1)).toEqual(["cached"]);
	for (const query of ["POSTGRES", "größe", "数据库", '"postgres* NEAR('])
		expect(await found(query)).toEqual(["summed"]);
	expect(await found("zebra")).toEqual([]);

	appendFileSync(cached, `${sessionLines([answer("A zebra")])[1]}\n`);
	expect(await found("zebra")).toEqual(["cached"]);
	for (const from of [0, 4096]) {
		box.write(indexOf(box), readFileSync(indexOf(box)).fill("x", from));
		expect(await found("zebra")).toEqual(["cached"]);
	}
	rmSync(cached);
	expect(await found("cache")).toEqual(["passing"]);
});

test("the resume picker searches the index that another Pi is building too", async () => {
	const setting = await world();
	const { model, box } = setting;
	const cached = storePast(box);
	for (let n = 0; n < 40; n++) store(box, `filler${n}`, [user(`Filler ${n}`), answer("many words ".repeat(8000))]);
	const nvim = await open(setting, "chat");
	const other = rpc(box);
	model.script(call("tool_search", { query: "session_search" }), call("session_search", { query: "eviction" }));
	await Promise.all([other.say("search"), nvim.command("Pi resume")]);
	expect(model.sent("tool").at(-1)).toContain(cached);
	await nvim.sees(/Look .*3 messages/);
	await nvim.step("another proj", "No match");
	await nvim.step("<Tab>", /❯ The cache of another project/);
	await nvim.step("<Tab><C-u>cache evic", "Cache eviction is off.");
	await nvim.keys("<CR>");
	await nvim.settled(1);
	expect((await nvim.lua('return require("pinion").status()')).file).toBe(cached);
});

test("whatever is typed stays text", async () => {
	const database = new DatabaseSync(":memory:");
	database.exec("CREATE VIRTUAL TABLE words USING fts5 (text)");
	const statement = database.prepare("SELECT * FROM words WHERE words MATCH ?");
	const typed = fc.oneof(fc.string(), fc.string({ unit: "grapheme" }));
	await fc.assert(
		fc.property(typed, (text) => {
			for (const query of [asAsked(text), asTyped(text)]) {
				if (query.match) expect(statement.all(query.match)).toEqual([]);
				expect(excerpt(text, query)).not.toContain("\n");
			}
		}),
		{ seed: 5, numRuns: 500 },
	);
});
