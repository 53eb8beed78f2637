import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { change } from "../../node/nek/change/index.ts";
import { Arguments } from "../../node/nek/command.ts";
import { commitAll, numbered } from "../support/editing.ts";
import { createSandbox, ROOT } from "../support/sandbox.ts";

const envelope = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n");
const diff = (path, ...lines) => [`--- a/${path}`, `+++ b/${path}`, ...lines, ""].join("\n");
const latin = (text) => Buffer.from(text, "latin1");

/** A project, with the commands run in this process. A refusal is returned as its message. */
function project(files) {
	const box = createSandbox();
	onTestFinished(box.remove);
	for (const [path, content] of Object.entries(files)) box.write(path, content);
	const run = (command, input, folder = "") =>
		change({ ...command, cwd: join(box.project, folder), input: Buffer.from(input).toString("base64") }).then(
			({ output }) => output,
			(error) => error.message,
		);
	const tree = () =>
		Object.fromEntries(
			readdirSync(box.project, { recursive: true })
				.filter((path) => !path.startsWith(".git/") && statSync(join(box.project, path)).isFile())
				.map((path) => [path, box.read(path, "latin1")]),
		);
	return {
		box,
		tree,
		patch: (input, folder) => run({ command: "patch", check: false }, input, folder),
		edit: (path, edits) => run({ command: "edit", path }, typeof edits === "string" ? edits : JSON.stringify(edits)),
		write: (path, input) => run({ command: "write", path }, input),
	};
}

