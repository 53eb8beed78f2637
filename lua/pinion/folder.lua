-- The folder that the user works in.
local M = {}

local last = vim.env.PWD or vim.fs.normalize("~")

--- The current directory, even once it has been deleted. 'autochdir' is no choice of the user's to work in a part of
--- a project, so with it this is the top of the work tree.
---@return string
function M.current()
  local cwd = vim.fn.getcwd()
  last = cwd ~= "" and cwd or last
  return vim.o.autochdir and vim.fs.root(last, ".git") or last
end

--- Where a process can start.
---@return string
function M.existing()
  local folder = M.current()
  return vim.uv.fs_stat(folder) and folder or vim.fs.normalize("~")
end

return M
