import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, readdirSync, statSync, symlinkSync, utimesSync } from "node:fs";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { parseState, readState, updateState } from "../../node/core/state.ts";
import { rewrite } from "../../node/core/state-edits.ts";
import { createSandbox, ROOT } from "../support/sandbox.ts";

function sandbox() {
	const box = createSandbox();
	onTestFinished(box.remove);
	return box;
}

function writer(path, body) {
	const code = `import { updateState } from "${ROOT}/node/core/state.ts"; const path = ${JSON.stringify(path)}; ${body}`;
	const child = spawn(process.execPath, ["--input-type=module", "-e", code], { stdio: ["ignore", "pipe", "inherit"] });
	onTestFinished(() => child.kill("SIGKILL"));
	return Object.assign(child, { exited: once(child, "exit") });
}

test("a write keeps comments, unknown keys, line endings, the BOM and a link", async () => {
	const box = sandbox();
	const lines = [
		"\uFEFF// top",
		"{",
		'  "a": 1, // about a',
		"  // about b",
		'  "b": 2,',
		'  "c": [1] // about c',
		"}",
		"",
	];
	const link = `${box.project}/link.json`;
	symlinkSync(box.write("real.json", lines.join("\r\n")), link);
	await updateState(link, (data) => Object.assign(data, { a: 5, b: undefined, d: true }));
	const expected = [
		"\uFEFF// top",
		"{",
		'  "d": true,',
		'  "a": 5, // about a',
		"  // about b",
		'  "c": [1] // about c',
	];
	expect(box.read("real.json")).toBe([...expected, "}", ""].join("\r\n"));
	expect(lstatSync(link).isSymbolicLink()).toBe(true);
	await updateState(`${box.project}/new/file.json`, (data) => Object.assign(data, { a: 1 }));
	expect(box.read("new/file.json")).toBe('{\n  "a": 1\n}\n');
	expect(statSync(`${box.project}/new/file.json`).mode & 0o777).toBe(0o600);
});

test("any change to a commented file reads back, and loses no comment", async () => {
	const key = fc.constantFrom("a", "b", "c", "d e");
	const { value } = fc.letrec((tie) => ({
		value: fc.oneof(
			{ maxDepth: 2 },
			fc.constantFrom(1, null, "x // y", ","),
			fc.array(tie("value"), { maxLength: 3 }),
			fc.dictionary(key, tie("value")),
		),
	}));
	const object = fc.dictionary(key, value).map((data) => JSON.parse(JSON.stringify(data)));
	const holds = (before, after) => {
		const entries = Object.entries(before).map(([name, each]) => `  "${name}": ${JSON.stringify(each)} /* ${name} */`);
		const text = `// top\n{\n${entries.join(", // next\n")}\n}`;
		const changed = rewrite(text, before, after);
		expect(parseState("file", changed)).toEqual(after);
		for (const name of Object.keys(before)) expect(changed).toContain(`/* ${name} */`);
	};
	await fc.assert(fc.property(object, object, holds), { seed: 1, numRuns: 400 });
});

test.each([
	['{\n"a": 1\n"b": 2}', /bad\.json cannot be read: comma expected on line 3/],
	["[1]", /bad\.json cannot be read: it does not hold a JSON object/],
	[Buffer.from('{"a": "\xe9"}', "latin1"), /bad\.json cannot be read: not UTF-8/],
])("a file that does not parse is named and left as it is", async (content, message) => {
	const box = sandbox();
	const path = box.write("bad.json", content);
	await expect(updateState(path, (data) => Object.assign(data, { c: 3 }))).rejects.toThrow(message);
	expect(box.read("bad.json", null)).toEqual(Buffer.from(content));
	expect(readdirSync(box.project)).toEqual(["bad.json"]);
});

test("processes that write at once lose nothing", async () => {
	const path = sandbox().write("shared.json", { seen: [] });
	const body = (name) =>
		`for (let n = 0; n < 25; n++) await updateState(path, (data) => data.seen.push("${name}" + n));`;
	const exits = await Promise.all(["a", "b", "c"].map((name) => writer(path, body(name)).exited));
	expect(exits.map(([code]) => code)).toEqual([0, 0, 0]);
	expect(new Set(readState(path).seen).size).toBe(75);
});

test("a writer that is killed mid-write loses nothing and holds nobody up", async () => {
	const box = sandbox();
	const path = box.write("shared.json", { count: 0, filler: "x".repeat(2_000_000) });
	const child = writer(path, "for (;;) console.log(await updateState(path, (data) => ++data.count));");
	let output = "";
	child.stdout.on("data", (chunk) => {
		output += chunk;
	});
	// It is stopped first, so that the kill is sure to find its temporary file half done.
	const isWriting = () => readdirSync(box.project).some((name) => name.endsWith(".tmp"));
	const caught = () => {
		child.kill("SIGCONT");
		return output !== "" && isWriting() && child.kill("SIGSTOP") && isWriting();
	};
	await expect.poll(caught, { interval: 1 }).toBe(true);
	child.kill("SIGKILL");
	await child.exited;
	expect(existsSync(`${path}.lock`)).toBe(true);
	const saved = Number(output.trim().split("\n").at(-1));
	expect(await updateState(path, (data) => ++data.count)).toBeGreaterThan(saved);
	expect(readState(path).filler).toHaveLength(2_000_000);
	expect(existsSync(`${path}.lock`)).toBe(false);
});

test("a living holder's lock is respected however old, and a torn record is cleared", async () => {
	const box = sandbox();
	const path = box.write("file.json", {});
	const held = box.write("file.json.lock/1.json", { pid: process.pid, token: "theirs", state: "active" });
	utimesSync(held, 1, 1);
	const change = (data) => Object.assign(data, { a: 1 });
	await expect(updateState(path, change, { timeout: 100 })).rejects.toThrow("Timed out waiting for the lock");
	expect(readdirSync(`${path}.lock`)).toEqual(["1.json"]);
	utimesSync(box.write(held, '{"pid":'), 1, 1);
	await updateState(path, change);
	expect(readState(path)).toEqual({ a: 1 });
	expect(existsSync(`${path}.lock`)).toBe(false);
});

test("another machine's lock is respected for a minute, though its process is not here", async () => {
	const box = sandbox();
	const path = box.write("file.json", {});
	const held = box.write("file.json.lock/1.json", { pid: 2 ** 30, host: "elsewhere", token: "t", state: "active" });
	const write = () => updateState(path, (data) => Object.assign(data, { a: 1 }), { timeout: 100 });
	await expect(write()).rejects.toThrow("Timed out");
	utimesSync(held, 1, 1);
	await write();
	expect(readState(path)).toEqual({ a: 1 });
});
