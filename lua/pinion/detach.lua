-- Leaves the host running without this Neovim, and takes up one that was left.
local chats = require("pinion.chat")
local config = require("pinion.config")
local folder = require("pinion.folder")
local host = require("pinion.host")
local registry = require("pinion.chat.registry")
local rpc = require("pinion.rpc")
local store = require("pinion.chat.store")

local M = {}

local ENDED = "That Pi has ended. :Pi resume continues its session."

--- What is kept of a detached host, in a file named after its process.
---@class (exact) pinion.Detached
---@field pid integer
---@field socket string
---@field protocol integer
---@field cwd string
---@field label string

---@param pid integer
---@return string
local function record_file(pid)
  return "detached/" .. pid
end

--- The hosts that wait, those of the current folder first. Forgets any that have ended.
---@return pinion.Detached[]
local function waiting()
  local found = {}
  for _, name in ipairs(store.list("detached")) do
    local ok, record = pcall(vim.json.decode, store.read("detached/" .. name))
    if ok and vim.uv.fs_stat(record.socket) and vim.uv.kill(record.pid, 0) == 0 then
      table.insert(found, record.cwd == folder.current() and 1 or #found + 1, record)
    else
      store.remove("detached/" .. name)
    end
  end
  return found
end

---@return boolean
function M.waits_here()
  local first = waiting()[1]
  return first ~= nil and first.cwd == folder.current()
end

---@return boolean detached False if no host is running
function M.detach()
  local chat = registry.find(true) or registry.all[1]
  local pid, socket = host.address()
  if not (pid and chat) then
    return false
  end
  local record =
    { pid = pid, socket = socket, protocol = rpc.protocol, cwd = folder.current(), label = chat.state.label }
  store.write(record_file(pid), vim.json.encode(record), "w")
  host.release(config.values.detached_minutes)
  vim.iter(vim.list_slice(registry.all)):each(chats.forget)
  return true
end

--- This Neovim's own host makes way. It too stays behind if it is at work, and else its sessions are on disk.
local function make_way()
  local at_work = vim.iter(registry.all):any(function(chat)
    return chat.state.busy
  end)
  if not (at_work and M.detach()) then
    host.stop()
    vim.iter(vim.list_slice(registry.all)):each(chats.forget)
  end
end

---@param record pinion.Detached
---@param on_failure fun(reason: string) For a host that takes the connection, and ends before it has shown its chats
---@return string? failure
local function take_up(record, on_failure)
  if record.protocol ~= rpc.protocol then
    return ("That Pi (process %d) runs another version of pinion.nvim. End it, then use :Pi resume."):format(record.pid)
  elseif not store.remove(record_file(record.pid)) then
    return "Another Neovim has just attached to that Pi."
  end
  make_way()
  local listener = vim.tbl_extend("force", chats.listener, {
    on_down = function(reason)
      if reason and #registry.all == 0 then
        on_failure(ENDED)
      end
      chats.listener.on_down(reason)
    end,
  })
  if not host.attach(record.pid, record.socket, listener) then
    return ENDED
  end
end

--- Attaches, asking to which host if several could be meant. Unless it calls `on_failure`, the host then settles.
---@param on_failure fun(reason: string?)
function M.attach(on_failure)
  ---@param record pinion.Detached?
  local function chosen(record)
    local failure = record and take_up(record, on_failure)
    if failure or not record then
      on_failure(failure)
    end
  end
  local found, cwd = waiting(), folder.current()
  if #found == 0 then
    on_failure("No detached Pi is running.")
  elseif #found == 1 or (found[1].cwd == cwd and found[2].cwd ~= cwd) then
    chosen(found[1])
  else
    vim.ui.select(found, {
      prompt = "Attach to",
      format_item = function(record)
        return ("%s  %s"):format(vim.fn.fnamemodify(record.cwd, ":~"), record.label or "")
      end,
    }, chosen)
  end
end

--- Called by the host that was attached to.
---@param params { chats: { id: string, cwd: string }[], front: string? }
---@return string address This Neovim's
function M.restore(params)
  for _, known in ipairs(params.chats) do
    local chat = registry.add(known.cwd, known.id)
    require("pinion.chat.prompt").buffer(chat)
  end
  chats.switch(registry.by_id(params.front) or registry.all[1])
  return vim.v.servername
end

--- Whether Neovim is leaving because of :restart, which has by now started its successor with the same arguments.
---@return boolean
function M.is_restarting()
  return vim.iter(vim.api.nvim_list_chans()):any(function(channel)
    local argv = channel.argv or {}
    return channel.mode == "rpc"
      and vim.list_contains(argv, "--embed")
      and vim.iter(argv):skip(1):all(function(argument)
        return vim.list_contains(vim.v.argv, argument)
      end)
  end)
end

return M
