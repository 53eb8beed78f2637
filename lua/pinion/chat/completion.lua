-- Completion of /commands and @files in the prompt, through Neovim's own menu. The host finds the matches.
local store = require("pinion.chat.store")

local api = vim.api

local M = {}

local NAMES_FILE = "commands"

--- The slash commands, for the command line. Until a host has named them, those of the last run serve.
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

--- Opens the menu, unless the user has typed on or is choosing from it.
---@param chat pinion.Chat
---@param found { line: string, start: integer, items: table[] }
function M.show(chat, found)
  local is_current = api.nvim_get_current_buf() == chat.prompt.bufnr
    and before_cursor() == found.line
    and vim.b.pinion_sent ~= vim.b.changedtick
  if is_current and vim.startswith(api.nvim_get_mode().mode, "i") and vim.fn.complete_info().selected < 0 then
    for _, item in ipairs(found.items) do
      -- The host has filtered them, and Neovim would again by prefix.
      item.equal = 1
    end
    vim.fn.complete(found.start + 1, found.items)
  end
end

---@param chat pinion.Chat
---@param bufnr integer
function M.attach(chat, bufnr)
  vim.bo[bufnr].completeopt = "menuone,noselect"
  -- Only typing opens the menu: not a recalled prompt, nor the choice of a match.
  api.nvim_create_autocmd("InsertCharPre", {
    buffer = bufnr,
    callback = function()
      vim.b.pinion_typed = true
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
