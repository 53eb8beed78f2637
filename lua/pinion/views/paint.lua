-- The buffers and floats that views are made of.
local keys = require("pinion.keys")

local M = {}

---@alias pinion.Line string|{ text: string, style?: string }[]

local namespace = vim.api.nvim_create_namespace("pinion.views")
local selection = vim.api.nvim_create_namespace("pinion.views.selection")

local GROUPS = {
  accent = { "PinionViewAccent", "Special" },
  heading = { "PinionViewHeading", "Title" },
  muted = { "PinionViewMuted", "Comment" },
  success = { "PinionViewSuccess", "DiagnosticOk" },
  warning = { "PinionViewWarning", "DiagnosticWarn" },
  error = { "PinionViewError", "DiagnosticError" },
  selected = { "PinionViewSelected", "Visual" },
}
for _, group in pairs(GROUPS) do
  vim.api.nvim_set_hl(0, group[1], { link = group[2], default = true })
end

---@return integer bufnr
function M.buffer()
  local bufnr = vim.api.nvim_create_buf(false, true)
  vim.bo[bufnr].undolevels = -1
  vim.bo[bufnr].filetype = "pinion-view"
  return bufnr
end

--- Opens a float on a buffer, or moves the one that is there.
---@param winid? integer
---@param bufnr integer
---@param config vim.api.keyset.win_config
---@param options table<string, any> Window options
---@return integer winid
function M.float(winid, bufnr, config, options)
  if winid then
    vim.api.nvim_win_set_config(winid, config)
  else
    winid = vim.api.nvim_open_win(bufnr, false, vim.tbl_extend("force", config, { style = "minimal" }))
    local inherited = { winfixbuf = true, foldenable = false, scrolloff = 0, sidescrolloff = 0, winbar = "" }
    options = vim.tbl_extend("force", inherited, { scrollbind = false, cursorbind = false, diff = false }, options)
  end
  for name, value in pairs(options) do
    if vim.wo[winid][name] ~= value then
      vim.wo[winid][0][name] = value
    end
  end
  return winid
end

--- Replaces the lines from a zero-based index on.
---@param bufnr integer
---@param from integer
---@param lines pinion.Line[]
function M.lines(bufnr, from, lines)
  local texts, marks = {}, {}
  for index, line in ipairs(lines) do
    local text = type(line) == "string" and line or ""
    for _, span in ipairs(type(line) == "table" and line or {}) do
      if span.style then
        table.insert(marks, { from + index - 1, #text, #text + #span.text, GROUPS[span.style][1] })
      end
      text = text .. span.text
    end
    texts[index] = text
  end
  vim.api.nvim_buf_clear_namespace(bufnr, namespace, from, -1)
  vim.bo[bufnr].modifiable = true
  vim.api.nvim_buf_set_lines(bufnr, from, -1, false, texts)
  vim.bo[bufnr].modifiable = false
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(bufnr, namespace, mark[1], mark[2], { end_col = mark[3], hl_group = mark[4] })
  end
end

---@param bufnr integer
---@param row? integer Zero-based
function M.select(bufnr, row)
  vim.api.nvim_buf_clear_namespace(bufnr, selection, 0, -1)
  if row then
    vim.api.nvim_buf_set_extmark(bufnr, selection, row, 0, { line_hl_group = GROUPS.selected[1] })
  end
end

--- Gives a buffer these actions in place of those it had.
---@param bufnr integer
---@param actions pinion.Action[]
function M.bind(bufnr, actions)
  local mapped = {}
  for _, action in ipairs(actions) do
    for _, key in ipairs(keys.of("view", action)) do
      table.insert(mapped, { action.modes or { "n" }, key, action.name })
    end
  end
  local before = vim.b[bufnr].pinion_keys or {}
  if vim.deep_equal(before, mapped) then
    return
  end
  for _, old in ipairs(before) do
    -- Two actions may have been given one key.
    pcall(vim.keymap.del, old[1], old[2], { buffer = bufnr })
  end
  keys.map(bufnr, "view", actions)
  vim.b[bufnr].pinion_keys = mapped
end

return M
