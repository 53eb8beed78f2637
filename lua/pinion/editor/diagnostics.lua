-- Waits for language servers to catch up with a change. The protocol has no word for "done", so silence counts.
local context = require("pinion.editor.context")
local lsp = require("pinion.editor.lsp")

local M = {}

--- Many servers report syntax first, and types a moment later.
local QUIET_MS = 250
local PULL = "textDocument/diagnostic"

--- For each buffer, its 'changedtick' and the time when its diagnostics last changed.
---@type table<integer, { tick: integer, at: integer }>
local heard = {}

---@param bufnr integer
---@param at integer
local function hear(bufnr, at)
  heard[bufnr] = vim.api.nvim_buf_is_loaded(bufnr) and { tick = vim.api.nvim_buf_get_changedtick(bufnr), at = at }
    or nil
end

vim.api.nvim_create_autocmd("DiagnosticChanged", {
  group = vim.api.nvim_create_augroup("pinion.diagnostics", {}),
  callback = function(event)
    hear(event.buf, vim.uv.now())
  end,
})

---@param bufnr integer
---@return boolean
local function is_settled(bufnr)
  local last = heard[bufnr]
  return not vim.api.nvim_buf_is_loaded(bufnr)
    or (last ~= nil and last.tick == vim.api.nvim_buf_get_changedtick(bufnr) and vim.uv.now() - last.at >= QUIET_MS)
end

---@param params { paths: string[], wait: integer }
---@return fun(done: fun(result: table))
function M.settled(params)
  local loaded, buffers, asked = lsp.loaded(), {}, {}
  for _, path in ipairs(params.paths) do
    table.insert(buffers, loaded[path])
  end
  --- Neovim asks a server that waits to be asked only about buffers in sight.
  ---@param bufnr integer
  local function pull(bufnr)
    for _, client in ipairs(vim.lsp.get_clients({ bufnr = bufnr, method = PULL })) do
      if not asked[bufnr .. " " .. client.id] then
        asked[bufnr .. " " .. client.id] = true
        client:request(PULL, { textDocument = { uri = vim.uri_from_bufnr(bufnr) } }, nil, bufnr)
      end
    end
  end
  return function(done)
    lsp.when(params.wait, function()
      local waiting = vim.tbl_filter(function(bufnr)
        return not is_settled(bufnr)
      end, buffers)
      vim.iter(waiting):each(pull)
      return #waiting == 0
    end, function()
      local silent = vim.tbl_filter(function(path)
        return not heard[loaded[path]]
      end, params.paths)
      done({ findings = context.diagnostics(), ticks = lsp.ticks(), silent = silent })
    end)
  end
end

return M
