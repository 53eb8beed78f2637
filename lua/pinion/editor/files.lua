-- Tracks file buffers for the write path: which version of its file each one knows, and when the user saves.
local queue = require("pinion.editor.queue")
local rpc = require("pinion.rpc")

local M = {}

--- The twin of MAX_FILE_MB in node/workspace/disk.ts. Larger files are left to Neovim.
local MAX_BYTES = 32 * 2 ^ 20
--- A file this fresh can change again without its times showing it.
local RACY_SECONDS = 2
--- How long a save waits for a changed file to be merged. After that Neovim asks its own question.
local MERGE_MS = 2000

---@class (exact) pinion.FileBase
---@field bytes? string Absent when there was no file, or when the buffer was already behind it
---@field signature? string Absent when only the bytes can tell
---@field mtime? number
---@field saves integer

---@type table<integer, pinion.FileBase>
local bases = {}
--- The channels of the Pis that watch, in the order in which they came.
---@type integer[]
local watchers = {}
local unsaved = {}
--- The save that is waiting for a merge.
---@type { bufnr: integer, may_stop: boolean, stops?: boolean }?
M.saving = nil

---@param event string
---@param params table
local function broadcast(event, params)
  watchers = vim.tbl_filter(function(chan)
    return rpc.send(chan, event, params)
  end, watchers)
end

---@param bytes? string
---@return string?
local function base64(bytes)
  return bytes and vim.base64.encode(bytes)
end

--- The real path of a buffer's file.
---@param bufnr integer
---@return string
function M.path(bufnr)
  local name = vim.api.nvim_buf_get_name(bufnr)
  return vim.uv.fs_realpath(name) or vim.fn.resolve(name)
end

---@param path string
---@return string? bytes
function M.read(path)
  local stat = vim.uv.fs_stat(path)
  local file = stat and stat.type == "file" and stat.size <= MAX_BYTES and io.open(path, "rb")
  if not file then
    return nil
  end
  local bytes = file:read("*a")
  file:close()
  return bytes
end

---@param path string
---@return string?
local function signature(path)
  local stat = vim.uv.fs_stat(path)
  if stat and os.time() - stat.ctime.sec > RACY_SECONDS then
    return table.concat({ stat.ino, stat.size, stat.ctime.sec, stat.ctime.nsec }, " ")
  end
end

---@param path string
---@return number?
local function mtime_of(path)
  local stat = vim.uv.fs_stat(path)
  return stat and stat.mtime.sec + stat.mtime.nsec / 1e9
end

--- Whether a plugin writes this buffer in Neovim's place. Its text is then not the file's.
---@param bufnr integer
---@return boolean
local function is_written_by_plugin(bufnr)
  local name = vim.api.nvim_buf_get_name(bufnr)
  return vim.iter(vim.api.nvim_get_autocmds({ event = "BufWriteCmd" })):any(function(autocmd)
    if autocmd.buflocal then
      return autocmd.buffer == bufnr
    end
    local subject = autocmd.pattern:find("/", 1, true) and name or vim.fs.basename(name)
    local ok, at = pcall(vim.fn.match, subject, vim.fn.glob2regpat(autocmd.pattern)) -- Not every pattern is a glob
    return ok and at >= 0
  end)
end

---@param bufnr integer
---@return boolean
local function is_file(bufnr)
  if not vim.api.nvim_buf_is_loaded(bufnr) or vim.bo[bufnr].buftype ~= "" then
    return false
  end
  local name = vim.api.nvim_buf_get_name(bufnr)
  local stat = vim.uv.fs_stat(name)
  return vim.startswith(name, "/") and (not stat or (stat.type == "file" and stat.size <= MAX_BYTES))
end

---@return integer[]
local function file_buffers()
  return vim.tbl_filter(is_file, vim.api.nvim_list_bufs())
end

--- Notes that a buffer knows its file as these bytes.
---@param bufnr integer
---@param bytes? string
function M.track(bufnr, bytes)
  bases[bufnr] = { bytes = bytes, mtime = mtime_of(M.path(bufnr)), saves = vim.fn.undotree(bufnr).save_last }
