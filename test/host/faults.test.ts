import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, renameSync, rmdirSync } from "node:fs";
import { expect, test } from "vitest";
import { messageOf } from "../../node/core/errors.ts";
import { rpc } from "../features/drive.ts";
import { answer, store, user } from "../features/stored.ts";
import { gate } from "../support/model.ts";
import { ROOT } from "../support/sandbox.ts";
import { world } from "../support/world.ts";

test("Pi's own UI adds nothing to a session that another Pi has, and saves it all in a fork, or once it is free", async () => {
	const { model, box, start, neovim } = await world({ settings: { compaction: { keepRecentTokens: 1 } } });
	const file = store(box, "shared", [user("one"), answer("two"), user("three"), answer("four")]);
	const holder = rpc(box, { args: ["--session", file] });
	await holder.say("/session-sync");
	const before = box.read(file);
	const nvim = await start("plain", { piArgs: ["--session", file], height: 70 });
	async function decline(question) {
		await nvim.sees(question);
		await nvim.keys("<Esc>");
		await nvim.misses("Continue in a fork");
	}
	await decline("Continue in a fork");
	for (const command of ["/name mine", "/model scripted/two", "!echo $((40 + 2))nd"]) {
		await nvim.say(command);
		await decline("What you changed here");
	}
	expect(nvim.screen.text).not.toContain("normalized");
	await nvim.say("/compact");
	await nvim.sees("Compaction cancelled");
	expect([box.read(file), model.requests]).toEqual([before, []]);

	await nvim.say("five");
	await nvim.sees("Continue in a fork");
	await nvim.keys("<CR>");
	await expect.poll(() => model.sent("user")).toEqual(["one", "three", expect.stringContaining("42nd"), "five"]);
	expect(model.requests[0].model).toBe("two");
	expect(box.filesHolding('"name":"mine"')).toHaveLength(1);
	expect(box.read(file)).toBe(before);

	for (const [name, leave] of [
		["first", "/new"],
		["second", "/quit"],
	]) {
		await nvim.say("/resume");
		await nvim.sees("Resume Session");
		await nvim.keys("shared");
		await nvim.sees("› one");
		await nvim.keys("<CR>");
		await decline("Continue in a fork");
		await nvim.say(`/name ${name}`);
		await decline("What you changed here");
		await nvim.sees(`Not saved yet: the name "${name}"`);
		await nvim.say(leave);
		await nvim.sees(`Not saved, since another Pi had that session open: the name "${name}".`);
	}

	// This terminal's window would go with a Pi that ended well.
	const editor = await neovim({ width: 240 });
	await editor.command(`Pi terminal --session ${file}`);
	for (const command of ["/name third", "/quit"]) {
		await editor.sees("Continue in a fork");
		await editor.keys("<Esc>");
		await editor.misses("Continue in a fork");
		await editor.lua("vim.api.nvim_chan_send(vim.bo.channel, ...)", `\x1b[200~${command}\x1b[201~\r`);
	}
	await editor.sees(/that session open: the name "third".*Process exited 1/s);

	const next = rpc(box, { args: ["--session", file] });
	await expect.poll(() => next.of("extension_ui_request").map(({ method }) => method)).toContain("select");
	next.send({ type: "bash", command: "echo $((40 + 3))rd" });
	await expect.poll(() => JSON.stringify(next.of("extension_ui_request"))).toContain("What you changed here");
	await holder.quit();
	await next.say("six");
	expect(model.sent("user")).toEqual(["one", "three", expect.stringContaining("43rd"), "six"]);
	expect(box.read(file)).toContain("43rd");
});

test("a provider that stalls ends in a message, and the prompt is kept", async () => {
	const { model, neovim } = await world({ settings: { httpIdleTimeoutMs: 500, retry: { enabled: false } } });
	const nvim = await neovim();
	model.script({ text: ["half an answer", gate()] }, () => gate());
	await nvim.pi("prompt first");
	await nvim.pi("prompt second");
	expect(await nvim.textOf("pinion-chat")).toMatch(/half an answer.*stopped answering.*second.*stopped answering/s);
	await nvim.pi("prompt third");
	expect(model.sent("user")).toEqual(["first", "second", "third"]);
});

test("a prompt or draft that cannot be saved stays in the prompt", async () => {
	const { model, box, neovim } = await world();
	// A file where a folder should be, and the reverse, stop even root.
	box.write(`${box.home}/.local/state/nvim/pinion/drafts`, "");
	const nvim = await neovim();
	await nvim.lua("vim.notify = function(text) vim.g.told = text end");
	await nvim.pi("prompt first");
	const file = await nvim.lua('return require("pinion").status().file');
	renameSync(file, `${file}.aside`);
	mkdirSync(file);
	await nvim.pi("prompt second");
	expect((await nvim.textOf("pinion-chat")).match(/The session could not be saved/g)).toHaveLength(1);
	await expect.poll(() => nvim.textOf("pinion-prompt")).toBe("second");
	await expect.poll(() => nvim.lua("return vim.g.told")).toContain("cannot save");
	await nvim.command("call win_gotoid(bufwinid('pinion://prompt')) | bwipeout");
	rmdirSync(file);
	renameSync(`${file}.aside`, file);
	await nvim.pi("prompt third");
	expect(await nvim.textOf("pinion-prompt")).toBe("second");
	expect(model.sent("user")).toEqual(["first", "third"]);
});

test("a write that runs out of room leaves no part of a session's entry, nor of a new file", async () => {
	const { box } = await world();
	const script = `
		import { appendFileSync } from "node:fs";
		import { appendWhole } from "${ROOT}/node/features/lease/appends.ts";
		import { writeContent } from "${ROOT}/node/workspace/disk.ts";
		const bytes = Buffer.alloc(100_000);
		const writes = ["old", "new"].map((file) => {
			const sessionManager = { _persist: () => appendFileSync(file, bytes) };
			appendWhole({ sessionManager }, file);
			return () => sessionManager._persist({});
		});
		for (const write of [...writes, () => writeContent("made", undefined, { bytes, mode: 0o100644 })]) {
			try { write(); } catch (error) { console.log(error.message); }
		}`;
	box.write("old", "kept\n");
	const limited = ["-c", 'ulimit -f 8; exec "$@"', "sh", process.execPath, "--input-type=module", "-e", script];
	expect(execFileSync("sh", limited, { cwd: box.project, encoding: "utf8" }).match(/EFBIG/g)).toHaveLength(3);
	expect([readdirSync(box.project), box.read("old")]).toEqual([["old"], "kept\n"]);
});

test("a state folder that cannot be written stops no prompt, and a read-only disk is called that", async () => {
	const { model, box } = await world();
	box.write(`${box.home}/.local/state/pinion`, "");
	const pi = rpc(box);
	await pi.say("one\u2028line");
	expect([model.sent("user"), pi.of("extension_error")]).toEqual([["one\u2028line"], []]);
	const misnamed = Object.assign(new Error("no such file"), { code: "ENOENT", syscall: "mkdir", path: "/a" });
	expect(messageOf(misnamed)).toMatch(/^\/a .*read-only/);
});
