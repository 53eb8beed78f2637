-- The list of keys behind `g?`.
local keys = require("pinion.keys")

local api, fn = vim.api, vim.fn

local M = {}

---@alias pinion.KeyGroup { title: string, scope: string, actions: { name: string, keys: string|string[], desc: string }[] }

---@param groups pinion.KeyGroup[]
---@return string[]
local function describe(groups)
  local lines = {}
  for _, group in ipairs(groups) do
    table.insert(lines, group.title)
    for _, action in ipairs(group.actions) do
      local bound = keys.spell(group.scope, action)
      table.insert(lines, bound ~= "" and ("  %-16s %s"):format(bound, action.desc) or nil)
    end
  end
  return lines
end

---@param groups pinion.KeyGroup[]
function M.show(groups)
  local lines = describe(groups)
  local bufnr = api.nvim_create_buf(false, true)
  api.nvim_buf_set_lines(bufnr, 0, -1, false, lines)
  local width, height = math.min(70, vim.o.columns - 2), math.min(#lines, vim.o.lines - 4)
  local winid = api.nvim_open_win(bufnr, true, {
    relative = "editor",
    width = width,
    height = height,
    row = (vim.o.lines - height) / 2 - 2,
    col = (vim.o.columns - width) / 2,
    style = "minimal",
    border = "rounded",
    title = " Keys ",
    footer = " q close ",
  })
  fn.matchadd("Title", [[^\S.*]])
  fn.matchadd("Special", [[^  .\{16}]])
  local function close()
    pcall(api.nvim_win_close, winid, true)
  end
  keys.map(bufnr, "view", { { name = "close", keys = { "q", "<Esc>", "g?" }, desc = "Close", run = close } })
  api.nvim_create_autocmd("WinLeave", { buffer = bufnr, callback = vim.schedule_wrap(close) })
  vim.bo[bufnr].modifiable, vim.bo[bufnr].bufhidden = false, "wipe"
  vim.bo[bufnr].filetype = "pinion-view"
end

return M
