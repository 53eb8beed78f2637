-- The one queue for changes to text and windows. It keeps their order, and waits while Neovim forbids them.
local M = {}

local RETRY_MS = 20

---@type function[]
local waiting = {}
local draining, retrying = false, false

--- Text lock has no getter. This call is refused under it, and otherwise fails harmlessly on its argument.
---@return boolean
function M.is_locked()
  if vim.fn.getcmdwintype() ~= "" then
    return true
  end
  local _, err = pcall(vim.api.nvim_buf_set_lines, -1, 0, 0, false, {})
  return tostring(err):find("E565", 1, true) ~= nil
end

local function drain()
  -- A change may itself wait (an autocommand can), and more arrive meanwhile.
  if draining then
    return
  end
  draining = true
  while #waiting > 0 and not M.is_locked() do
    local ok, err = pcall(table.remove(waiting, 1))
    if not ok then
      vim.notify("pinion: " .. tostring(err), vim.log.levels.ERROR)
    end
  end
  draining = false
  if #waiting > 0 and not retrying then
    retrying = true
    vim.defer_fn(function()
      retrying = false
      drain()
    end, RETRY_MS)
  end
end

--- Runs a change now if Neovim allows it and none is waiting, and otherwise later, in order.
---@param change fun()
function M.push(change)
  table.insert(waiting, change)
  drain()
end

--- The same, once the command or autocommand that is running has ended.
---@param change fun()
function M.push_soon(change)
  vim.schedule(function()
    M.push(change)
  end)
end

return M
