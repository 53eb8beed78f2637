-- What a Pi may ask about file buffers, and the autocommands that keep the answers true.
local following = require("pinion.editor.following")
local formatting = require("pinion.editor.formatting")
local queue = require("pinion.editor.queue")
local reports = require("pinion.editor.reports")
local slices = require("pinion.editor.slices")
local tracked = require("pinion.editor.tracked")
local watching = require("pinion.editor.watching")

local M = {}

--- A revert of many files reminds after each, and one look at the end serves them all.
local REMIND_MS = 100

local unsaved = {}

---@param force? boolean
local function report_unsaved(force)
  local now = { paths = {}, opaque = {} }
  for _, info in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    if tracked.is_file(info.bufnr) then
      table.insert(tracked.is_written_by_plugin(info.bufnr) and now.opaque or now.paths, tracked.path(info.bufnr))
    end
  end
  if force or not vim.deep_equal(now, unsaved) then
    unsaved = now
    reports.send("files.unsaved", now)
  end
end

--- Starts to follow a buffer that was loaded before we listened.
---@param bufnr integer
local function adopt(bufnr)
  if not tracked.is_file(bufnr) then
    return
  end
  -- It may be behind already, and its file is then no base for a merge.
  queue.push(function()
    -- Of a file that has appeared since, `:checktime` would ask.
    if tracked.is_file(bufnr) and tracked.is_new(bufnr) then
      tracked.acknowledge(bufnr)
      following.soon(bufnr)
    else
      tracked.checktime(bufnr)
    end
  end)
  tracked.base_of(bufnr)
  following.start(bufnr)
end

--- The buffers that `adopt` has yet to reach.
---@type table<integer, true>
local strangers = {}

---@param bufnr integer
local function meet(bufnr)
  if strangers[bufnr] then
    strangers[bufnr] = nil
    adopt(bufnr)
  end
end

local function listen()
  local group = vim.api.nvim_create_augroup("pinion.files", {})
  ---@param events string|string[]
  ---@param callback fun(bufnr: integer, name: string)
  local function on(events, callback)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      callback = function(event)
        callback(event.buf, event.match)
      end,
    })
  end
  ---@type table<string, { bytes?: string }>
  local overwritten = {}
  on({ "BufReadPost", "BufNewFile", "BufFilePost" }, function(bufnr)
    tracked.track_disk(bufnr)
    following.start(bufnr)
  end)
  on("BufUnload", function(bufnr)
    tracked.forget(bufnr)
    watching.stop(bufnr)
  end)
  -- The user has yet to see a conflict that this save would erase. Only Vimscript can stop a write.
  vim.api.nvim_create_autocmd("BufWritePre", {
    group = group,
    nested = true,
    command = "if v:lua.require'pinion.editor.following'.before_save() | call interrupt() | endif",
  })
  on("BufWritePre", function(_, name)
    overwritten[name] = { bytes = tracked.read(name) }
  end)
  on("BufWritePost", function(bufnr, name)
    local before = overwritten[name]
    overwritten[name] = nil
    if name == vim.api.nvim_buf_get_name(bufnr) then
      tracked.track_disk(bufnr)
      following.start(bufnr)
    end
    if before then
      reports.saved(vim.uv.fs_realpath(name) or name, before.bytes, tracked.read(name))
    end
    if name == vim.api.nvim_buf_get_name(bufnr) then
      formatting.saved(bufnr, before ~= nil)
    end
  end)
  on({ "BufModifiedSet", "BufWritePost" }, function(bufnr)
    tracked.notice_silent_save(bufnr)
    report_unsaved()
  end)
  on("FileChangedShell", following.on_file_changed)
  -- The folder may have been replaced with the file, as by `git checkout`.
  on("FileChangedShellPost", following.start)
  on({ "BufEnter", "BufModifiedSet" }, formatting.watch)
  for _, bufnr in ipairs(vim.api.nvim_list_bufs()) do
    strangers[bufnr] = true
  end
  -- Those that a save may come to at any moment go first.
  local urgent = vim.tbl_map(vim.api.nvim_win_get_buf, vim.api.nvim_list_wins())
  for _, info in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    table.insert(urgent, info.bufnr)
  end
  vim.iter(urgent):each(meet)
  vim.iter(urgent):each(formatting.watch)
  slices.each(vim.tbl_keys(strangers), meet)
end

---@param params { merger: string[] }
---@param chan integer
function M.watch(params, chan)
  reports.subscribe(chan)
  following.merger = params.merger
  if vim.fn.exists("#pinion.files") == 0 then
    listen()
  end
  report_unsaved(true)
end

--- Answers with what `find` gives for the buffers of some files.
---@param paths? string[] Default: all
---@param find fun(bufnr: integer): table?
---@return fun(done: fun(found: table[], err?: string))
local function survey(paths, find)
  local wanted = {}
  for _, path in ipairs(paths or {}) do
    wanted[path] = true
  end
  ---@param bufnr integer
  ---@return boolean
  local function is_wanted(bufnr)
    -- A link may have been turned since. A buffer that is missed for that follows later, if it has no unsaved text.
    local known = watching.path(bufnr)
    local may_be = not known or wanted[known] or vim.fn.getbufvar(bufnr, "&modified") == 1
    return may_be and wanted[tracked.path(bufnr)]
  end
  return function(done)
    slices.collect(vim.api.nvim_list_bufs(), function(bufnr)
      if vim.api.nvim_buf_is_loaded(bufnr) and (not paths or is_wanted(bufnr)) and tracked.is_file(bufnr) then
        meet(bufnr)
        return find(bufnr)
      end
    end, done)
  end
end

---@param params { paths: string[] }
---@return function
function M.states(params)
  report_unsaved()
  return survey(params.paths, function(bufnr)
    return not tracked.is_written_by_plugin(bufnr) and tracked.state_of(bufnr) or nil
  end)
end

---@param params { paths?: string[] }
---@return function
function M.behind(params)
  return survey(params.paths, tracked.state_if_behind)
end

function M.remind()
  for _, bufnr in ipairs(following.merger and vim.api.nvim_list_bufs() or {}) do
    if vim.api.nvim_buf_is_loaded(bufnr) and not strangers[bufnr] then
      following.soon(bufnr, REMIND_MS)
    end
  end
end

return M
