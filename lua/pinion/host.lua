-- Starts the host and carries events to it. Nothing here waits for it.
local queue = require("pinion.editor.queue")
local rpc = require("pinion.rpc")

local M = {}

local CONNECT_POLL_MS = 10
--- A host that ignores the request to end is killed after this long.
local KILL_MS = 4000
local LOG_BYTES = 1024 * 1024

M.log = vim.fs.joinpath(vim.fn.stdpath("log") --[[@as string]], "pinion.log")

---@class (exact) pinion.HostListener
---@field on_progress fun(line: string)
---@field on_down fun(reason: string?) The host has ended, or failed to start. No reason means that it was asked to

---@class (exact) pinion.HostRun
---@field listener pinion.HostListener
---@field outbox table[] Events that wait for the connection
---@field pid? integer
---@field socket? string
---@field chan? integer

---@type pinion.HostRun?
local current
--- The previous host's process, while it still holds its sessions.
---@type integer?
local ending

---@return "stopped"|"starting"|"running"
function M.status()
  return current and (current.chan and "running" or "starting") or "stopped"
end

--- Whether a channel is the present host's. An earlier one's last calls can still be in the change queue.
---@param chan integer
---@return boolean
function M.owns(chan)
  return current ~= nil and current.chan == chan
end

---@param install pinion.Install
---@param ... string
---@return string[]
function M.command(install, ...)
  -- V8 has four helper threads on any machine. On few cores they take turns away from the main one.
  local helpers = math.min(4, math.max(1, vim.uv.available_parallelism() - 1))
  return { install.node, "--v8-pool-size=" .. helpers, install.root .. "/rplugin/node/pinion.cjs", ... }
end

---@param run pinion.HostRun
---@param reason? string
local function finish(run, reason)
  if current == run then
    current = nil
    run.listener.on_down(reason)
  end
end

---@param run pinion.HostRun
---@param socket string
local function connect(run, socket)
  if current ~= run then
    return
  end
  local ok, chan = pcall(vim.fn.sockconnect, "pipe", socket, { rpc = true })
  if not ok or chan == 0 then
    vim.defer_fn(function()
      connect(run, socket)
    end, CONNECT_POLL_MS)
    return
  end
  run.chan, run.socket = chan, socket
  for _, message in ipairs(run.outbox) do
    rpc.send(chan, unpack(message))
  end
  run.outbox = {}
end

--- The last line that reads like a reason, of those logged since `offset`.
---@param offset integer
---@return string
local function last_words(offset)
  local ok, text = pcall(vim.fn.readblob, M.log, offset)
  local lines = vim.split(ok and tostring(text):sub(-4000) or "", "\n", { trimempty = true })
  local line = vim.iter(lines):rfind(function(candidate)
    return candidate:find("Error") or candidate:find("^pinion")
  end)
  return line and line .. "\n" or ""
end

---@param run pinion.HostRun
---@param install pinion.Install
local function spawn(run, install)
  vim.fn.mkdir(vim.fs.dirname(M.log), "p")
  local logged = vim.fn.getfsize(M.log)
  local offset = logged > LOG_BYTES and 0 or math.max(logged, 0)
  local log = assert(vim.uv.fs_open(M.log, offset == 0 and "w" or "a", tonumber("600", 8)))
  -- A socket's path may have about 100 bytes, and the folder is made for the user alone.
  local tmp = vim.uv.os_tmpdir() or ""
  local socket = assert(vim.uv.fs_mkdtemp((#tmp < 70 and tmp or "/tmp") .. "/pinion-XXXXXX")) .. "/host.sock"
  local env = vim.iter(vim.tbl_extend("force", vim.fn.environ(), { NVIM = vim.v.servername })):map(function(name, value)
    return name .. "=" .. value
  end)
  local command = M.command(install, "serve", socket)
  local process, pid
  ---@diagnostic disable-next-line: missing-fields
  process, pid = vim.uv.spawn(command[1], {
    args = vim.list_slice(command, 2),
    env = env:totable(),
    cwd = require("pinion.folder").existing(),
    stdio = { nil, log, log },
    detached = true,
  }, function(code, signal)
    assert(process, pid):close()
    vim.schedule(function()
      local how = signal ~= 0 and "was killed by signal " .. signal or "exited with status " .. code
      queue.push(function()
        -- One that was killed outright had no last words, and an earlier error would pass for the cause.
        local words = signal == vim.uv.constants.SIGKILL and "" or last_words(offset)
        finish(run, ("%sThe host %s. :Pi log may say why."):format(words, how))
      end)
    end)
  end)
  vim.uv.fs_close(log)
  assert(process, pid)
  run.pid = pid --[[@as integer]]
  connect(run, socket)
end

--- Starts the host unless one runs, installing it first if need be.
---@param listener pinion.HostListener
function M.start(listener)
  if current then
    return
  end
  ---@type pinion.HostRun
  local run = { listener = listener, outbox = {} }
  current = run
  ---@param err? string
  ---@param install? pinion.Install
  local function launch(err, install)
    if current ~= run then
      return
    elseif ending and vim.uv.kill(ending, 0) == 0 then
      vim.defer_fn(function()
        launch(err, install)
      end, CONNECT_POLL_MS)
      return
    end
    local ok, failure = false, err
    if install then
      ok, failure = pcall(spawn, run, install)
    end
    if not ok then
      -- Not at once: the caller has yet to send what it started the host for.
      vim.schedule(function()
        queue.push(function()
          finish(run, "The host could not start: " .. tostring(failure))
        end)
      end)
    end
  end
  require("pinion.install").ensure(listener.on_progress, launch)
end

--- Sends an event now, or once a starting host has connected. With no host it is dropped.
---@param event string
---@param params table
function M.send(event, params)
  if current and current.chan then
    rpc.send(current.chan, event, params)
  elseif current then
    table.insert(current.outbox, { event, params })
  end
end

--- The process and socket of a host that is running.
---@return integer? pid
---@return string? socket
function M.address()
  if current and current.chan then
    return current.pid, current.socket
  end
end

--- Connects to a host that another Neovim, or this one, left running.
---@param pid integer
---@param socket string
---@param listener pinion.HostListener
---@return boolean connected
function M.attach(pid, socket, listener)
  local ok, chan = pcall(vim.fn.sockconnect, "pipe", socket, { rpc = true })
  if not ok or chan == 0 then
    return false
  end
  local run = { listener = listener, outbox = {}, pid = pid, socket = socket, chan = chan }
  current = run
  rpc.on_close(chan, function()
    finish(run, "The host has ended. :Pi log may say why.")
  end)
  return true
end

--- Leaves the host running, to wait for another Neovim until it has been idle for so long.
---@param minutes number
function M.release(minutes)
  M.send("detach", { idleMinutes = minutes })
  current = nil
end

function M.stop()
  local run = current
  if not run then
    return
  end
  local pid = run.pid
  if pid then
    ending = pid
    vim.uv.kill(pid, "sigterm")
    vim.defer_fn(function()
      vim.uv.kill(pid, "sigkill")
      ending = ending ~= pid and ending or nil
    end, KILL_MS)
  end
  finish(run)
end

return M
