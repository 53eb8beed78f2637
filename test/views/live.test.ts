import { EventEmitter } from "node:events";
import { visibleWidth } from "@earendil-works/pi-tui";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ask, onRow } from "../../node/views/dialogs.ts";
import { fuzzy } from "../../node/views/fuzzy.ts";
import { textOf } from "../../node/views/lines.ts";
import { Stage } from "../../node/views/stage.ts";
import { rig } from "./rig.ts";

function live(data) {
	const changes = new EventEmitter();
	return {
		get: () => data,
		set(next) {
			data = next;
			changes.emit("change");
		},
		watch(changed) {
			changes.on("change", changed);
			return () => changes.off("change", changed);
		},
	};
}

const listOf = (rows, more) => ({
	kind: "list",
	title: "Rows",
	rows: rows.get,
	watch: rows.watch,
	id: String,
	cells: (row) => [row],
	actions: [{ name: "accept", keys: ["<CR>"], label: "take", run: ({ targets, close }) => close(targets) }],
	...more,
});

test("a long list keeps its selection and marks through updates, a resize and another tab page", async () => {
	const { nvim, views, at } = await rig();
	const rows = live(Array.from({ length: 5000 }, (_, n) => `row ${n}`));
	const taken = views.show(listOf(rows, { multiple: true }));
	await at("pinion-view:n");
	await nvim.keys("j<Space>k<Up><Space>");
	await nvim.sees("❯ ● row 4999");
	rows.set(["first", ...rows.get(), "last"]);
	await nvim.sees("of 5002");
	await nvim.sees("❯ ● row 4999");
	await nvim.api.uiTryResize(40, 12);
	await nvim.sees(/^│ ❯ ● row 4999 +│$[\s\S]*Esc close[\s\S]*^╰─{38}╯$/m);
	await nvim.keys(":tabnew<CR>i");
	await nvim.sees("Ctrl+W w comes back");
	await at(":i");
	await nvim.keys("<Esc><C-w>w");
	await at("pinion-view:n");
	await nvim.keys("<CR>");
	expect(await taken).toEqual(["row 1", "row 4999"]);
	await at(":n");
	expect(await nvim.lua("return { vim.fn.tabpagenr(), vim.v.errmsg }")).toEqual([2, ""]);
});

test("a key that does not apply to the row is silent, and one typed ahead acts on the row that it reaches", async () => {
	const { nvim, views, at } = await rig();
	const done = [];
	const on = (name, key, wanted) =>
		onRow(
			{ name, keys: [key], label: name },
			(row) => done.push(`${name} ${row}`),
			(row) => row === wanted,
		);
	const actions = [on("start", "s", "a"), on("stop", "s", "b"), on("delete", "x", "b")];
	void views.show(listOf(live(["a", "b"]), { actions }));
	await at("pinion-view:n");
	expect(nvim.screen.text).not.toMatch(/stop|delete/);
	await nvim.keys("xjxsks");
	await expect.poll(() => done).toEqual(["delete b", "stop b", "start a"]);
	expect(await nvim.lua("return vim.v.errmsg")).toBe("");
});

test("a document follows its end until the reader moves away", async () => {
	const { nvim, views, at } = await rig();
	const lines = (count) => Array.from({ length: count }, (_, n) => `line ${n}.`).join("\n");
	const log = live(lines(50));
	views.show({
		kind: "text",
		title: () => `${log.get().length} characters`,
		text: log.get,
		watch: log.watch,
		tail: true,
	});
	await at("pinion-view:n");
	log.set(lines(90));
	await nvim.sees("line 89.");
	await nvim.keys("gg");
	await nvim.sees("line 0.");
	log.set(lines(120));
	await nvim.sees(`${lines(120).length} characters`);
	expect(nvim.screen.text).toContain("line 0.");
});

test("a panel takes no focus, and two Pi processes' questions take turns", async () => {
	const { nvim, views, connect, at, where } = await rig();
	const panel = views.panel(listOf(live(["alpha"])));
	await nvim.sees("alpha");
	expect(await where()).toBe(":n");
	await nvim.keys("<C-w>w");
	await nvim.sees("Enter take");
	await nvim.keys("<Esc>");
	await at(":n");
	await nvim.misses("Enter take");

	const first = ask(views, { title: "First", multiline: true });
	await at("pinion-view:i");
	const second = ask((await connect()).views, { title: "Second" });
	await nvim.keys("a long answer<Esc><Esc>");
	await nvim.sees("Cancel again to discard");
	await nvim.keys("<CR>");
	expect(await first).toBe("a long answer");
	await nvim.sees("Second");
	await at("pinion-view:i");
	await nvim.keys("two<CR>");
	expect(await second).toBe("two");
	await at(":n");
	await nvim.command("only");
	await panel.closed;
});

test("whatever the text and the keys, a frame fits its room and holds no control character", async () => {
	const text = fc
		.array(fc.constantFrom("word ", "漢字", "\n", "\0", "\t", "\x1b[31m", "x".repeat(90)))
		.map((parts) => parts.join(""));
	const keys = fc.array(fc.constantFrom("up", "down", "mark", "next", "accept", "page_down", "scroll_down"));
	const size = fc.record({ width: fc.integer({ min: 40, max: 100 }), height: fc.integer({ min: 18, max: 36 }) });
	const fits = async (texts, names, room, isForm) => {
		const stage = new Stage(() => ({ redraw() {}, close() {} }));
		const options = texts.map((label, n) => ({ value: String(n), label, detail: [label] }));
		const fields = [{ options, other: true, multiple: true }, { multiline: true }].map((field) => ({
			...field,
			label: texts[0],
			prose: texts,
		}));
		const list = {
			header: () => texts,
			preview: String,
			filter: fuzzy(String),
			cells: (row) => [row, row],
			actions: [],
		};
		if (isForm) stage.form({ kind: "form", title: texts[0], fields });
		else stage.show(listOf(live(texts), list));
		for (const name of names) {
			const frame = stage.frame(room);
			if (!frame) break;
			expect(frame.lines.length).toBeLessThanOrEqual(room.height);
			const lines = [frame.title, ...frame.lines.map(textOf)];
			expect(lines.filter((line) => visibleWidth(line) > room.width || /\p{Cc}/u.test(line))).toEqual([]);
			await stage.press(frame.screen, name);
		}
	};
	await fc.assert(fc.asyncProperty(fc.array(text, { minLength: 1 }), keys, size, fc.boolean(), fits), { seed: 1 });
});
