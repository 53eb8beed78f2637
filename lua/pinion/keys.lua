-- Keys in our own buffers, each of which the user can rebind or remove in `setup()`.
local config = require("pinion.config")

local M = {}

---@class (exact) pinion.Action
---@field name string What the user calls it in `setup({ keys = ... })`
---@field keys string|string[] Its default keys
---@field desc string
---@field modes? string[] Default: Normal mode
---@field run fun()

--- The keys that an action has, after the user's overrides.
---@param scope string
---@param action { name: string, keys: string|string[] }
---@return string[]
function M.of(scope, action)
  local keys = config.values.keys[scope][action.name]
  if keys == nil then
    keys = action.keys
  end
  return type(keys) == "table" and keys or { keys or nil }
end

--- Those keys for the user to read, with what a leader stands for.
---@param scope string
---@param action { name: string, keys: string|string[] }
---@return string
function M.spell(scope, action)
  local spelt = table.concat(M.of(scope, action), " "):gsub("<%a*[Ll]eader>", function(leader)
    return vim.fn.keytrans(vim.keycode(leader))
  end)
  return spelt
end

---@param bufnr integer
---@param scope string
---@param actions pinion.Action[]
function M.map(bufnr, scope, actions)
  for _, action in ipairs(actions) do
    for _, key in ipairs(M.of(scope, action)) do
      vim.keymap.set(action.modes or "n", key, action.run, { buffer = bufnr, desc = action.desc, nowait = true })
    end
  end
end

return M
