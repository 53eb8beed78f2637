-- What mentions in a prompt stand for. The shapes are those of node/editor/protocol/context.ts.
local api, fn = vim.api, vim.fn

local M = {}

local SEVERITIES = { "error", "warning", "info", "hint" }
local QUICKFIX_SEVERITIES = { E = "error", W = "warning", I = "info", N = "hint" }

---@param bufnr integer
---@return boolean
local function holds_text(bufnr)
  return vim.list_contains({ "", "acwrite", "nowrite", "help" }, vim.bo[bufnr].buftype)
end

---@param winid integer
---@return boolean
local function is_file_window(winid)
  return winid ~= 0 and api.nvim_win_is_valid(winid) and holds_text(api.nvim_win_get_buf(winid))
end

local last_left = fn.win_getid(fn.winnr("#"))
api.nvim_create_autocmd("WinLeave", {
  group = api.nvim_create_augroup("pinion.context", {}),
  callback = function()
    local winid = api.nvim_get_current_win()
    last_left = is_file_window(winid) and winid or last_left
  end,
})

--- The file window that the user is in, or was last in.
---@return integer? winid
local function file_window()
  local candidates = { api.nvim_get_current_win(), last_left, fn.win_getid(fn.winnr("#")) }
  return vim.iter(vim.list_extend(candidates, api.nvim_tabpage_list_wins(0))):find(is_file_window)
end

---@param bufnr integer
---@param text? string Default: all of it
---@return table
local function excerpt(bufnr, text)
  return {
    path = api.nvim_buf_get_name(bufnr),
    filetype = vim.bo[bufnr].filetype,
    modified = vim.bo[bufnr].modified,
    text = text or table.concat(api.nvim_buf_get_lines(bufnr, 0, -1, true), "\n"),
  }
end

---@return table?
function M.buffer()
  local winid = file_window()
  return winid and excerpt(api.nvim_win_get_buf(winid))
end

---@return table[]
function M.buffers()
  return vim
    .iter(fn.getbufinfo({ buflisted = 1 }))
    :map(function(info)
      if holds_text(info.bufnr) and (info.name ~= "" or info.changed == 1) then
        return info.loaded == 1 and excerpt(info.bufnr) or { path = info.name }
      end
    end)
    :totable()
end

---@return table?
function M.selection()
  local regions, winid = require("pinion.editor.regions"), file_window()
  return winid
    and api.nvim_win_call(winid, function()
      local region = regions.visual()
      local found = region and excerpt(api.nvim_get_current_buf(), regions.text(region))
      return region and vim.tbl_extend("error", found, { lines = { region.from[2], region.to[2] } })
    end)
end

--- Every diagnostic, the gravest first.
---@return table[]
function M.diagnostics()
  local findings = {}
  for _, diagnostic in ipairs(vim.diagnostic.get()) do
    if api.nvim_buf_is_valid(diagnostic.bufnr) then
      table.insert(findings, {
        path = api.nvim_buf_get_name(diagnostic.bufnr),
        lnum = diagnostic.lnum + 1,
        col = diagnostic.col + 1,
        text = diagnostic.message,
        severity = SEVERITIES[diagnostic.severity],
        rank = diagnostic.severity,
      })
    end
  end
  table.sort(findings, function(a, b)
    for _, key in ipairs({ "rank", "path", "lnum" }) do
      if a[key] ~= b[key] then
        return a[key] < b[key]
      end
    end
    return a.col < b.col
  end)
  return findings
end

---@return { title: string, items: table[] }
function M.quickfix()
  local list = fn.getqflist({ title = 0, items = 0 })
  local items = vim.tbl_map(function(item)
    return {
      path = item.bufnr > 0 and api.nvim_buf_get_name(item.bufnr) or "",
      lnum = item.lnum,
      col = item.col,
      text = item.text,
      severity = QUICKFIX_SEVERITIES[item.type:upper()],
    }
  end, list.items)
  return { title = list.title, items = items }
end

return M
