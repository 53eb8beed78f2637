import * as fc from "fast-check";
import { expect, test } from "vitest";
import { layOut } from "../../../node/features/tree/layout.ts";
import { call } from "../../support/model.ts";
import { world } from "../../support/world.ts";
import { open } from "../drive.ts";
import { answer, store, user } from "../stored.ts";

test("/tree shows every branch, and searches, labels and jumps", async () => {
	const setting = await world();
	const { model } = setting;
	const nvim = await open(setting, "chat");
	await nvim.pi("tree");
	await nvim.sees("This session has no messages yet.");
	model.script(
		call("write", { path: "notes.md", content: "n\n" }),
		"wrote it",
		"pears are ripe\nand sweet",
		"plums too",
	);
	await nvim.pi("prompt apples");
	await nvim.pi("start-branch");
	await nvim.pi("prompt pears");
	await nvim.pi("undo");
	await nvim.pi("prompt plums");
	await nvim.command("Pi tree");
	await nvim.sees(/● +you +apples +1 file/);
	await nvim.sees(/↩ return point.*\n.*starts here.*\n.*├─○ +you +pears.*\n.*│ ○ +pi .*\n.*● +you +plums/);
	await nvim.sees(/❯ ● +pi +plums too +◀ here/);
	await nvim.step("<Tab>", /tool +write notes\.md .*1 file/);
	await nvim.step("notes", "Changed: notes.md");
	await nvim.step("<C-u>sweet", /❯ .*pears are ripe and sweet/);
	await nvim.step("<C-l>", "Enter submit");
	await nvim.step("ripe one<CR>", /and sweet +\[ripe one\]/);
	await nvim.keys("<CR>");
	await nvim.settled(7);
	await nvim.pi("prompt more");
	expect(model.sent("user")).toEqual(["apples", "pears", "more"]);

	model.script("ABOUT PEARS");
	await nvim.command("Pi tree");
	await nvim.sees("[ripe one]");
	await nvim.step("plums too", /❯ .*plums too/);
	await nvim.step("<C-s>", "Jump with a summary");
	await nvim.keys("their ripeness<CR>");
	await nvim.settled(9);
	expect(model.sent("user").join()).toMatch(/pears are ripe.*their ripeness/s);
	await nvim.pi("prompt last");
	expect(model.sent("user")).toEqual(["apples", "plums", expect.stringContaining("ABOUT PEARS"), "last"]);
});

test("a line that a file has twice is one row, and typing goes on after a prompt that a jump puts back", async () => {
	const setting = await world();
	const said = [user("first words"), answer("one"), user("second words"), answer("two")];
	const file = store(setting.box, "twice", said, { damage: (lines) => [...lines, ...lines.slice(-2)] });
	const nvim = await open(setting, "chat");
	await nvim.pi(`resume ${file}`);
	await nvim.step(":Pi prompt<CR>/tree<CR>", /pi +one.*\n.*● +you +second words.*\n.*● +pi +two/);
	await nvim.step("second", /❯ ● +you +second words/);
	await nvim.keys("<CR>");
	await nvim.settled(3);
	await nvim.misses("Session tree");
	await nvim.step("!", "second words!");
});

test("any entries, with lost parents and cycles too, give each shown entry one row", async () => {
	const shape = fc.array(fc.record({ parent: fc.nat(40), shown: fc.boolean() }), { maxLength: 30 });
	await fc.assert(
		fc.property(shape, (shapes) => {
			const entries = shapes.map(({ parent, shown }, index) => ({ id: `e${index}`, parentId: `e${parent}`, shown }));
			const rows = layOut(entries, "e3", (entry) => entry.shown);
			expect(rows.map(({ entry }) => entry.id).sort()).toEqual(
				entries.flatMap(({ id, shown }) => (shown ? id : [])).sort(),
			);
		}),
		{ seed: 5 },
	);
});

test("a row comes after its ancestors, and is active if it leads to the leaf", () => {
	const shape = fc.array(
		fc.record({ back: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 9 })), shown: fc.boolean() }),
	);
	fc.assert(
		fc.property(shape, fc.nat(9), (shapes, leaf) => {
			const entries = shapes.map(({ back, shown }, at) => ({ id: `${at}`, parentId: `${at - back}`, shown }));
			const line = (id) => (entries[id] ? [...line(entries[id].parentId), entries[id]] : []);
			const shownLine = (id) => line(id).filter(({ shown }) => shown);
			const rows = layOut(entries, `${leaf}`, (entry) => entry.shown);
			const order = rows.map(({ entry }) => entry);
			expect(rows.flatMap(({ entry, isActive }) => (isActive ? entry : []))).toEqual(shownLine(leaf));
			for (const { id } of order) expect(order.filter((entry) => line(id).includes(entry))).toEqual(shownLine(id));
		}),
		{ seed: 6 },
	);
});
