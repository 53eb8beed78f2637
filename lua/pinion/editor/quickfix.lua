-- Quickfix lists of our own, which never replace one of the user's.
local queue = require("pinion.editor.queue")
local slices = require("pinion.editor.slices")

local M = {}

---@class pinion.QuickfixPlace
---@field path string
---@field lnum integer
---@field text string

--- The id of each of our lists, by name.
---@type table<string, integer>
local ids = {}
--- `bufadd()` compares a path with every buffer's, so its answers are kept.
---@type table<string, { bufnr: integer, name: string }>
local added = {}

---@param place pinion.QuickfixPlace
---@return integer bufnr
local function buffer_of(place)
  local known = added[place.path]
  if
    not (known and vim.api.nvim_buf_is_valid(known.bufnr) and vim.api.nvim_buf_get_name(known.bufnr) == known.name)
  then
    local bufnr = vim.fn.bufadd(place.path)
    added[place.path] = { bufnr = bufnr, name = vim.api.nvim_buf_get_name(bufnr) }
  end
  return added[place.path].bufnr
end

--- Does the slow part of listing places a little at a time, then calls `list` through the queue.
---@param places pinion.QuickfixPlace[]
---@param list fun()
---@return fun(done: fun(result: nil, err?: string))
function M.prepare(places, list)
  return function(done)
    slices.each(places, buffer_of, function()
      queue.push(function()
        local ok, err = pcall(list)
        done(nil, not ok and tostring(err) or nil)
      end)
    end)
  end
end

---@param name string
---@return integer? id Absent when there is no such list, or it has left the stack
local function id_of(name)
  return ids[name] and vim.fn.getqflist({ id = ids[name] }).id ~= 0 and ids[name] or nil
end

---@param name string
---@return boolean
function M.is_current(name)
  return vim.fn.getqflist({ id = 0 }).id == ids[name]
end

--- Changes a list's items where it stands, if it still does.
---@param name string
---@param places pinion.QuickfixPlace[]
function M.update(name, places)
  local id = id_of(name)
  if not id then
    return
  end
  local items = vim.tbl_map(function(place)
    return { bufnr = buffer_of(place), lnum = place.lnum, text = (place.text:gsub("%c", " ")) }
  end, places)
  local index = math.min(vim.fn.getqflist({ id = id, idx = 0 }).idx, #items)
  vim.fn.setqflist({}, "r", { id = id, items = items, idx = index > 0 and index or nil })
end

--- Empties a list, and closes the window if that shows it.
---@param name string
function M.clear(name)
  M.update(name, {})
  if M.is_current(name) then
    vim.cmd("silent! cclose") -- It may be the last window
  end
end

--- Puts the title, which may name keys, above the current quickfix window, unless Neovim's own status line has it below.
local function show_title()
  local is_default = vim.go.statusline == vim.api.nvim_get_option_info2("statusline", {}).default
  if vim.wo.winbar ~= "" or (is_default and vim.o.laststatus ~= 3) then
    return
  end
  local winid = vim.api.nvim_get_current_win()
  vim.wo[0][0].winbar = "%#WinBar# %<%{get(w:, 'quickfix_title', '')}%="
  vim.cmd("resize +1")
  -- The buffer would bring the bar along to the user's next quickfix window.
  vim.api.nvim_create_autocmd("WinClosed", {
    pattern = tostring(winid),
    once = true,
    callback = function()
      vim.wo[winid][0].winbar = ""
    end,
  })
end

--- Makes a list the current one and opens its window, without going there.
---@param params { name: string, title: string, places: pinion.QuickfixPlace[] }
function M.show(params)
  if #params.places == 0 then
    M.clear(params.name)
    return
  end
  if not id_of(params.name) then
    -- At the end of the stack: anywhere else, a new list would free those after it.
    vim.fn.setqflist({}, " ", { nr = "$", title = params.title })
    ids[params.name] = vim.fn.getqflist({ id = 0 }).id
  end
  local id = ids[params.name]
  vim.fn.setqflist({}, "r", { id = id, title = params.title, items = {} })
  M.update(params.name, params.places)
  vim.cmd(("silent %dchistory"):format(vim.fn.getqflist({ id = id, nr = 0 }).nr))
  local winid = vim.api.nvim_get_current_win()
  vim.cmd(("botright copen %d"):format(math.max(3, math.min(10, #params.places))))
  if vim.bo.buftype == "quickfix" then
    -- The window has one row for each place.
    vim.wo[0][0].wrap = false
    show_title()
  end
  if vim.api.nvim_win_is_valid(winid) then
    vim.api.nvim_set_current_win(winid)
  end
end

return M
