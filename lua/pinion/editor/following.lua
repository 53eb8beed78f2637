-- Keeps buffers in step with their files, in place of Neovim's questions. No Pi need be running or answering:
-- each merge is worked out by a short-lived process, with the code that a Pi would use.
local buffers = require("pinion.editor.buffers")
local formatting = require("pinion.editor.formatting")
local queue = require("pinion.editor.queue")
local slices = require("pinion.editor.slices")
local tracked = require("pinion.editor.tracked")
local watching = require("pinion.editor.watching")

local M = {}

--- A file that has changed more recently than this may be half written.
local QUIET_MS = 300
local POLL_MS = 50
--- How long the merger may take while a save waits for it, and while nothing does.
local SAVE_MS, BACKGROUND_MS = 1500, 20000
--- How many buffers one merger is given.
local BATCH = 100
local SAVE_ATTEMPTS = 3
--- After Neovim has waited for a merge in vain, how long it waits for none but a save's.
local NO_HURRY_MS = 3000
--- Following a larger file unasked, such as a growing log, would be felt while typing.
local MAX_WATCHED_BYTES = 2 ^ 20

--- The command that is given `BufferState`s and prints their updates.
---@type string[]?
M.merger = nil

--- The buffers whose files have been written, until that has been looked into.
---@type table<integer, true>
local written = {}
--- When to look at each buffer whose file may have changed.
---@type table<integer, integer>
local due = {}
local is_polling = false
local no_hurry_until = 0
--- What the user has yet to be told.
---@type string[]
local news = {}

--- The update for when nothing could be merged: unsaved text stays, and the disk's version is kept beside it.
---@param state table
---@return table
local function unmerged(state)
  local lines = vim.split(vim.base64.decode(state.disk or ""):gsub("\n$", ""), "\r?\n")
  return state.modified and { hunks = {}, conflict = { spots = {}, lines = lines } } or {}
end

---@param states table[]
---@param result? vim.SystemCompleted
---@return pinion.BufferUpdate[]
local function updates_from(states, result)
  local is_parsed, printed = pcall(vim.json.decode, result and result.stdout or "")
  local updates = {}
  for index, state in ipairs(states) do
    local update = is_parsed and printed[index] or unmerged(state)
    for _, hunk in ipairs(update.hunks or {}) do
      hunk.lines = vim.tbl_map(vim.base64.decode, hunk.lines)
    end
    update.bufnr, update.tick, update.disk = state.bufnr, state.tick, state.disk and vim.base64.decode(state.disk)
    updates[index] = update
  end
  return updates
end

---@param states table[]
---@param on_exit? fun(result: vim.SystemCompleted)
---@return vim.SystemObj? process Absent if it could not start, as when Node has been removed since
local function start_merger(states, on_exit)
  local options = { stdin = vim.json.encode(states), cwd = "/", timeout = BACKGROUND_MS }
  local ok, process = pcall(vim.system, M.merger, options, on_exit)
  return ok and process or nil
end

--- A buffer's state, if it has a change to take in. A file that is gone may be on its way back.
---@param bufnr integer
---@return table?
local function state_if_changed(bufnr)
  if tracked.is_file(bufnr) and vim.uv.fs_stat(tracked.path(bufnr)) then
    tracked.notice_silent_save(bufnr)
    tracked.acknowledge_touch(bufnr)
    return tracked.state_if_behind(bufnr)
  end
end

---@param update pinion.BufferUpdate
local function apply(update)
  queue.push(function()
    buffers.apply({ updates = { update } })(function(applied, err)
      if not applied and not err then
        M.soon(update.bufnr)
      end
    end)
  end)
end

---@param states table[]
---@param done fun(err?: string)
local function merge(states, done)
  local finish = vim.schedule_wrap(function(result)
    slices.each(updates_from(states, result), apply, done)
  end)
  if not start_merger(states, finish) then
    finish()
  end
end

