-- Which version of its file each buffer knows. That is the base of a merge when the file changes.
local queue = require("pinion.editor.queue")
local reports = require("pinion.editor.reports")

local M = {}

--- The twin of MAX_FILE_MB in node/workspace/disk.ts. Larger files are left to Neovim.
local MAX_BYTES = 32 * 2 ^ 20
--- A file this fresh can change again without its times showing it.
local RACY_SECONDS = 2

---@class (exact) pinion.FileBase
---@field bytes? string Absent when there was no file, or when the buffer was already behind it
---@field signature? string Absent when only the bytes can tell
---@field mtime? number
---@field saves integer

---@type table<integer, pinion.FileBase>
local bases = {}
--- The buffers that have been saved with no autocommands, as some auto-saves do.
---@type table<integer, true>
M.saves_silently = {}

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
function M.is_written_by_plugin(bufnr)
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
function M.is_file(bufnr)
  if not vim.api.nvim_buf_is_loaded(bufnr) or vim.bo[bufnr].buftype ~= "" then
    return false
  end
  local name = vim.api.nvim_buf_get_name(bufnr)
  local stat = vim.uv.fs_stat(name)
  return vim.startswith(name, "/") and (not stat or (stat.type == "file" and stat.size <= MAX_BYTES))
end

---@return integer[]
function M.buffers()
  return vim.tbl_filter(M.is_file, vim.api.nvim_list_bufs())
end

--- Notes that a buffer knows its file as these bytes.
---@param bufnr integer
---@param bytes? string
function M.track(bufnr, bytes)
  bases[bufnr] = { bytes = bytes, mtime = mtime_of(M.path(bufnr)), saves = vim.fn.undotree(bufnr).save_last }
end

---@param bufnr integer
function M.track_disk(bufnr)
  if M.is_file(bufnr) then
    M.track(bufnr, M.read(M.path(bufnr)))
  end
end

--- A buffer that was loaded unseen, before we watched or with no autocommands, is taken to know its file.
---@param bufnr integer
---@return pinion.FileBase
function M.base_of(bufnr)
  if not bases[bufnr] then
    M.track_disk(bufnr)
  end
  return bases[bufnr]
end

--- Whether Neovim takes a buffer for that of a file that does not exist yet. Only `:file` tells.
---@param bufnr integer
---@return boolean
function M.is_new(bufnr)
  local info = vim.api.nvim_buf_call(bufnr, function()
    return vim.fn.execute("file")
  end)
  return info:match('[^"]*$'):find(vim.fn.gettext("[New]"), 1, true) ~= nil
end

---@param bufnr integer
function M.checktime(bufnr)
  pcall(vim.cmd.checktime, { args = { tostring(bufnr) } }) -- The buffer may be gone, or the user's autocommands fail
end

--- Catches up with a `:noautocmd write`, which shows only in the undo tree.
---@param bufnr integer
function M.notice_silent_save(bufnr)
  local base = bases[bufnr]
  if base and M.is_file(bufnr) and base.saves ~= vim.fn.undotree(bufnr).save_last then
    M.saves_silently[bufnr] = true
    M.track_disk(bufnr)
    reports.saved(M.path(bufnr), base.bytes, bases[bufnr].bytes)
    -- Only Neovim knows whether the file is still what it wrote. A formatter may have been quicker.
    queue.push_soon(function()
      M.checktime(bufnr)
    end)
  end
end

---@param bufnr integer
---@return boolean
local function is_behind(bufnr)
  local base, path = M.base_of(bufnr), M.path(bufnr)
  local now = signature(path)
  if now and now == base.signature then
    return false
  end
  local behind = M.read(path) ~= base.bytes
  base.signature = not behind and now or nil
  return behind
end

--- A `BufferState` of node/editor/protocol/buffers.ts.
---@param bufnr integer
---@return table
function M.state_of(bufnr)
  local path, bo = M.path(bufnr), vim.bo[bufnr]
  local disk, base = M.read(path), M.base_of(bufnr).bytes
  return {
    path = path,
    bufnr = bufnr,
    tick = vim.api.nvim_buf_get_changedtick(bufnr),
    modified = bo.modified,
    opaque = M.is_written_by_plugin(bufnr),
    encoding = bo.fileencoding ~= "" and bo.fileencoding ~= "utf-8" and bo.fileencoding or nil,
    text = reports.base64(table.concat(vim.api.nvim_buf_get_lines(bufnr, 0, -1, true), "\n") .. "\n"),
    disk = reports.base64(disk),
    behind = disk ~= base,
    base = disk ~= base and reports.base64(base) or nil,
  }
end

--- A buffer's state, if its file has changed.
---@param bufnr integer
---@return table?
function M.state_if_behind(bufnr)
  M.notice_silent_save(bufnr)
  return is_behind(bufnr) and M.state_of(bufnr) or nil
end

--- Tells Neovim that a buffer knows its file as it is now, so that neither `:checktime` nor `:write` asks about it.
--- Only a write does that without touching the text, and one that an autocommand takes over touches no file.
---@param bufnr integer
---@param bytes? string What the file holds
---@param modified? boolean Default: as it is
function M.acknowledge(bufnr, bytes, modified)
  -- The plugin would take it for a real write, and Neovim checks no time before that.
  if M.is_written_by_plugin(bufnr) then
    return M.track(bufnr, bytes)
  end
  local bo = vim.bo[bufnr]
  local readonly = bo.readonly
  if modified == nil then
    modified = bo.modified
  end
  local autocmd = vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = bufnr,
    callback = function()
      bo.modified = false
    end,
  })
  local eventignore = vim.o.eventignore
  vim.o.eventignore = ""
  -- Should the autocommand be kept from running, this type of buffer is still not written.
  bo.buftype = "acwrite"
  vim.api.nvim_buf_call(bufnr, function()
    vim.cmd("silent! lockmarks write!")
  end)
  bo.buftype = ""
  vim.o.eventignore = eventignore
  vim.api.nvim_del_autocmd(autocmd)
  bo.modified, bo.readonly = modified, readonly
  M.track(bufnr, bytes)
end

--- The same bytes, written again, are a change to Neovim.
---@param bufnr integer
function M.acknowledge_touch(bufnr)
  local base = M.base_of(bufnr)
  if base.mtime ~= mtime_of(M.path(bufnr)) and not is_behind(bufnr) then
    M.acknowledge(bufnr, base.bytes)
  end
end

---@param bufnr integer
---@return boolean
function M.knows(bufnr)
  return bases[bufnr] ~= nil
end

---@param bufnr integer
function M.forget(bufnr)
  bases[bufnr], M.saves_silently[bufnr] = nil, nil
end

return M
