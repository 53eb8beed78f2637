-- Completion of /commands and @files in the prompt, in Neovim's menu or a plugin's. The host finds the matches.
local menus = require("pinion.chat.menus")
local store = require("pinion.chat.store")

local api = vim.api

local M = {}

local NAMES_FILE = "commands"

--- The slash commands, alone and with each known argument. Until a host has named them, those of the last run serve.
---@type string[]?
local names

---@return string[]
function M.command_names()
  names = names or vim.split(store.read(NAMES_FILE), "\n", { trimempty = true })
  return names
end

---@param latest string[]
function M.set_command_names(latest)
  if not vim.deep_equal(M.command_names(), latest) then
    names = latest
    store.write(NAMES_FILE, table.concat(latest, "\n"), "w")
  end
end

---@return string
local function before_cursor()
  return api.nvim_get_current_line():sub(1, api.nvim_win_get_cursor(0)[2])
end

--- Asks for matches if the cursor follows a command or a mention.
---@param chat pinion.Chat
---@return boolean asked
function M.request(chat)
  local line, first = before_cursor(), api.nvim_win_get_cursor(0)[1] == 1
  if (first and vim.startswith(line, "/")) or line:find("@%S*$") or line:find('@"[^"]*$') then
    require("pinion.chat").tell(chat, "chat.complete", { line = line, first = first })
    return true
  end
  return false
end

---@alias pinion.Matches { line: string, start: integer, items: table[] }

--- A plugin's source that waits for matches.
---@type fun(found: pinion.Matches)?
local waiting

--- Hands a plugin's source the matches for the text before the cursor.
---@param answer fun(found: pinion.Matches)
function M.find(answer)
  local chat = require("pinion.chat.registry").by_id(vim.b.pinion_chat)
  waiting = chat and vim.b.pinion_sent ~= vim.b.changedtick and M.request(chat) and answer or nil
  if chat and waiting then
    require("pinion.chat.actions").reclaim_send(chat)
  else
    answer({ line = "", start = 0, items = {} })
  end
end

--- Opens the menu, unless the user has typed on or is choosing from it.
---@param chat pinion.Chat
---@param found pinion.Matches
function M.show(chat, found)
  local is_current = api.nvim_get_current_buf() == chat.prompt.bufnr
    and before_cursor() == found.line
    and vim.b.pinion_sent ~= vim.b.changedtick
  local is_typing = vim.startswith(api.nvim_get_mode().mode, "i")
  if waiting then
    local answer = waiting
    waiting = nil
    if is_current then
      answer(found)
    else
      M.find(answer)
    end
  elseif is_current and is_typing and not menus.current() and vim.fn.complete_info().selected < 0 then
    for _, item in ipairs(found.items) do
      -- The host has filtered them, and Neovim would again by prefix.
      item.equal = 1
    end
    vim.fn.complete(found.start + 1, found.items)
  end
end

--- Whether the user pressed the last key. nvim-cmp puts a match in by feeding its letters.
local is_users_key = false
vim.on_key(function(_, typed)
  is_users_key = typed ~= ""
end, api.nvim_create_namespace("pinion.completion"))

--- Whether no match has been put in since the last key.
---@return boolean
function M.is_as_typed()
  return vim.startswith(vim.b.pinion_spelled or "", before_cursor())
end

--- Whether a plugin's menu has a match selected that the user has not just typed in full.
---@param menu pinion.Menu
---@return boolean
function M.has_choice(menu)
  local item = menu.selected()
  local word = item and (item.textEdit and item.textEdit.newText or item.label)
  return word ~= nil and not (M.is_as_typed() and vim.endswith(before_cursor(), word))
end

---@param chat pinion.Chat
---@param bufnr integer
function M.attach(chat, bufnr)
  vim.bo[bufnr].completeopt = "menuone,noselect"
  -- Only typing opens the menu: not a recalled prompt, nor the choice of a match.
  api.nvim_create_autocmd("InsertCharPre", {
    buffer = bufnr,
    callback = function()
      -- A plugin asks for itself.
      vim.b.pinion_typed = not menus.current()
      vim.b.pinion_spelled = is_users_key and before_cursor() .. vim.v.char or nil
    end,
  })
  api.nvim_create_autocmd({ "TextChangedI", "TextChangedP" }, {
    buffer = bufnr,
    callback = function(event)
      local line = before_cursor()
      local erased = event.event == "TextChangedP" and #line < (vim.b.pinion_length or 0)
      if vim.b.pinion_typed or erased then
        M.request(chat)
      end
      vim.b.pinion_typed, vim.b.pinion_length = false, #line
    end,
  })
end

return M
