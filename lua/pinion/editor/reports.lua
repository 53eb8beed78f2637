-- Tells every Pi that works with this Neovim what happens to its files.
local rpc = require("pinion.rpc")

local M = {}

---@type integer[]
local channels = {}

---@param chan integer
function M.subscribe(chan)
  table.insert(channels, chan)
end

---@param event string
---@param params table
function M.send(event, params)
  channels = vim.tbl_filter(function(chan)
    return rpc.send(chan, event, params)
  end, channels)
end

---@param bytes? string
---@return string?
function M.base64(bytes)
  return bytes and vim.base64.encode(bytes)
end

--- Even a save that changes no byte is told, since it explains the file's new time.
---@param path string
---@param before? string
---@param after? string
function M.saved(path, before, after)
  if after then
    local seconds, microseconds = vim.uv.gettimeofday()
    local time = math.floor(seconds * 1e3 + microseconds / 1e3)
    M.send("files.saved", { path = path, before = M.base64(before), after = M.base64(after), time = time })
  end
end

return M
