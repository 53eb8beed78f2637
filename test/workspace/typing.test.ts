import { createConnection } from "node:net";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Editor } from "../../node/editor/editor.ts";
import { buffersOf } from "../../node/workspace/buffers.ts";
import { Reading } from "../../node/workspace/reading.ts";
import { retryingStale, Workspace } from "../../node/workspace/workspace.ts";
import { bufferOf, numbered, open } from "../support/editing.ts";
import { world } from "../support/world.ts";

const step = fc.record({
	kind: fc.constantFrom("insert", "retype", "save", "read", "edit", "rewrite", "shell", "follow"),
	at: fc.nat(),
	/** Whether the user types while the agent's edit is on its way. */
	racing: fc.boolean(),
});

test("no interleaving of typing, saving, agent edits and shell edits loses typed text", async () => {
	const { box, neovim } = await world();
	const nvim = await neovim();
	const editor = new Editor(createConnection(await nvim.lua("return vim.v.servername")));
	onTestFinished(() => editor.close());
	await editor.greet();
	const buffers = buffersOf(editor);
	const workspace = new Workspace(() => buffers);
	let serial = 0;

	const run = async (steps) => {
		const path = box.write(`${++serial}.txt`, numbered(4));
		await open(nvim, path);
		const reading = new Reading();
		buffers.removeAllListeners("saved").on("saved", (saved) => reading.userSaved(saved));
		const typed = [];
		const type = (key, at) => {
			typed.push(`<typed ${++serial}>`);
			return nvim.command(`call cursor(${at} % line("$") + 1, 1) | normal! ${key}${typed.at(-1)}`);
		};
		/** Changes a line that holds nothing typed, or adds one. */
		const changed = (text, at) => {
			const lines = text.split("\n").slice(0, -1);
			const index = at % lines.length;
			return `${lines.toSpliced(index, lines[index].includes("typed") ? 0 : 1, `other ${++serial}`).join("\n")}\n`;
		};
		/** What the model takes the file to hold. */
		let believed = numbered(4);
		const read = async () => {
			const file = await workspace.openOne(path);
			reading.saw(file, file.text);
			believed = file.text;
		};
		const write = ({ at, racing }, isRewrite) =>
			retryingStale(async () => {
				const file = await workspace.openOne(path);
				if (racing) await type("A", at);
				racing = false;
				const text = changed(isRewrite ? believed : file.text, at);
				try {
					reading.check(file, text);
				} catch {
					return;
				}
				await workspace.commit([{ file, text }]);
				reading.wrote(file, text);
				if (file.buffer.modified) expect((await bufferOf(nvim, path)).modified).toBe(true);
			});
		const actions = {
			insert: ({ at }) => type("o", at),
			retype: ({ at }) => type("A", at),
			// A `:write` that asked about the file's time would never return. One that meets a conflict stops once.
			save: () => nvim.command("silent write").catch(() => nvim.command("silent write")),
			read,
			edit: (each) => write(each, false),
			rewrite: (each) => write(each, true),
			shell: ({ at }) => box.write(path, changed(box.read(path), at)),
			follow: () => buffers.follow(),
		};

		await read();
		for (const each of steps) {
			await actions[each.kind](each);
			const { text } = await bufferOf(nvim, path);
			for (const token of typed) expect(text.split(token)).toHaveLength(2);
		}
		await actions.save();
		for (const token of typed) expect(box.read(path)).toContain(token);
		await nvim.command("bwipeout");
	};
	// Conflicts are announced, and nobody is here to press Enter.
	await nvim.lua("vim.notify = function() end");
	await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 24 }), run), { seed: 4, numRuns: 60 });
});
