-- Runs a slash command with the chat closed, in the Pi that was last used: the native chat's, or one in a terminal.
local events = require("pinion.editor.events")
local rpc = require("pinion.rpc")

-- From now on it notes which file window the user was last in.
require("pinion.editor.context")

local M = {}

local NATIVE = 0
local LEVELS = { warning = vim.log.levels.WARN, error = vim.log.levels.ERROR }

---@class (exact) pinion.Relayed
---@field name string
---@field chan integer
---@field started? boolean
---@field aborted? boolean
---@field on_failure? fun() Called if the command never starts
---@field on_declined? fun() Called if a terminal does not have the command that it was offered

--- The channels of the Pis that have been used, the latest last.
---@type integer[]
local users = {}
---@type pinion.Relayed[]
local running = {}

---@param chan integer
local function forget(chan)
  users = vim.tbl_filter(function(user)
    return user ~= chan
  end, users)
end

--- Ends the oldest command that `matches`.
---@param matches fun(command: pinion.Relayed): boolean
---@return pinion.Relayed?
local function conclude(matches)
  for index, command in ipairs(running) do
    if matches(command) then
      table.remove(running, index)
      if not command.started and command.on_failure then
        command.on_failure()
      end
      return command
    end
  end
end

---@param _ table
---@param chan integer
---@return boolean finished False if that Pi had no command
function M.finished(_, chan)
  local command = conclude(function(other)
    return other.chan == chan
  end)
  if command then
    events.fire({ name = "Settled", data = {} })
  end
  return command ~= nil
end

---@param params { name: string }
---@param chan integer
function M.declined(params, chan)
  local command = conclude(function(other)
    return other.chan == chan and other.name == params.name and other.on_declined ~= nil
  end)
  if command then
    command.on_declined()
  end
end

---@param _ table
---@param chan integer
function M.leave(_, chan)
  forget(chan)
  while M.finished({}, chan) do
    vim.notify("The Pi in the terminal ended its session before the command had finished.", LEVELS.warning)
  end
end

---@param params { hosted: boolean }
---@param chan? integer
function M.used(params, chan)
  local user = not params.hosted and chan or NATIVE
  if user ~= NATIVE and not vim.list_contains(users, user) then
    require("pinion.editor.windows").spare_terminals()
    rpc.on_close(user, function()
      M.leave({}, user)
    end)
  end
  forget(user)
  table.insert(users, user)
end

---@param params { name: string }
---@param chan integer
function M.started(params, chan)
  local own = vim.list_contains(users, chan) and chan or NATIVE
  for _, command in ipairs(running) do
    if command.name == params.name and command.chan == own and not command.started then
      command.started = true
      return
    end
  end
end

--- Shows a command's notice, unless the chat in sight has it.
---@param params { text: string, level: string, hosted: boolean }
function M.notify(params)
  local is_seen = params.hosted
    and vim.iter(vim.api.nvim_tabpage_list_wins(0)):any(function(winid)
      return vim.bo[vim.api.nvim_win_get_buf(winid)].filetype == "pinion-chat"
    end)
  if not is_seen then
    vim.notify(params.text, LEVELS[params.level])
  end
end

--- A command that fails before it starts has its reason in the chat alone, so the chat is then shown.
---@param command pinion.Relayed
---@param args string
local function run_natively(command, args)
  local chats = require("pinion.chat")
  local chat = chats.current(true)
  vim.api.nvim_create_autocmd("User", {
    pattern = "PinionSettled",
    nested = true,
    callback = function()
      if next(chat.unsettled) then
        return false
      end
      conclude(function(other)
        return other == command
      end)
      if not (command.started or command.aborted) then
        chats.show(chat)
      end
      return true
    end,
  })
  chats.send(("/%s %s"):format(command.name, args), { chat = chat, command = true, hidden = true })
end

---@return integer chan
local function last_used()
  return vim.iter(users):rfind(function(user)
    return user == NATIVE or rpc.is_open(user)
  end) or NATIVE
end

---@return boolean
local function is_terminal_meant()
  return last_used() ~= NATIVE and not vim.b.pinion_chat
end

--- Notes that a command which now never starts has not failed, and stops a Pi in a terminal if that is the one meant.
---@return boolean stopped
function M.abort()
  for _, command in ipairs(running) do
    command.aborted = true
  end
  local is_terminal = is_terminal_meant()
  if is_terminal then
    M.run("abort", "")
  end
  return is_terminal
end

--- `User PinionSettled` fires once it has finished.
---@param name string
---@param args string
---@param on_failure? fun() Called if the command never starts
function M.run(name, args, on_failure)
  local chan = last_used()
  local command = { name = name, chan = chan, on_failure = on_failure }
  table.insert(running, command)
  if chan == NATIVE then
    run_natively(command, args)
  elseif not rpc.send(chan, "relay.run", { name = name, args = args }) then
    M.leave({}, chan)
  end
end

--- Runs a slash command in a terminal's Pi, if that is the one meant and has it. Otherwise calls `in_chat`.
---@param name string
---@param args string
---@param in_chat fun()
function M.offer(name, args, in_chat)
  local chan = last_used()
  if is_terminal_meant() and rpc.send(chan, "relay.offer", { name = name, args = args }) then
    table.insert(running, { name = name, chan = chan, on_declined = in_chat })
  else
    in_chat()
  end
end

return M
