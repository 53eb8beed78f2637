-- Tells what a formatter changes at a save from what the user types.
-- Autocommands run in the order of their making, so none of ours sees a buffer before the user's formatter has had it.
-- A copy of its lines is kept instead, and each change is judged as it is made.
local reports = require("pinion.editor.reports")
local tracked = require("pinion.editor.tracked")

local api = vim.api

local M = {}

local MAX_BYTES = 2 * 2 ^ 20
--- How long after a save a formatter that runs in the background may take.
local AFTERMATH_MS = 3000
local namespace = api.nvim_create_namespace("pinion.formatting")

---@class (exact) pinion.RecentSave
---@field text string
---@field ends integer When a formatter's time is up
---@field idle? boolean True from the end of the save's command until the next key

--- Each is called with a buffer that a formatter has changed, and its text before and after.
---@type fun(bufnr: integer, before: string, after: string)[]
M.listeners = {}

---@type table<integer, string[]>
local copies = {}
--- The text from before changes that are yet to be told, and whether they came only after the save.
---@type table<integer, { text: string, is_late: boolean }>
local untold = {}
--- The latest save of each buffer that has not changed since.
---@type table<integer, pinion.RecentSave>
local saves = {}
---@type table[]
local unsent = {}
local is_ours = false

---@param lines string[]
---@return string
local function joined(lines)
  return table.concat(lines, "\n") .. "\n"
end

--- After a save anything may write, so there only a change of spacing and punctuation is taken for a formatter's.
---@param a string
---@param b string
---@return boolean
local function has_same_words(a, b)
  return a:gsub("[%s%p]+", "") == b:gsub("[%s%p]+", "")
end

---@param bufnr integer
---@return pinion.RecentSave?
local function recent_save(bufnr)
  local save = saves[bufnr]
  return save and vim.uv.now() <= save.ends and save or nil
end

local function send_reports()
  for _, params in ipairs(unsent) do
    reports.send("files.formatted", params)
  end
  unsent = {}
end

--- Sends later, since the save may be part of an agent's edit, which its Pi must hear of first.
---@param bufnr integer
---@param before string
---@param after string
local function report(bufnr, before, after)
  local state = vim.tbl_extend("force", tracked.state_of(bufnr), { text = reports.base64(after) })
  table.insert(unsent, { state = state, before = reports.base64(before) })
  vim.schedule(send_reports)
end

---@param bufnr integer
---@param before string
---@param after string
local function announce(bufnr, before, after)
  for _, listener in ipairs(M.listeners) do
    listener(bufnr, before, after)
  end
end

---@param bufnr integer
local function tell(bufnr)
  local change = untold[bufnr]
  untold[bufnr] = nil
  if not (change and tracked.is_file(bufnr)) then
    return
  end
  local text = joined(api.nvim_buf_get_lines(bufnr, 0, -1, true))
  if text ~= change.text and (not change.is_late or has_same_words(change.text, text)) then
    report(bufnr, change.text, text)
    announce(bufnr, change.text, text)
  end
end

--- Judges a change that the buffer's copy does not have yet.
---@param bufnr integer
local function judge(bufnr)
  local save = recent_save(bufnr)
  local is_saving = vim.fn.state("x") ~= "" and vim.fn.expand("<stack>"):find("BufWriteP[ro][es]t? ") ~= nil
  if is_ours or not (is_saving or (save and save.idle)) then
    -- Where typing follows at once, as in a macro, all of it is the user's.
    untold[bufnr], saves[bufnr] = nil, nil
  elseif not untold[bufnr] then
    untold[bufnr] = { text = joined(copies[bufnr]), is_late = not is_saving }
    vim.schedule(function()
      tell(bufnr)
      saves[bufnr] = saves[bufnr] ~= save and saves[bufnr] or nil
    end)
  end
end

---@param bufnr integer
---@param first integer
---@param last integer
---@param new_last integer
local function on_lines(_, bufnr, _, first, last, new_last)
  judge(bufnr)
  local copy, lines = copies[bufnr], api.nvim_buf_get_lines(bufnr, first, new_last, false)
  if new_last ~= last then
    copy = vim.list_extend(vim.list_extend(vim.list_slice(copy, 1, first), lines), copy, last + 1)
  else
    for index, line in ipairs(lines) do
      copy[first + index] = line
    end
  end
  -- An emptied buffer has a line that no change tells of.
  copies[bufnr] = #copy == api.nvim_buf_line_count(bufnr) and copy or api.nvim_buf_get_lines(bufnr, 0, -1, true)
end

--- Starts to judge a buffer's changes.
---@param bufnr integer
function M.watch(bufnr)
  if copies[bufnr] or not tracked.is_file(bufnr) then
    return
  elseif api.nvim_buf_get_offset(bufnr, api.nvim_buf_line_count(bufnr)) > MAX_BYTES then
    return
  end
  copies[bufnr] = api.nvim_buf_get_lines(bufnr, 0, -1, true)
  api.nvim_buf_attach(bufnr, false, {
    on_lines = on_lines,
    on_detach = function()
      judge(bufnr)
      copies[bufnr] = nil
      -- After `:edit` it is loaded again.
      vim.schedule(function()
        M.watch(bufnr)
      end)
    end,
  })
end

--- Makes a change that is no formatter's, though a save may be under way.
---@param bufnr integer
---@param change fun()
function M.apart(bufnr, change)
  tell(bufnr)
  local save, before = saves[bufnr], saves[bufnr] and copies[bufnr] and joined(copies[bufnr])
  is_ours = true
  local ok, err = pcall(change)
  is_ours = false
  -- The buffer may just have taken in what a formatter made of its file.
  if save and before and before ~= save.text and save.text == joined(api.nvim_buf_get_lines(bufnr, 0, -1, true)) then
    announce(bufnr, before, save.text)
  end
  if not ok then
    error(err, 0)
  end
end

local function on_key()
  vim.on_key(nil, namespace)
  for bufnr, save in pairs(saves) do
    save.idle = false
    saves[bufnr] = recent_save(bufnr)
  end
end

--- To be called once a buffer has been written to its file.
---@param bufnr integer
---@param is_users boolean Whether the user saved it, whose next key may ask for a review
function M.saved(bufnr, is_users)
  tell(bufnr)
  if is_users then
    send_reports()
  end
  M.watch(bufnr)
  if not copies[bufnr] then
    return
  end
  local save = { text = joined(copies[bufnr]), ends = vim.uv.now() + AFTERMATH_MS }
  saves[bufnr] = save
  vim.on_key(on_key, namespace)
  vim.schedule(function()
    save.idle = save.idle == nil
  end)
end

--- To be called when a buffer's file has been written, which a formatter may have done.
---@param bufnr integer
function M.file_written(bufnr)
  local save = recent_save(bufnr)
  local bytes = save and tracked.read(tracked.path(bufnr))
  if not (save and bytes) then
    return
  end
  local text = bytes:gsub("^\239\187\191", ""):gsub("\r\n", "\n"):gsub("\n$", "") .. "\n"
  if text ~= save.text and has_same_words(save.text, text) then
    report(bufnr, save.text, text)
    save.text = text
  end
end

return M