test("the whole envelope applies, and keeps each file's bytes", async () => {
	const { patch, tree } = project({
		"a.py": "def a():\n    return 1\n\ndef b():\n    return 1\n",
		"dos.txt": latin("\xEF\xBB\xBFa\r\nb\r\nc\r\n"),
		"menu.txt": latin("th\xE9\nqty=1\nend"),
		"old.txt": "x\ny\nx\n",
		"loose.txt": "\tsay “hi” – now  \nnext\n",
		"pins.txt": "x\n".repeat(12),
		gone: latin("\0\xFF"),
	});
	const input = envelope(
		"*** Environment ID: any",
		"  *** Add File: new/n.txt ",
		"+one",
		"+",
		"*** Delete File: gone",
		...["*** Update File: a.py", "@@ def b():", "-    return 1", "+    return 2", ""],
		...["*** Update File: dos.txt", " a", "-b", "+B", "+B2", "@@", "+tail"],
		...["*** Update File: menu.txt", "@@", " thé", "-qty=1", "+qty=2"],
		...["*** Update File: old.txt", "*** Move to: sub/moved.txt", "@@", "-x", "+z", "*** End of File", ""],
		...["*** Update File: loose.txt", "@@", ' say "hi" - now', "-next", "+last"],
		...["*** Update File: pins.txt", "@@ 11", "-x", "+b", "@@ -2,1 +2,1 @@", "-x", "+a"],
	);
	expect(await patch(`<<'EOF'\n${input}EOF\n`.replaceAll("\n", "\r\n"))).toMatch(
		/^Patched 8 files:\n {2}A new\/n.txt\n {2}D gone\n {2}M a.py at line 5\n.*R old.txt -> sub\/moved.txt at line 3\n {2}M loose.txt at line 1 \(the file is indented unlike/s,
	);
	expect(tree()).toEqual({
		"new/n.txt": "one\n\n",
		"a.py": "def a():\n    return 1\n\ndef b():\n    return 2\n",
		"dos.txt": "\xEF\xBB\xBFa\r\nB\r\nB2\r\nc\r\ntail\r\n",
		"menu.txt": "th\xE9\nqty=2\nend",
		"sub/moved.txt": "x\ny\nz\n",
		"loose.txt": Buffer.from("\tsay “hi” – now  \nlast\n").toString("latin1"),
		"pins.txt": `x\na\n${"x\n".repeat(8)}b\nx\n`,
	});
});

test("a bad patch gets one line, and writes nothing", async () => {
	const { box, patch, tree } = project({
		"a.txt": "a\nx\nb\nx\n",
		"ok.txt": "1\n",
		"b.bin": "a\0\n",
		"../out.txt": "a\n",
	});
	symlinkSync("../out.txt", join(box.project, "link"));
	const before = tree();
	const after = (...lines) => envelope("*** Update File: ok.txt", "-1", "+2", ...lines);
	const good = diff("ok.txt", "@@ -1 +1 @@", "-1", "+2");
	for (const [input, words] of [
		[after("*** Update File: a.txt", "-x", "+y"), "ambiguous: it fits at lines 2, 4"],
		[after("*** Update File: a.txt", "@@ 3", "-x", "+y"), "ambiguous"],
		[after("*** Update File: a.txt", "-q", "+y"), 'stale: no line is "q"'],
		[after("*** Update File: a.txt", "@@ nowhere", "-a"), 'no line is "nowhere"'],
		[after("*** Update File: a.txt", "@@", "@@", "-a"), "empty hunk"],
		[after("*** Update File: a.txt", "-a", "-x", "@@", " a", "-x"), "overlaps"],
		[after("*** Update File: ./ok.txt", "-2"), "twice"],
		[after("*** Update File: b.bin", "+x"), "is binary"],
		[after("*** Update File: link", "-a"), "leaves the workspace"],
		[after("*** Update File: a.txt", "*** Move to: b.bin", "-a"), "already exists"],
		[after("*** Add File: a.txt", "+x"), "already exists"],
		[after("*** Add File: a.txt/b", "+x"), "below a file"],
		[after("*** Add File: d/x", "+x", "*** Add File: d", "+x"), "both a file and a folder"],
		[after("*** Add File: n", "x"), "with +"],
		[after("*** Add File: ../n", "+x"), "leaves the workspace"],
		[after("*** Add File: .git/config", "+x"), "git's own"],
		[after(`*** Add File: ${box.project}/n`, "+x"), "not a relative path"],
		[after("*** Delete File: none"), "does not exist"],
		["*** Begin Patch\n*** Delete File: ok.txt\n", "*** End Patch"],
		[envelope(), "empty"],
		["", "not a patch"],
		[good + diff("a.txt", "@@", "-x", "+y"), "ambiguous"],
		[good + diff("a.txt", "@@ -1,2 +1,2 @@", " a", "-y", "+z"), "stale"],
		[good + diff("a.txt", "@@ -1,3 +1,3 @@", "-a", "+A", "x", "-b", "+B"), 'unexpected line "x"'],
		[good + diff("a.txt", "@@ -3 +3,2 @@", " b", "+x"), "already applied"],
		[`${good}--- a/a.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n`, "does not delete"],
		[`${good}diff --git a/b.bin b/b.bin\nindex 1..2 100644\nBinary files a/b.bin and b/b.bin differ\n`, "git apply"],
	]) {
		const message = await patch(input);
		expect(message, input).toContain(words);
		expect(message).not.toContain("\n");
	}
	expect(tree()).toEqual(before);
});

test("git's own diffs apply: renames, modes, odd names, endings, and from a subfolder", async () => {
	const { box, patch, tree } = project({
		"sub/ü b.txt": "-- a\nb\n",
		"sub/dos.txt": latin("\xEF\xBB\xBFa\r\nb\r\n"),
		"sub/last": "a\nb",
		"sub/first": "a\n",
		"sub/old": numbered(20),
		"sub/run": "x\n",
		"sub/gone": "bye\n",
	});
	commitAll(box);
	box.write("sub/ü b.txt", "++ a\nb\n");
	box.write("sub/dos.txt", latin("\xEF\xBB\xBFA\r\nb\r\n"));
	box.write("sub/last", "a\nb\n");
	box.write("sub/first", "a\nb");
	box.write("sub/empty", "");
	box.write("sub/fresh", "a\r\nb");
	box.git("mv", "sub/old", "sub/new name");
	box.write("sub/new name", numbered(21));
	box.git("rm", "-q", "sub/gone");
	box.git("add", "-A");
	box.git("update-index", "--chmod=+x", "sub/run");
	box.git("commit", "-qm", "Change\n\n- a list");
	const [wanted, mail] = [tree(), box.git("format-patch", "-1", "--stdout")];
	for (const folder of ["", "sub"]) {
		box.git("checkout", "-qf", "main~");
		expect(await patch(mail, folder)).toContain("Patched 9 files");
		expect(tree()).toEqual(wanted);
		expect(statSync(join(box.project, "sub/run")).mode & 0o100).toBe(0o100);
		box.git("add", "-A");
	}
	expect(await patch(diff("run", "@@ -1 +1 @@", "-x", "+y").replaceAll("\n", "\r"), "sub")).toContain(
		"M run at line 1",
	);
	expect(await patch("--- /dev/null\n+++ c/main.c\n@@ -0,0 +1 @@\n+x\n")).toContain("A c/main.c");
});

test("moved context, wrong counts and changed context are recovered from", async () => {
	const { box, patch } = project({ "a.txt": numbered(30), "b.txt": "1\n" });
	const wrong = diff("a.txt", "@@ -2,9 +2,1 @@", " line 20", "-line 21", "+twenty-one", " line 22", "");
	expect(await patch(`Here:\n\`\`\`diff\n${wrong}${diff("b.txt", "@@ 1", "-1", "+2")}\`\`\`\n`)).toContain(
		"at line 20",
	);
	expect(box.read("a.txt") + box.read("b.txt")).toBe(`${numbered(30).replace("line 21", "twenty-one")}2\n`);

	box.write("a.txt", numbered(30));
	commitAll(box);
	box.write("a.txt", numbered(30).replace("line 9\n", "nine\n"));
	const made = box.git("diff");
	box.write("a.txt", numbered(30).replace("line 9\n", "other\n"));
	expect(await patch(made)).toContain("stale");
	box.write("a.txt", numbered(30).replace("line 6\n", "six\n"));
	expect(await patch(made)).toContain("by a three-way merge");
	expect(box.read("a.txt")).toBe(numbered(30).replace("line 6\n", "six\n").replace("line 9\n", "nine\n"));
	expect(box.git("diff", "--cached")).toBe("");
});

test("edit and write keep a file's format, and refuse with what to do next", async () => {
	const { box, edit, write, tree } = project({
		"menu.txt": latin("th\xE9\r\nqty=1\r\n"),
		"q.txt": "ﬁne “a”  \nconst answer = 41;\nx\nx\n",
		"b.bin": "\0",
		"../out.txt": "a",
	});
	symlinkSync("menu.txt", join(box.project, "soft"));
	symlinkSync("../out.txt", join(box.project, "escape"));
	const [before, one] = [tree(), (oldText, newText = "y") => [{ oldText, newText }]];
	for (const [result, words] of [
		[edit("q.txt", one("const answer = 40")), 'Candidates: line 2 "const answer = 41;"'],
		[edit("q.txt", one("x\n")), "at lines 3, 4"],
		[edit("q.txt", [...one("answer"), ...one("wer = 4")]), "overlap"],
		[edit("q.txt", one("")), "not empty"],
		[edit("q.txt", "[{\n"), "not JSON"],
		[edit("q.txt", "null"), "needs a newText"],
		[edit("menu.txt", one("qty", "→")), 'has no "→"'],
		[edit("b.bin", one("a")), "is binary"],
		[edit("none", one("a")), "does not exist"],
		[edit("escape", one("a")), "leaves the workspace"],
		[edit("~/a", one("a")), "not a relative path"],
		[write("soft", "a"), "symbolic link"],
		[write("../new", "a"), "leaves the workspace"],
		[write(".", "a"), "not a regular file"],
		[write("q.txt", ""), "input is empty"],
		[write("new", "\0"), "binary"],
	])
		expect(await result).toMatch(new RegExp(`^[^\\n]*${words}[^\\n]*$`));
	expect(tree()).toEqual(before);

	expect(await edit("soft", one("qty=1", "qty=2\nmore"))).toBe("Edited soft at line 2.\n");
	expect(box.read("menu.txt", "latin1")).toBe("th\xE9\r\nqty=2\r\nmore\r\n");
	await edit("q.txt", one('"a"\nconst', "b\nlet $&"));
	expect(box.read("q.txt")).toBe("ﬁne b\nlet $& answer = 41;\nx\nx\n");
	await write("menu.txt", "thé\nend\n");
	expect(box.read("menu.txt", "latin1")).toBe("th\xE9\r\nend\r\n");
	await write("deep/er/new", "a\r\nb");
	expect(box.read("deep/er/new")).toBe("a\r\nb");
});

test("the program checks, reports new syntax errors, and needs a session only for web and image", () => {
	const { box } = project({ "a.ts": "let old = (;\nfunction f() {\n\treturn 1;\n}\n", "b.py": "def f():\n    pass\n" });
	// As in a shell that has outlived its Pi.
	const env = { ...box.env, PI_SESSION_ID: "gone", PINION_NEK_SOCKET: join(box.base, "gone.sock") };
	const nek = (input, ...args) =>
		spawnSync(join(ROOT, "dist/nek.cjs"), args, { cwd: box.project, env, input, encoding: "utf8" });
	const input = envelope(
		...["*** Update File: a.ts", "-\treturn 1;", "+\treturn 2;"],
		...["*** Update File: b.py", "-def f():", "+def f(:"],
		...["*** Add File: c.sh", "+cat <<EOF", "+EOF", "+echo ''"],
	);
	expect(nek(input, "patch", "-n").stdout).toMatch(/^Would apply:\n/);
	expect(existsSync(join(box.project, "c.sh"))).toBe(false);
	const { status, stdout } = nek(input, "patch");
	expect([status, stdout.match(/.*syntax error/g)]).toEqual([0, ["b.py:1: new syntax error"]]);
	expect(nek(input, "patch")).toMatchObject({
		status: 2,
		stdout: "",
		stderr: expect.stringMatching(/^nek patch: .*\n$/),
	});
	expect(nek("x\n", "write", "--", "-odd").stdout).toBe("Created -odd.\n");
	expect(nek("", "image", "--help").status).toBe(0);
	for (const [args, words] of [
		[["web", "news"], "needs a live session"],
		[["web", "é".repeat(257)], "over 512 bytes"],
		[["image", "é".repeat(513), "--out", "a.png"], "over 1024 bytes"],
		[["image", "cat", "--out", `${"a/".repeat(1100)}.png`], "over 2048 bytes"],
		[["image", "cat", "--out", "a.png", ...Array(6).fill("--from=b.png")], "at most 5"],
	])
		expect(nek("", ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});

test("input past a limit is refused, and input at it applies", async () => {
	const rows = Array.from({ length: 20_000 }, (_, n) => `row “${n}”;\n`);
	const { box, patch, edit } = project({ "a.txt": rows.join(""), "same.csv": "0,0\n".repeat(50_000) });
	const loosely = (length) => Array.from({ length }, (_, n) => ({ oldText: `"${n}";`, newText: `${n};` }));
	expect(await edit("a.txt", loosely(1001))).toContain("over 1000 replacements");
	expect(await edit("a.txt", loosely(1000))).toContain("and 994 more");
	expect(box.read("a.txt")).toBe(rows.map((row, n) => (n < 1000 ? `row ${n};\n` : row)).join(""));

	const added = Array.from({ length: 5001 }, (_, n) => `*** Add File: ${n}\n+x`);
	expect(await patch(envelope(...added))).toContain("over 5,000 files");
	const repeated = (header) => envelope("*** Update File: same.csv", header, ...Array(1000).fill(" 0,0"), "+1,1");
	expect(await patch(repeated("@@"))).toContain("pin it exactly");
	expect(await patch(repeated("@@ 7"))).toContain("M same.csv at line 7");
	expect(() => new Arguments(["x".repeat(65_537)], {})).toThrow("over 64 KiB");
});