end

---@param bufnr integer
local function track_disk(bufnr)
  if is_file(bufnr) then
    M.track(bufnr, M.read(M.path(bufnr)))
  end
end

--- A buffer that was loaded unseen, before we watched or with no autocommands, is taken to know its file.
---@param bufnr integer
---@return pinion.FileBase
local function base_of(bufnr)
  if not bases[bufnr] then
    track_disk(bufnr)
  end
  return bases[bufnr]
end

---@param path string
---@param before? string
---@param after? string
local function report_save(path, before, after)
  if after and after ~= before then
    broadcast("files.saved", { path = path, before = base64(before), after = base64(after) })
  end
end

--- Catches up with a `:noautocmd write`, which shows only in the undo tree.
---@param bufnr integer
local function notice_silent_save(bufnr)
  local base = bases[bufnr]
  if base and not vim.bo[bufnr].modified and base.saves ~= vim.fn.undotree(bufnr).save_last then
    track_disk(bufnr)
    report_save(M.path(bufnr), base.bytes, bases[bufnr].bytes)
  end
end

---@param bufnr integer
---@return boolean
local function is_behind(bufnr)
  local base, path = base_of(bufnr), M.path(bufnr)
  local now = signature(path)
  if now and now == base.signature then
    return false
  end
  local behind = M.read(path) ~= base.bytes
  base.signature = not behind and now or nil
  return behind
end

--- A `BufferState` of node/editor/protocol/buffers.ts, or nothing for a plugin's buffer that cannot be reloaded.
---@param bufnr integer
---@return table?
local function state_of(bufnr)
  local path, bo, opaque = M.path(bufnr), vim.bo[bufnr], is_written_by_plugin(bufnr)
  if opaque and (bo.modified or not vim.uv.fs_stat(path)) then
    return nil
  end
  local disk, base = M.read(path), base_of(bufnr).bytes
  return {
    path = path,
    bufnr = bufnr,
    tick = vim.api.nvim_buf_get_changedtick(bufnr),
    modified = bo.modified,
    opaque = opaque,
    encoding = bo.fileencoding ~= "" and bo.fileencoding ~= "utf-8" and bo.fileencoding or nil,
    text = base64(table.concat(vim.api.nvim_buf_get_lines(bufnr, 0, -1, true), "\n") .. "\n"),
    disk = base64(disk),
    behind = disk ~= base,
    base = disk ~= base and base64(base) or nil,
  }
end

---@param force? boolean
local function report_unsaved(force)
  local now = { paths = {}, opaque = {} }
  for _, info in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    if is_file(info.bufnr) then
      table.insert(is_written_by_plugin(info.bufnr) and now.opaque or now.paths, M.path(info.bufnr))
    end
  end
  if force or not vim.deep_equal(now, unsaved) then
    unsaved = now
    broadcast("files.unsaved", now)
  end
end

--- Takes in what has changed on disk before a save, which would otherwise ask the user whether to erase it.
---@return boolean? stops
function M.merge_before_save()
  local bufnr = vim.api.nvim_get_current_buf()
  -- `:write!` means "mine alone".
  if vim.v.cmdbang == 1 or vim.fn.expand("<amatch>", true) ~= vim.api.nvim_buf_get_name(bufnr) then
    return
  end
  local chan = vim.iter(watchers):find(rpc.is_open)
  if not chan or not bases[bufnr] or not is_file(bufnr) or not vim.uv.fs_stat(M.path(bufnr)) then
    return
  end
  notice_silent_save(bufnr)
  if not is_behind(bufnr) then
    -- The same bytes, written again, are a change to Neovim.
    if mtime_of(M.path(bufnr)) ~= bases[bufnr].mtime then
      require("pinion.editor.buffers").acknowledge(bufnr, bases[bufnr].bytes)
    end
    return
  end
  -- To stop an auto-save in Insert mode would turn the user's next letters into commands.
  local saving = { bufnr = bufnr, may_stop = vim.fn.mode(true) == "n" }
  M.saving = saving
  rpc.send(chan, "files.behind")
  vim.wait(MERGE_MS, function()
    return not is_file(bufnr) or not is_behind(bufnr)
  end, 10)
  M.saving = nil
  -- Other buffers were passed over meanwhile.
  rpc.send(chan, "files.behind")
  return saving.stops
