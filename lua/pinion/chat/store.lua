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

--- A full or read-only disk must not stop a prompt, so a failure is only reported.
---@param name string
---@param text string
---@param mode "w"|"a"
function M.write(name, text, mode)
  local ok, err = pcall(function()
    vim.fn.mkdir(vim.fs.dirname(path_of(name)), "p")
    local fd = assert(vim.uv.fs_open(path_of(name), mode, tonumber("600", 8)))
    local written, failure = vim.uv.fs_write(fd, text)
    vim.uv.fs_close(fd)
    assert(written, failure)
  end)
  if not ok then
    vim.notify_once(("pinion: cannot save %s: %s"):format(path_of(name), err), vim.log.levels.WARN)
  end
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