--- Has the buffers that are due take in their files' changes.
---@param done fun(err?: string)
local function catch_up(done)
  local states = {}
  slices.each(vim.tbl_keys(due), function(bufnr)
    -- An autocommand that waits, as a formatter does, may be in the middle of a save.
    if #states < BATCH and due[bufnr] <= vim.uv.now() and vim.fn.state("x") == "" and not queue.is_locked() then
      due[bufnr] = nil
      states[#states + 1] = state_if_changed(bufnr)
    end
  end, function(err)
    if err or #states == 0 then
      return done(err)
    end
    merge(states, done)
  end)
end

local function poll()
  is_polling = next(due) ~= nil
  if not is_polling then
    return
  end
  vim.defer_fn(function()
    catch_up(function(err)
      poll()
      if err then
        error(err, 0)
      end
    end)
  end, POLL_MS)
end

--- Has a buffer take in any change to its file, after `delay` milliseconds.
---@param bufnr integer
---@param delay? integer
function M.soon(bufnr, delay)
  due[bufnr] = vim.uv.now() + (delay or 0)
  if not is_polling then
    poll()
  end
end

--- Merges while Neovim waits. A merge that fails, or a file that will not be still, is left to `soon`.
---@param bufnr integer
local function hurry(bufnr)
  if vim.uv.now() < no_hurry_until then
    return
  end
  for _ = 1, SAVE_ATTEMPTS do
    local states = { state_if_changed(bufnr) }
    if #states == 0 then
      return
    end
    local process = start_merger(states)
    local result = process and process:wait(SAVE_MS)
    if not result or result.code ~= 0 then
      break
    elseif buffers.apply_now(updates_from(states, result)) then
      return
    end
  end
  no_hurry_until = vim.uv.now() + NO_HURRY_MS
end

--- With 'noautoread', only the agent's work and a save load a file into an unmodified buffer.
---@param bufnr integer
---@return boolean
local function may_follow(bufnr)
  local autoread = vim.bo[bufnr].autoread
  if autoread == nil then
    autoread = vim.go.autoread
  end
  return autoread or vim.bo[bufnr].modified
end

---@param bufnr integer
local function on_written(bufnr)
  if not tracked.is_file(bufnr) then
    return
  end
  local size = (vim.uv.fs_stat(tracked.path(bufnr)) or { size = 0 }).size
  -- An autocommand that waits may be in the middle of a save.
  local is_small, is_free = size <= MAX_WATCHED_BYTES, vim.fn.state("x") == ""
  if is_free then
    tracked.notice_silent_save(bufnr)
  end
  formatting.file_written(bufnr)
  if not tracked.saves_silently[bufnr] then
    if vim.bo[bufnr].modified or (is_small and may_follow(bufnr)) then
      M.soon(bufnr, QUIET_MS)
    end
    return
  end
  -- The next key may save, and Neovim would then ask. An empty file is most likely about to be filled.
  if is_free and is_small and size > 0 and bufnr == vim.api.nvim_get_current_buf() then
    hurry(bufnr)
  end
  M.soon(bufnr, QUIET_MS)
end

--- A checkout writes many files at once, which are looked into a few at a time.
---@param bufnr integer
local function note_written(bufnr)
  local is_first = next(written) == nil
  written[bufnr] = true
  local function look()
    slices.each(vim.tbl_keys(written), function(each)
      written[each] = nil
      queue.push(function()
        on_written(each)
      end)
    end, function()
      if next(written) then
        vim.schedule(look)
      end
    end)
  end
  if is_first then
    vim.schedule(look)
  end
end

--- Watches a buffer's file.
---@param bufnr integer
function M.start(bufnr)
  if not tracked.is_file(bufnr) then
    return watching.stop(bufnr)
  end
  local path = tracked.path(bufnr)
  watching.start(bufnr, path, note_written)
  if vim.uv.fs_stat(path) then
    return
  end
  -- No autocommand can answer W13, so Neovim must stop thinking of the buffer as new.
  queue.push_soon(function()
    if tracked.is_file(bufnr) and not tracked.base_of(bufnr).bytes then
      tracked.acknowledge(bufnr)
    end
  end)
end

--- Takes in what has changed on disk before a save, which would otherwise ask the user whether to erase it.
---@return boolean stops
function M.before_save()
  local bufnr = vim.api.nvim_get_current_buf()
  local is_own_file = vim.fn.expand("<amatch>", true) == vim.api.nvim_buf_get_name(bufnr)
  -- `:write!` means "mine alone".
  if vim.v.cmdbang == 1 or not is_own_file or not tracked.knows(bufnr) then
    return false
  end
  -- To stop an auto-save in Insert mode would turn the user's next letters into commands.
  local may_stop = vim.fn.mode(true) == "n"
  for attempt = 1, SAVE_ATTEMPTS do
    local states = { state_if_changed(bufnr) }
    if #states == 0 then
      return false
    end
    -- A file that changes faster than it can be merged is set aside whole.
    local process = attempt == 1 and start_merger(states)
    local update = updates_from(states, process and process:wait(SAVE_MS) or nil)[1]
    update.stops_save = may_stop
    if buffers.apply_now({ update }) then
      return may_stop and update.conflict ~= nil
    end
  end
  vim.schedule(function()
    vim.notify("Not saved: the file is still changing on disk", vim.log.levels.WARN)
  end)
  return true
end

--- Says in one line what a `:checktime` has found, so that many files cause no prompt.
---@param bufnr integer
---@param text string
local function tell(bufnr, text)
  table.insert(news, text:format(vim.fs.basename(vim.api.nvim_buf_get_name(bufnr))))
  if #news == 1 then
    vim.schedule(function()
      local message = news[1] .. (#news > 1 and (" (and %d more)"):format(#news - 1) or "")
      news = {}
      vim.notify(message, vim.log.levels.WARN)
    end)
  end
end

--- Neovim has noticed a changed file, and asks about it only if told to.
---@param bufnr integer
function M.on_file_changed(bufnr)
  local reason = vim.v.fcs_reason
  local is_same = reason == "time" or reason == "mode"
  if tracked.is_file(bufnr) and not tracked.knows(bufnr) and not is_same then
    tracked.track(bufnr, nil)
  end
  -- An autocommand of the user's own may have chosen already.
  if vim.v.fcs_choice == "reload" or vim.v.fcs_choice == "edit" then
    return
  elseif reason == "deleted" then
    tell(bufnr, "%s is gone from disk; its buffer stays")
  elseif tracked.is_file(bufnr) and (is_same or may_follow(bufnr)) then
    M.soon(bufnr)
  elseif not is_same then
    tell(bufnr, "%s changed on disk; :edit! loads it")
  end
end

return M