end

--- Neovim has noticed a changed file. While a Pi is there to merge it, Neovim need not ask the user.
---@param bufnr integer
local function on_file_changed(bufnr)
  local chan = vim.iter(watchers):find(rpc.is_open)
  if not chan or not is_file(bufnr) or is_written_by_plugin(bufnr) then
    -- An autocommand of the user's own may have chosen already.
    vim.v.fcs_choice = vim.v.fcs_choice == "" and "ask" or vim.v.fcs_choice
    return
  end
  if not bases[bufnr] and vim.v.fcs_reason ~= "time" and vim.v.fcs_reason ~= "mode" then
    M.track(bufnr, nil)
  end
  vim.schedule(function()
    queue.push(function()
      -- A file that was only touched has nothing to merge, but the next `:write` would still ask.
      if is_file(bufnr) and not is_behind(bufnr) then
        require("pinion.editor.buffers").acknowledge(bufnr, bases[bufnr].bytes)
      end
      rpc.send(chan, "files.behind")
    end)
  end)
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
  on({ "BufReadPost", "BufNewFile", "BufFilePost" }, track_disk)
  on("BufUnload", function(bufnr)
    bases[bufnr] = nil
  end)
  -- The user has yet to see a conflict that this save would erase. Only Vimscript can stop a write.
  vim.api.nvim_create_autocmd("BufWritePre", {
    group = group,
    nested = true,
    command = "if v:lua.require'pinion.editor.files'.merge_before_save() | call interrupt() | endif",
  })
  on("BufWritePre", function(_, name)
    overwritten[name] = { bytes = M.read(name) }
  end)
  on("BufWritePost", function(bufnr, name)
    local before = overwritten[name]
    overwritten[name] = nil
    if name == vim.api.nvim_buf_get_name(bufnr) then
      track_disk(bufnr)
    end
    if before then
      report_save(vim.uv.fs_realpath(name) or name, before.bytes, M.read(name))
    end
  end)
  on({ "BufModifiedSet", "BufWritePost" }, function(bufnr)
    notice_silent_save(bufnr)
    report_unsaved()
  end)
  on("FileChangedShell", on_file_changed)
  -- Finds the buffers that are behind already, whose files are no base for a merge.
  for _, bufnr in ipairs(file_buffers()) do
    pcall(vim.cmd.checktime, { args = { tostring(bufnr) } }) -- Refused under text lock and in the q: window
    base_of(bufnr)
  end
end

---@param _ table
---@param chan integer
function M.watch(_, chan)
  table.insert(watchers, chan)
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
  return vim
    .iter(file_buffers())
    :map(function(bufnr)
      return wanted[M.path(bufnr)] and not is_written_by_plugin(bufnr) and state_of(bufnr) or nil
    end)
    :totable()
end

---@param bufnr integer
---@return number milliseconds Since its file last changed; none for a file that is gone, as it may be on its way back
local function quiet_for(bufnr)
  local stat = vim.uv.fs_stat(M.path(bufnr))
  local seconds, microseconds = vim.uv.gettimeofday()
  return stat and (seconds - stat.ctime.sec) * 1e3 + microseconds / 1e3 - stat.ctime.nsec / 1e6 or 0
end

---@param params { quiet?: number }
---@return table[]
function M.behind(params)
  -- While a save waits, no other buffer can change.
  local buffers = vim.tbl_filter(function(bufnr)
    return not params.quiet or quiet_for(bufnr) >= params.quiet
  end, M.saving and { M.saving.bufnr } or file_buffers())
  vim.iter(buffers):each(notice_silent_save)
  return vim.iter(buffers):filter(is_behind):map(state_of):totable()
end

---@param _ table
---@param chan integer
function M.remind(_, chan)
  rpc.send(chan, "files.behind")
end

return M
