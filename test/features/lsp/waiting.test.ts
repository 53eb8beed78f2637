import { expect, test } from "vitest";
import { open } from "../../support/editing.ts";
import { world } from "../../support/world.ts";

/** A server inside Neovim that finds fault with "bad". It is pulled, pushes always, or pushes only its faults. */
const SERVER = `local kind = ...
local buf = vim.api.nvim_get_current_buf()
local function faults()
	local at = { line = 0, character = 0 }
	return vim.fn.getbufoneline(buf, 1) == "bad" and { { message = "bad", range = { start = at, ["end"] = at } } } or {}
end
vim.lsp.start({ name = kind, cmd = function(dispatch)
	local capabilities = { textDocumentSync = 1, hoverProvider = true, diagnosticProvider = kind == "pulled" and {} or nil }
	local results = { initialize = function() return { capabilities = capabilities } end,
		["textDocument/diagnostic"] = function() return { kind = "full", items = faults() } end }
	return {
		request = function(method, _, reply)
			vim.schedule(function() reply(nil, results[method] and results[method]()) end)
			return true, 1
		end,
		notify = function(method, params)
			if method == "textDocument/didChange" and (kind == "pushing" or (kind == "silent" and #faults() > 0)) then
				local report = { uri = params.textDocument.uri, version = params.textDocument.version, diagnostics = faults() }
				vim.defer_fn(function() dispatch.notification("textDocument/publishDiagnostics", report) end, 10)
			end
			return true
		end,
		is_closing = function() return false end,
		terminate = function() end,
	}
end })`;

/** Changes the line and waits. Gives the faults found, and whether the wait ended before its limit. */
const CHANGE = `local line, wait = ...
local lsp, result, is_early = require("pinion.editor.lsp"), nil, nil
local settled, when = require("pinion.editor.diagnostics").settled, lsp.when
lsp.when = function(ms, holds, done) when(ms, function() is_early = holds(); return is_early end, done) end
vim.fn.setline(1, line)
settled({ paths = { vim.api.nvim_buf_get_name(0) }, wait = wait })(function(answer) result = answer end)
vim.wait(60000, function() return result ~= nil end, 5)
lsp.when = when
local findings = vim.tbl_filter(function(each) return each.path == vim.api.nvim_buf_get_name(0) end, result.findings)
return { #findings, is_early }`;

test("the wait for diagnostics ends with a server's answer, or with a silence that is known of it", async () => {
	const { box, neovim } = await world();
	const nvim = await neovim();
	for (const kind of ["pulled", "pushing", "silent"]) {
		await open(nvim, box.write(kind, "good\n"));
		await nvim.lua(SERVER, kind);
		await expect.poll(() => nvim.lua("return #vim.lsp.get_clients({ bufnr = 0 })")).toBe(1);
		if (kind === "silent") expect(await nvim.lua(CHANGE, "fine", 50)).toEqual([0, false]);
		expect(await nvim.lua(CHANGE, "well", kind === "silent" ? 1000 : 20_000), kind).toEqual([0, true]);
		expect(await nvim.lua(CHANGE, "bad", 20_000), kind).toEqual([1, true]);
	}
});

/** Asks a server that drops the first request, while `meanwhile` runs. Gives what it heard, and the outcome. */
const DROPPED = `local meanwhile = ...
local heard, outcome = {}, nil
local other, buf = vim.fn.bufnr("#"), vim.api.nvim_get_current_buf()
local server = vim.lsp.start({ name = "dropping", flags = { debounce_text_changes = 60000 }, cmd = function()
	return {
		request = function(method, _, reply)
			if method == "ask" then table.insert(heard, method) end
			vim.schedule(function()
				if method ~= "ask" then return reply(nil, { capabilities = { textDocumentSync = 1 } }) end
				if #heard > 1 then return reply(nil, "answer") end
				vim.cmd(meanwhile:format(other))
				reply({ code = -32801, message = "modified" })
			end)
			return true, 1
		end,
		notify = function(method, params)
			if method == "textDocument/didChange" then table.insert(heard, params.contentChanges[1].text) end
			return true
		end,
		is_closing = function() return false end,
		terminate = function() end,
	}
end }, { reuse_client = function() return false end })
vim.wait(60000, function() return vim.lsp.get_client_by_id(server).initialized end, 5)
vim.lsp.buf_attach_client(other, server)
local request = { path = vim.api.nvim_buf_get_name(buf), server = server, method = "ask", json = "{}" }
require("pinion.editor.lsp").request(request)(function(result, err) outcome = err or result.json end)
vim.wait(60000, function() return outcome ~= nil end, 5)
return { heard, outcome }`;

test("a dropped request is made again on the other files' latest text, unless its own file has gone", async () => {
	const { box, neovim } = await world();
	const nvim = await neovim();
	await open(nvim, box.write("other", "old\n"));
	await open(nvim, box.write("asked", "text\n"));
	const typing = 'call setbufline(%d, 1, "new") | call setbufline(bufnr("#"), 1, "newer")';
	const [heard, outcome] = await nvim.lua(DROPPED, typing);
	expect([...heard.slice(-2), outcome]).toEqual(["newer\n", "ask", '"answer"']);
	expect(await nvim.lua(DROPPED, "bwipeout!")).toEqual([["ask"], "dropping: modified"]);
});
