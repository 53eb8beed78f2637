-- What a Pi may ask about file buffers, and the autocommands that keep the answers true.
local following = require("pinion.editor.following")
local queue = require("pinion.editor.queue")
local reports = require("pinion.editor.reports")
local tracked = require("pinion.editor.tracked")

local M = {}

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

--- Finds the buffers that are behind already, whose files are no base for a merge.
local function find_behind()
  for _, bufnr in ipairs(tracked.buffers()) do
    -- Of a file that has appeared since, `:checktime` would ask.
    if tracked.is_new(bufnr) then
      tracked.acknowledge(bufnr)
      following.soon(bufnr)
    else
      tracked.checktime(bufnr)
    end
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
    following.stop(bufnr)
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
  end)
  on({ "BufModifiedSet", "BufWritePost" }, function(bufnr)
    tracked.notice_silent_save(bufnr)
    report_unsaved()
  end)
  on("FileChangedShell", following.on_file_changed)
  -- The folder may have been replaced with the file, as by `git checkout`.
  on("FileChangedShellPost", following.start)
  queue.push(find_behind)
  for _, bufnr in ipairs(tracked.buffers()) do
    tracked.base_of(bufnr)
    following.start(bufnr)
  end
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

---@param params { paths: string[] }
---@return table[]
function M.states(params)
  report_unsaved()
  local wanted = {}
  for _, path in ipairs(params.paths) do
    wanted[path] = true
  end
  local buffers = vim.tbl_filter(function(bufnr)
    return wanted[tracked.path(bufnr)] and not tracked.is_written_by_plugin(bufnr)
  end, tracked.buffers())
  return vim.tbl_map(tracked.state_of, buffers)
end

---@return table[]
function M.behind()
  return tracked.behind(tracked.buffers())
end

function M.remind()
  if following.merger then
    vim.iter(tracked.buffers()):each(following.soon)
  end
end

return M
