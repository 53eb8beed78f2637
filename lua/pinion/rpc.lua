-- The Lua end of the protocol in node/editor/. Several Pi processes may share it, each on its own channel.
local queue = require("pinion.editor.queue")

local M = {}

--- The twin of PROTOCOL in node/editor/protocol.ts.
M.protocol = 1

---@class (exact) pinion.Call
---@field id? integer Absent when nobody awaits the result
---@field method string "a.b.name" runs `require("pinion.a.b").name(params, chan)`
---@field params any
---@field queued boolean
---@field deadline? integer Epoch milliseconds after which the call must not start

---@type table<integer, function[]>
local watchers = {}
local WATCH_MS = 1000

--- Tells the Pi on a channel about an event.
---@param chan integer
---@param event string
---@param params? any
---@return boolean sent False when that Pi has gone
function M.send(chan, event, params)
  return (pcall(vim.rpcnotify, chan, event, params or vim.empty_dict()))
end

---@param chan integer
---@return boolean
function M.is_open(chan)
  return vim.api.nvim_get_chan_info(chan).id ~= nil
end

--- Calls back, through the change queue, once the Pi on a channel has gone. Neovim has no event for that.
---@param chan integer
---@param callback fun()
function M.on_close(chan, callback)
  local function check()
    if M.is_open(chan) then
      vim.defer_fn(check, WATCH_MS)
      return
    end
    vim.iter(watchers[chan]):each(queue.push)
    watchers[chan] = nil
  end
  if not watchers[chan] then
    watchers[chan] = {}
    vim.defer_fn(check, WATCH_MS)
  end
  table.insert(watchers[chan], callback)
end

---@param deadline? integer
---@return boolean
local function has_passed(deadline)
  local seconds, microseconds = vim.uv.gettimeofday()
  return deadline ~= nil and seconds * 1000 + microseconds / 1000 > deadline
end

--- A handler returns its result, or a function that is given `done(result, error)` to answer later.
---@param chan integer
---@param call pinion.Call
local function run(chan, call)
  if has_passed(call.deadline) then
    M.send(chan, "reply", { id = call.id, expired = true })
    return
  end
  ---@param result any
  ---@param err? string
  local function done(result, err)
    if call.id then
      M.send(chan, "reply", { id = call.id, result = result, error = err })
    elseif err then
      vim.notify(("pinion: %s failed: %s"):format(call.method, err), vim.log.levels.ERROR)
    end
  end
  local ok, err = pcall(function()
    local module, name = call.method:match("^(.+)%.([^.]+)$")
    local result = require("pinion." .. module)[name](call.params, chan)
    if type(result) == "function" then
      result(done)
    else
      done(result)
    end
  end)
  if not ok then
    done(nil, tostring(err))
  end
end

---@param chan integer
---@param call pinion.Call
function M.receive(chan, call)
  if call.queued then
    queue.push(function()
      run(chan, call)
    end)
  else
    run(chan, call)
  end
end

return M
