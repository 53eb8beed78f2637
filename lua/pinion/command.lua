-- The :Pi command.
local chats = require("pinion.chat")
local host = require("pinion.host")
local selection = require("pinion.chat.selection")

local M = {}

local function settled()
  require("pinion.editor.events").fire({ name = "Settled", data = {} })
end

--- The editor's own subcommands, which win over slash commands of the same name.
---@type table<string, fun(args: string, attachment: string?)>
local subcommands = {
  prompt = function(text, attachment)
    if text == "" then
      chats.focus(attachment)
      return settled()
    end
    chats.send(attachment and text .. "\n\n" .. attachment or text)
  end,
  abort = function()
    chats.abort()
  end,
  restart = function()
    chats.restart()
  end,
  detach = function()
    local detached = require("pinion.detach").detach()
    vim.notify(detached and "Pi goes on without Neovim. :Pi attach returns to it." or "Pi is not running.")
    settled()
  end,
  attach = function()
    require("pinion.detach").attach(function(reason)
      if reason then
        vim.notify(reason, vim.log.levels.WARN)
      end
      settled()
    end)
  end,
  review = function(args)
    chats.send("/nvim-review " .. args, { command = true, hidden = true })
  end,
  terminal = function(args)
    require("pinion.terminal").open(vim.split(args, "%s+", { trimempty = true }), settled)
  end,
  log = function()
    vim.cmd.split({ vim.fn.fnameescape(host.log), mods = { split = "botright" } })
    vim.cmd("setlocal noswapfile readonly | normal! G")
    settled()
  end,
}

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local attachment = command.range > 0 and selection.of_command(command) or nil
  local name, args = command.args:match("^(%S*) ?(.*)$")
  if subcommands[name] then
    subcommands[name](args, attachment)
  elseif name ~= "" then
    local text = "/" .. command.args:gsub("^/", "")
    chats.send(attachment and text .. "\n\n" .. attachment or text, { command = true })
  elseif attachment then
    chats.focus(attachment)
  else
    chats.toggle()
  end
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local name = line:match("Pi%s+/?(%S+)%s")
  if name then
    return (name == "resume" or name == "export") and vim.fn.getcompletion(lead, "file") or {}
  end
  chats.prepare()
  local names = vim.tbl_keys(subcommands)
  table.sort(names)
  for _, command in ipairs(require("pinion.chat.completion").command_names()) do
    table.insert(names, (vim.startswith(lead, "/") or subcommands[command]) and "/" .. command or command)
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, names)
end

return M
