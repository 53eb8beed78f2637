-- Changes file buffers and their files together. node/workspace/ works out what to change.
local formatting = require("pinion.editor.formatting")
local queue = require("pinion.editor.queue")
local reports = require("pinion.editor.reports")
local tracked = require("pinion.editor.tracked")
local windows = require("pinion.editor.windows")

local M = {}

--- How long an update waits for an autocommand to end. Less than REPLY_GRACE_MS in node/editor/editor.ts.
local PATIENCE_MS = 600
local RETRY_MS = 20

--- A `BufferUpdate` of node/editor/protocol/buffers.ts.
---@class (exact) pinion.BufferUpdate
---@field bufnr integer
---@field tick integer
---@field disk? string
---@field write? string
---@field hunks? { start: integer, end: integer, lines: string[] }[]
---@field options? table<string, boolean|string>
---@field conflict? pinion.Conflict
---@field stops_save? boolean Whether a conflict keeps a save from happening

--- Writes in place, which keeps links, mode and owner.
---@param path string
---@param bytes? string Absent to remove the file
local function write(path, bytes)
  if not bytes then
    os.remove(path)
    return
  end
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  local flags = bit.bor(vim.uv.constants.O_WRONLY, vim.uv.constants.O_CREAT)
  local fd, refusal = vim.uv.fs_open(path, flags, tonumber("666", 8))
  if not fd then
    error(refusal, 0)
  end
  local count, err = vim.uv.fs_write(fd, bytes, 0)
  local is_whole = count == #bytes and vim.uv.fs_ftruncate(fd, #bytes)
  vim.uv.fs_close(fd)
  if not is_whole then
    error(err or ("%s could not be written in full. The disk may be full."):format(path), 0)
  end
end

--- Writes every file, or leaves them all as they were.
---@param updates pinion.BufferUpdate[]
local function write_all(updates)
  for index, update in ipairs(updates) do
    local ok, err = pcall(write, tracked.path(update.bufnr), update.write)
    if not ok then
      for _, earlier in ipairs(vim.list_slice(updates, 1, index)) do
        pcall(write, tracked.path(earlier.bufnr), earlier.disk) -- The one that failed may well fail again
      end
      error(err, 0)
    end
  end
end

--- Ends the current buffer's undo step, even in Insert mode.
function M.break_undo()
  vim.cmd("noautocmd let &l:undolevels = &l:undolevels")
end

---@param update pinion.BufferUpdate
local function change_lines(update)
  local bufnr = update.bufnr
  local bo = vim.bo[bufnr]
  local modifiable, readonly = bo.modifiable, bo.readonly
  bo.modifiable, bo.readonly = true, false
  M.break_undo()
  for hunk in vim.iter(update.hunks):rev() do
    -- Lines that are rewritten in place keep their marks and folds, which the API's calls would drop.
    local paired = math.min(hunk["end"] - hunk.start, #hunk.lines)
    local rest = vim.list_slice(hunk.lines, paired + 1)
    if #rest > 0 or hunk.start + paired < hunk["end"] then
      vim.api.nvim_buf_set_lines(bufnr, hunk.start + paired, hunk["end"], true, rest)
    end
    for n = 1, paired do
      -- Vimscript holds a NUL as a newline.
      vim.fn.setbufline(bufnr, hunk.start + n, (hunk.lines[n]:gsub("%z", "\n")))
    end
  end
  M.break_undo()
  for name, value in pairs(update.options or {}) do
    bo[name] = value
  end
  bo.modifiable, bo.readonly = modifiable, readonly
end

--- Does for the current buffer what follows a real write.
---@param bufnr integer
local function finish_save(bufnr)
  if vim.bo[bufnr].undofile then
    local undofile = vim.fn.undofile(vim.api.nvim_buf_get_name(bufnr))
    vim.cmd.wundo({ undofile, mods = { emsg_silent = true, silent = true }, magic = { file = false } })
  end
  formatting.watch(bufnr)
  vim.api.nvim_exec_autocmds("BufWritePost", { buffer = bufnr, modeline = false })
end

--- Updates the current buffer.
---@param update pinion.BufferUpdate
local function update_buffer(update)
  local bufnr = update.bufnr
  if not update.hunks then
    windows.without_swap_prompt(function()
      local view = vim.fn.winsaveview()
      vim.cmd("silent keepalt keepjumps edit!")
      vim.fn.winrestview(view)
    end)
    tracked.track(bufnr, update.write or update.disk)
    return
  end
  local modified = vim.bo[bufnr].modified
  change_lines(update)
  tracked.acknowledge(bufnr, update.write or update.disk, modified)
  if update.conflict then
    require("pinion.editor.conflicts").add(bufnr, update.conflict, update.stops_save)
    reports.send("files.conflict", { path = tracked.path(bufnr) })
  end
end

--- Runs the user's autocommands, whose failure is theirs to see and undoes nothing.
---@param bufnr integer
---@param is_written boolean
local function announce(bufnr, is_written)
  local ok, err = pcall(vim.api.nvim_buf_call, bufnr, function()
    if not is_written then
      vim.api.nvim_exec_autocmds("FileChangedShellPost", { buffer = bufnr, modeline = false })
    elseif not vim.bo[bufnr].modified then
      finish_save(bufnr)
    end
  end)
  if not ok then
    vim.notify(tostring(err), vim.log.levels.ERROR)
  end
end

---@param updates pinion.BufferUpdate[]
---@return boolean applied
function M.apply_now(updates)
  for _, update in ipairs(updates) do
    local bufnr = update.bufnr
    local is_current = vim.api.nvim_buf_is_loaded(bufnr) and vim.api.nvim_buf_get_changedtick(bufnr) == update.tick
    if not is_current or tracked.read(tracked.path(bufnr)) ~= update.disk then
      return false
    end
  end
  write_all(vim.tbl_filter(function(update)
    return update.write ~= nil
  end, updates))
  for _, update in ipairs(updates) do
    vim.api.nvim_buf_call(update.bufnr, function()
      formatting.apart(update.bufnr, function()
        update_buffer(update)
      end)
    end)
  end
  for _, update in ipairs(updates) do
    announce(update.bufnr, update.write ~= nil)
  end
  return true
end

--- Finishes the save of a buffer that has followed its file.
---@param params { bufnr: integer }
function M.saved(params)
  if vim.api.nvim_buf_is_loaded(params.bufnr) and not tracked.state_if_behind(params.bufnr) then
    announce(params.bufnr, true)
  end
end

--- A request can arrive while an autocommand waits, as a formatter does in `BufWritePre`. Its text must not change
--- under it, so the updates wait briefly and are otherwise refused as stale.
---@param params { updates: pinion.BufferUpdate[] }
---@return fun(done: fun(applied?: boolean, err?: string))
function M.apply(params)
  local deadline = vim.uv.hrtime() + PATIENCE_MS * 1e6
  local function attempt(done)
    if vim.uv.hrtime() > deadline then
      done(false)
    elseif vim.fn.state("x") ~= "" then
      vim.defer_fn(function()
        queue.push(function()
          attempt(done)
        end)
      end, RETRY_MS)
    else
      local ok, result = pcall(M.apply_now, params.updates)
      done(ok and result, not ok and tostring(result) or nil)
    end
  end
  return attempt
end

return M
