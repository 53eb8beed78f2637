-- Small files of the chat's in Neovim's state folder, readable only by the user.
local M = {}

---@param name string
---@return string
local function path_of(name)
  return vim.fs.joinpath(vim.fn.stdpath("state") --[[@as string]], "pinion", name)
end

--- People type keys after /login, although it asks for them itself.
---@param text string
---@return boolean
function M.may_be_secret(text)
  return text:find("^%s*/login") ~= nil
end

---@param name string
---@return string text Empty if there is no such file
function M.read(name)
  local file = io.open(path_of(name), "rb")
  local text = file and file:read("*a") or ""
  if file then
    file:close()
  end
  return text
end

---@param path string
---@param text string
---@param mode "w"|"a"
---@return string? failure
local function put(path, text, mode)
  local fd, refusal = vim.uv.fs_open(path, mode, tonumber("600", 8))
  if not fd then
    return refusal
  end
  local written, failure = vim.uv.fs_write(fd, text)
  vim.uv.fs_close(fd)
  return written ~= #text and (failure or "the disk is full") or nil
end

--- A full or read-only disk must not stop a prompt, so a failure is only reported. The file's earlier text survives it.
---@param name string
---@param text string
---@param mode "w"|"a"
---@return boolean saved
function M.write(name, text, mode)
  local path = path_of(name)
  local target = mode == "w" and path_of("partial." .. vim.uv.os_getpid()) or path
  local has_folder, refusal = pcall(vim.fn.mkdir, vim.fs.dirname(path), "p")
  local failure = not has_folder and tostring(refusal):gsub("^.-E739: ", "") or put(target, text, mode)
  if target ~= path then
    failure = failure or select(2, vim.uv.fs_rename(target, path))
    os.remove(target)
  end
  if failure then
    vim.notify_once(("pinion: cannot save %s: %s"):format(path, failure), vim.log.levels.WARN)
  end
  return not failure
end

---@param name string
---@return boolean removed
function M.remove(name)
  return os.remove(path_of(name)) == true
end

---@param folder string
---@return string[] names
function M.list(folder)
  return vim.fn.isdirectory(path_of(folder)) == 1 and vim.fn.readdir(path_of(folder)) or {}
end

return M
