import { chmodSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { diffOf } from "../../../node/features/web/server/diffs.ts";
import { commitAll, edit } from "../../support/editing.ts";
import { gate } from "../../support/model.ts";
import { rpc } from "../drive.ts";
import { browserTest, LINK, visit, webWorld } from "./pages.ts";

const CART = "/* The sum\n   of all. */\nexport const total = (items) => items.length;\nexport const tax = 20;\n";
const ODD = 'src/<i>"é" x.txt';

browserTest("each comparison shows its files, and comments stay until a session has them", async () => {
	const { box, model } = await webWorld();
	box.write("src/cart.ts", CART);
	box.git("init");
	box.write(
		`${box.agentDir}/extensions/swallow.js`,
		'export default (pi) => pi.on("input", ({ text }) => ({ action: text.includes("SWALLOW") ? "handled" : "continue" }));',
	);
	const pi = rpc(box);
	await pi.say("/pidiff start");
	const link = LINK.exec(pi.notices().at(-1))[0];
	const page = await visit(link);
	await page.sees("1 changed, against an empty repository");

	commitAll(box);
	box.git("switch", "-c", "work");
	box.write("committed.txt", "one\n");
	commitAll(box);
	box.git("mv", "committed.txt", "moved.txt");
	box.write(ODD, "<script>alert(1)</script>\r\n");
	box.write("image.bin", Buffer.from([0, 1, 2]));
	box.write("huge.txt", "line\n".repeat(300_000));
	box.git("worktree", "add", "../other");
	box.write("../other/elsewhere.txt", "x\n");
	model.script(edit("src/cart.ts", "items.length", "sum(items)"));
	await pi.say("Fix the total");
	const index = box.read(".git/index", "hex");
	await page.press(/^Refresh/);
	const shown = {
		branch: ["committed.txt"],
		staged: ["committed.txt → moved.txt"],
		unstaged: ["huge.txt", "image.bin", ODD, "src/cart.ts"],
		commits: ["committed.txt"],
		turn: ["src/cart.ts"],
		all: ["huge.txt", "image.bin", "moved.txt", ODD, "src/cart.ts"],
	};
	const names = () => page.locator(".file h3 .gap").allInnerTexts();
	await page.getByLabel("Worktree").waitFor();
	for (const [mode, files] of Object.entries(shown)) {
		await page.getByLabel("Compare").selectOption(mode);
		await expect.poll(names).toEqual(files);
	}
	await page.sees(/binary, or over 1 MB[\s\S]*binary, or over 1 MB[\s\S]*<script>alert\(1\)<\/script>/);
	expect(await page.locator(".hljs-comment").last().innerText()).toBe("   of all. */");
	expect(box.read(".git/index", "hex")).toBe(index);

	const given = new URLSearchParams(new URL(link).hash.slice(1));
	const session = new URL(page.url()).hash.split("=")[1];
	const ask = async (name, body) => {
		const options = {
			method: "POST",
			body: JSON.stringify(body),
			headers: { authorization: `Bearer ${given.get("token")}` },
		};
		return (await fetch(`${new URL(link).origin}/api/changes/${session}/${name}`, options)).json();
	};
	expect((await ask("diff", { root: box.home })).error).toContain("not a worktree");
	expect((await ask("diff", { mode: "commits", from: "--output=x", to: "HEAD" })).error).toContain("two commits");

	await page.press("Comment on new line 3");
	await page.getByLabel("Comment", { exact: true }).fill("Import sum first.");
	await page.look("pidiff");
	await expect.poll(() => ask("comments", {})).toMatchObject([{ body: "Import sum first." }]);
	await page.reload();
	await page.getByLabel("Layout").selectOption("Unified");
	await page.sees("sum(items)");
	await page.look("pidiff-unified");
	const held = gate();
	model.script({ text: [held, "Done"] });
	pi.send({ type: "prompt", message: "Something slow" });
	await expect.poll(() => model.sent("user")).toContain("Something slow");
	pi.send({ type: "follow_up", message: "For pidash alone" });
	await expect.poll(() => pi.of("queue_update")).not.toEqual([]);
	await page.press("Send comments (1)");
	await page.sees("Waiting for the agent");
	expect(await ask("comments", {})).toHaveLength(1);
	await pi.say("/pidash start");
	const headers = { authorization: `Bearer ${given.get("token")}` };
	const listed = async (name) => (await fetch(`${new URL(link).origin}/api/sessions?page=${name}`, { headers })).text();
	await expect.poll(() => listed("pidash")).toContain("For pidash alone");
	expect(await listed("pidiff")).not.toContain("For pidash alone");
	held.open();
	await page.sees("Send comments (0)");
	await expect
		.poll(() => model.sent("user").join())
		.toContain("src/cart.ts:3\n> export const total = (items) => sum(items);\n\nImport sum first.");

	// An edit that could not be saved belongs to its own worktree, and outlives the page.
	await page.route("**/keep", (route) => route.abort());
	await page.press("Comment on new line 3");
	await page.getByLabel("Comment", { exact: true }).fill("SWALLOW this");
	await page.sees("The server does not answer");
	await page.getByLabel("Worktree").selectOption(`${box.base}/other`);
	await expect.poll(names).toEqual(["committed.txt", "elsewhere.txt"]);
	await page.unroute("**/keep");
	await page.press("Comment on new line 1");
	await page.getByLabel("Comment", { exact: true }).fill("About @src/cart.ts:1");
	await page.press("Send comments (1)");
	await expect.poll(() => model.sent("user").at(-1)).toMatch(/other\. [^S]*About @src\/cart.ts:1$/);
	await page.reload();
	await page.press("Send comments (1)");
	await page.sees("did not go straight to the agent");
	expect(await ask("comments", {})).toMatchObject([{ body: "SWALLOW this" }]);
});

test("conflicts, links, modes, empty files and odd bytes are all listed", async () => {
	const { box } = await webWorld();
	for (const name of ["both", "gone", "mode"]) box.write(name, "base\n");
	box.git("init");
	commitAll(box);
	box.git("switch", "-c", "theirs");
	for (const name of ["both", "gone"]) box.write(name, "theirs\n");
	commitAll(box);
	box.git("switch", "main");
	box.write("both", "ours\n");
	box.git("rm", "gone");
	commitAll(box);
	expect(() => box.git("merge", "theirs")).toThrow();
	chmodSync(`${box.project}/mode`, 0o755);
	symlinkSync("nowhere", `${box.project}/link`);
	box.write("empty", "");
	box.git("init", "nested é");
	// macOS refuses such a name.
	const latin = process.platform === "linux" ? ["z\ufffd added"] : [];
	if (latin.length > 0) writeFileSync(Buffer.from(`${box.project}/z\xe9`, "latin1"), "caf\xe9\n", "latin1");
	const listed = async (mode) =>
		(await diffOf(box.project, { mode })).files.map(({ path, kind }) => `${path} ${kind}`).sort();
	const conflicts = ["both in conflict", "gone in conflict"];
	expect(await listed("staged")).toEqual(conflicts);
	for (const mode of ["all", "unstaged"])
		expect(await listed(mode)).toEqual([...conflicts, "empty added", "link added", "mode modified", ...latin].sort());
});

browserTest("a long diff opens with its first files, a rename whole, and then has them all", async () => {
	const { box } = await webWorld();
	box.write("z.txt", "Moved as it is\n");
	for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"], ["mv", "z.txt", "*.txt"]]) box.git(...args);
	for (let n = 10; n < 70; n++) box.write(`f${n}.txt`, `${n}\n`);
	const { files, total } = await diffOf(box.project, { opening: true });
	expect([total, files.length, files[0]]).toMatchObject([61, 10, { path: "*.txt", from: "z.txt" }]);
	const pi = rpc(box);
	await pi.say("/pidiff start");
	const page = await visit(LINK.exec(pi.notices().at(-1))[0]);
	await expect.poll(() => page.locator(".file").count()).toBe(61);
});
