// What involves open buffers and a language server, and what a model sends or gets in bulk.
import { edit } from "../../support/editing.ts";
import { call } from "../../support/model.ts";
import { ROOT } from "../../support/sandbox.ts";
import { watchStalls } from "../measure.ts";
import { drive, NORMAL, quiet } from "./driver.ts";
import { browse } from "./overlays.ts";
import { changeSources, writeSources, writeState } from "./project.ts";
import { review } from "./review.ts";
import { subcommands } from "./subcommands.ts";

const greet = { path: "main.lua", line: 1, symbol: "greet" };
const LSP_TOOLS = [
	["lsp_definition", greet],
	["lsp_references", greet],
	["lsp_hover", greet],
	["lsp_diagnostics"],
	["lsp_code_actions", { path: "main.lua", line: 1 }],
	["lsp_rename", { ...greet, newName: "welcome" }],
];

/** Opens a Lua file with its server, and beside it a long file with unsaved text. Leaves the cursor in a third window. */
async function openFiles(box, nvim) {
	const cmd = ["lua-language-server", `--logpath=${box.base}/log`, `--metapath=${box.base}/meta`];
	await nvim.lua('vim.lsp.config("lua", { cmd = ..., filetypes = { "lua" }, root_dir = vim.uv.cwd() })', cmd);
	await nvim.command("lua vim.lsp.enable('lua')");
	await nvim.command("edit main.lua | split long.ts | call append(0, '// unsaved') | botright vsplit");
	await quiet(nvim);
}

export const editor = (size) => async (rig, subject) => {
	const { box } = rig;
	const file = writeState(box, size);
	box.write("lib.lua", "function greet(name)\n  return name\nend\n");
	box.write("main.lua", "print(greet(undefined))\n");
	for (let n = 0; n < size.changed - 2; n++) box.write(`lua/use${n}.lua`, `print(greet("${n}"))\n`);
	writeSources(box, size);
	changeSources(box, size);
	// A Pi in a terminal has :Pi beside it only where the plugin is installed.
	const driver = await drive(rig, { ...subject, plugins: [ROOT] }, file, (nvim) => openFiles(box, nvim));
	const { figures } = driver;
	async function note(label, measure) {
		const slowest = watchStalls(driver.nvim);
		await driver.step(label, measure);
		const stall = await slowest();
		if (label in figures) figures[`${label}: stall`] = stall;
	}
	for (const [name, args] of LSP_TOOLS) await note(name, () => driver.run(call(name, args)));
	await note("read, unsaved buffer", () => driver.run(call("read", { path: "long.ts" })));
	await note("edit, unsaved buffer", () => driver.run(edit("long.ts", "return 20 + 1", "return 21")));
	await note("bash, merged into it", () => driver.run(call("bash", { command: "echo // end >> long.ts" })));
	await note("bash, long output", () => driver.run(call("bash", { command: `seq ${size.lines * 100}` })));
	await note("write, streamed", async () => {
		const content = "export const answer = 42;\n".repeat(size.lines / 5);
		const [first, next] = await rig.scriptAll({ ...call("write", { path: "new.ts", content }), argumentsBy: 10 }, "ok");
		await driver.run();
		return (await next).at - (await first).at;
	});
	for (const mention of ["@long.ts:1-50", "@main.lua", "@diagnostics", "@diff"])
		await note(mention, () => driver.ask(`${mention} go`));
	await review(driver, size);
	await browse(driver, ["tree", /Session tree/, "q"], subject.typed ? "tree" : "session-tree");
	if (subject.typed) {
		await note("completing @", () => driver.press(`${NORMAL}:Pi prompt<CR>see `, "@unit1", /unit1\d*\.ts/));
		await driver.clearDraft();
	}
	await rig.script("function shortened() {}");
	await note(":Pi edit", () => driver.press(`${NORMAL}:tab drop long.ts<CR>:2,4Pi edit shorten`, "<CR>", /shortened/));
	if (subject.typed) await subcommands(driver);
	return figures;
};
