-- The prompt's matches as a source of blink.cmp or nvim-cmp, whose menu then takes the place of Neovim's.
local M = {}

local FILETYPE = "pinion-prompt"
local TRIGGERS = { "/", "@", ".", ":", '"' }

---@class (exact) pinion.Menu
---@field is_open fun(): boolean
---@field selected fun(): lsp.CompletionItem?
---@field open fun()
---@field close fun()
---@field accept fun()
---@field move fun(step: 1|-1)

--- Asks the host, and answers in the form that both plugins take.
---@param answer fun(items: lsp.CompletionItem[])
local function find(answer)
  local kinds = vim.lsp.protocol.CompletionItemKind
  local row, col = unpack(vim.api.nvim_win_get_cursor(0))
  require("pinion.chat.completion").find(function(found)
    local items = {}
    for index, item in ipairs(found.items) do
      local from, to = { line = row - 1, character = found.start }, { line = row - 1, character = col }
      items[index] = {
        label = item.abbr or item.word,
        labelDetails = { description = item.menu },
        kind = vim.startswith(item.word, "@") and kinds.File or kinds.Keyword,
        -- The host has filtered and sorted them.
        filterText = found.line:sub(found.start + 1),
        sortText = ("%04d"):format(index),
        textEdit = { newText = item.word, range = { start = from, ["end"] = to } },
      }
    end
    answer(items)
  end)
end

--- blink.cmp makes its source with this.
---@return table
function M.new()
  return {
    get_trigger_characters = function()
      return TRIGGERS
    end,
    get_completions = function(_, _, callback)
      find(function(items)
        callback({ items = items, is_incomplete_forward = true, is_incomplete_backward = true })
      end)
    end,
  }
end

---@param blink table
---@return pinion.Menu
local function join_blink(blink)
  local sources = require("blink.cmp.config").sources
  blink.add_source_provider("pinion", { name = "Pi", module = "pinion.chat.menus" })
  -- Alone by default: other sources take a command for a path, and offer words that <CR> would accept.
  sources.per_filetype[FILETYPE] = sources.per_filetype[FILETYPE] or {}
  blink.add_filetype_source(FILETYPE, "pinion")
  return {
    is_open = blink.is_menu_visible,
    selected = blink.get_selected_item,
    open = blink.show,
    close = blink.hide,
    accept = blink.accept,
    move = function(step)
      blink[step > 0 and "insert_next" or "insert_prev"]()
    end,
  }
end

---@param cmp table
---@return pinion.Menu
local function join_cmp(cmp)
  cmp.register_source("pinion", {
    get_trigger_characters = function()
      return TRIGGERS
    end,
    get_keyword_pattern = function()
      return [[\S\+]]
    end,
    get_position_encoding_kind = function()
      return "utf-8"
    end,
    complete = function(_, _, callback)
      find(function(items)
        callback({ items = items, isIncomplete = true })
      end)
    end,
  })
  local own = require("cmp.config").filetypes[FILETYPE] or {}
  local sources = { { name = "pinion" }, unpack(own.sources or {}) }
  local sorting = { comparators = { cmp.config.compare.sort_text } }
  cmp.setup.filetype(FILETYPE, vim.tbl_extend("force", { sorting = sorting }, own, { sources = sources }))
  return {
    is_open = cmp.visible,
    selected = function()
      local entry = cmp.get_selected_entry()
      return entry and entry.completion_item
    end,
    open = cmp.complete,
    close = cmp.close,
    accept = cmp.confirm,
    move = function(step)
      cmp[step > 0 and "select_next_item" or "select_prev_item"]()
    end,
  }
end

---@type pinion.Menu?, pinion.Menu?
local blink_menu, cmp_menu

--- The menu of the plugin that completes in this buffer, if any. Plugins load late, so each is joined at first sight.
---@return pinion.Menu?
function M.current()
  local blink, cmp = package.loaded["blink.cmp"], package.loaded.cmp
  -- A plugin's module is also loaded by those who only want its LSP capabilities.
  if blink and package.loaded["blink.cmp.completion"] and require("blink.cmp.config").enabled() then
    blink_menu = blink_menu or join_blink(blink)
    return blink_menu
  elseif cmp and package.loaded["cmp.core"] and require("cmp.config").enabled() then
    cmp_menu = cmp_menu or join_cmp(cmp)
    return cmp_menu
  end
end

--- That menu, while it shows.
---@return pinion.Menu?
function M.shown()
  local menu = M.current()
  return menu and menu.is_open() and menu or nil
end

return M
