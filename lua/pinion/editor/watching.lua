-- Says when buffers' files are written. Their folders are what is watched, since many programs replace a file.
local M = {}

--- One watcher serves a whole folder: with one for each file, every write would wake them all.
---@type table<string, { watcher: uv.uv_fs_event_t, files: table<string, table<integer, fun(bufnr: integer)>> }>
local folders = {}
---@type table<integer, string>
local paths = {}

--- The real path that a buffer's file had when its watch began.
---@param bufnr integer
---@return string?
function M.path(bufnr)
  return paths[bufnr]
end

---@param bufnr integer
function M.stop(bufnr)
  local path = paths[bufnr]
  if not path then
    return
  end
  paths[bufnr] = nil
  local folder, name = folders[vim.fs.dirname(path)], vim.fs.basename(path)
  folder.files[name][bufnr] = nil
  folder.files[name] = next(folder.files[name]) and folder.files[name] or nil
  if not next(folder.files) then
    folder.watcher:close()
    folders[vim.fs.dirname(path)] = nil
  end
end

--- Watches afresh, since the folder may have been replaced.
---@param bufnr integer
---@param path string
---@param on_written fun(bufnr: integer) Called in a fast context
function M.start(bufnr, path, on_written)
  if paths[bufnr] ~= path then
    M.stop(bufnr)
  end
  local place, name = vim.fs.dirname(path), vim.fs.basename(path)
  local old, watcher = folders[place], assert(vim.uv.new_fs_event())
  local files = old and old.files or {}
  files[name] = files[name] or {}
  files[name][bufnr], paths[bufnr] = on_written, path
  -- Where this fails, :checktime, a save and the end of a command still find the change.
  watcher:start(place, {}, function(_, changed)
    for each, callback in pairs(files[changed] or {}) do
      callback(each)
    end
  end)
  folders[place] = { watcher = watcher, files = files }
  -- In this order no event is missed.
  if old then
    old.watcher:close()
  end
end

return M
