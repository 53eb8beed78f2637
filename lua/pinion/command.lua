-- The :Pi command.
local chats = require("pinion.chat")
local host = require("pinion.host")
local relay = require("pinion.editor.relay")
local selection = require("pinion.chat.selection")

local M = {}

local function settled()
  require("pinion.editor.events").fire({ name = "Settled", data = {} })
end

--- The editor's own subcommands, which win over slash commands of the same name.
---@type table<string, fun(args: string, attachment: string?, command: vim.api.keyset.create_user_command.command_args)>
local subcommands = {
  prompt = function(text, attachment)
    if text == "" then
      chats.focus(attachment)
      return settled()
    end
    chats.send(attachment and text .. "\n\n" .. attachment or text)
  end,
  abort = function()
    require("pinion.editor.rewrite").abort()
    if not relay.abort() then
      chats.abort()
    end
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
    if require("pinion.editor.rewrite.hunks").decide(vim.trim(args)) then
      return settled()
    end
    relay.run("nvim-review", args)
  end,
  edit = function(instruction, _, command)
    local refusal = require("pinion.editor.rewrite").start(command, vim.trim(instruction))
    if refusal then
      vim.notify(refusal, vim.log.levels.WARN)
      settled()
    end
  end,
  ["nvim-changed-files"] = function(args)
    relay.run("nvim-changed-files", args)
  end,
  terminal = function(args)
    require("pinion.terminal").open(args, settled)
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
    subcommands[name](args, attachment, command)
  elseif name ~= "" then
    local sequel = attachment and "\n\n" .. attachment or ""
    relay.offer((name:gsub("^/", "")), args .. sequel, function()
      relay.used({ hosted = true })
      chats.send("/" .. command.args:gsub("^/", "") .. sequel, { command = true })
    end)
  elseif attachment then
    chats.focus(attachment)
  else
    chats.toggle()
  end
end

--- The words that may come first after a slash command, and that begin with `lead`.
---@param name string
---@param lead string
---@return string[]
local function arguments_of(name, lead)
  return vim
    .iter(require("pinion.chat.completion").command_names())
    :map(function(phrase)
      return vim.startswith(phrase, name .. " " .. lead) and phrase:sub(#name + 2) or nil
    end)
    :totable()
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local name = line:match("Pi%s+/?(%S+)%s")
  if name == "review" then
    return require("pinion.editor.review.bindings").complete(line:match("Pi%s+/?review%s+(.*)$"), lead)
  elseif name == "resume" or name == "export" then
    return vim.fn.getcompletion(lead, "file")
  elseif name == "review-status" or name == "review-run" then
    return vim.fn.getcompletion(lead, "dir")
  elseif name then
    return line:find("Pi%s+%S+%s+%S*$") and arguments_of(name, lead) or {}
  end
  chats.prepare()
  local names = vim.tbl_keys(subcommands)
  table.sort(names)
  for _, command in ipairs(require("pinion.chat.completion").command_names()) do
    table.insert(names, (vim.startswith(lead, "/") or subcommands[command]) and "/" .. command or command)
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead) and not candidate:find(" ")
  end, names)
end

return M
