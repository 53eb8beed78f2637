-- Where the chat's windows, and Pi's terminal, go on the screen.
local config = require("pinion.config")

local api = vim.api

local M = {}

local SPLITS = { right = "right", left = "left", bottom = "below" }
--- A float is the only thing in view, so it ignores the configured size unless that is larger.
local FLOAT_SHARE = 0.8

---@param size number A share up to 1, and above that a count
---@param whole integer
---@return integer
local function cells(size, whole)
  return math.max(1, math.floor(size <= 1 and size * whole or math.min(size, whole - 2)))
end

--- The place of a float, with `below` rows kept free at its foot.
---@param below integer
---@return { relative: string, width: integer, height: integer, row: integer, col: integer, border: string }
local function float(below)
  local window, columns, lines = config.values.window, vim.o.columns, vim.o.lines - vim.o.cmdheight - 2
  local width = math.max(cells(FLOAT_SHARE, columns), cells(window.width, columns - 2))
  local height = math.max(cells(FLOAT_SHARE, lines), cells(window.height, lines))
  return {
    relative = "editor",
    width = width,
    height = math.max(height - below, 2),
    row = math.floor((lines - height) / 2),
    col = math.floor((columns - width - 2) / 2),
    border = "rounded",
    zindex = 40,
  }
end

---@param winid integer
---@return boolean
function M.is_float(winid)
  return api.nvim_win_get_config(winid).relative ~= ""
end

--- Notes the share of the screen that a split has, or gives it that share again if the screen has changed size.
---@param winid integer
local function keep_share(winid)
  local window = config.values.window
  local axis = window.layout == "bottom" and "height" or "width"
  if not SPLITS[window.layout] or window[axis] > 1 then
    return
  end
  local measure, whole = api["nvim_win_get_" .. axis], axis == "width" and vim.o.columns or vim.o.lines
  local last = vim.w[winid].pinion_size or { whole = whole }
  local share = last.share
  if last.whole ~= whole then
    api["nvim_win_set_" .. axis](winid, math.floor(share * whole + 0.5))
  elseif last.size ~= measure(winid) then
    share = measure(winid) / whole
  end
  vim.w[winid].pinion_size = { whole = whole, size = measure(winid), share = share }
end

--- A split of a given size takes all of it from its neighbour, even under 'equalalways'.
---@param winid integer
local function make_room(winid)
  local is_bottom = config.values.window.layout == "bottom"
  local fixed = is_bottom and "winfixheight" or "winfixwidth"
  if vim.o.equalalways then
    local was_fixed = vim.wo[winid][fixed]
    vim.wo[winid][0][fixed] = true
    vim.cmd(is_bottom and "vertical wincmd =" or "horizontal wincmd =")
    vim.wo[winid][0][fixed] = was_fixed
  end
end

--- Opens a window on a buffer where the user wants the chat, and enters it.
---@param bufnr integer
---@return integer winid
function M.open(bufnr)
  local window = config.values.window
  if window.layout == "float" then
    return api.nvim_open_win(bufnr, true, float(0))
  elseif window.layout == "tab" then
    vim.cmd("tab sbuffer " .. bufnr)
    return api.nvim_get_current_win()
  end
  local size = window.layout == "bottom" and { height = cells(window.height, vim.o.lines) }
    or { width = cells(window.width, vim.o.columns) }
  local winid =
    api.nvim_open_win(bufnr, true, vim.tbl_extend("error", size, { split = SPLITS[window.layout], win = -1 }))
  make_room(winid)
  keep_share(winid)
  return winid
end

--- Gives the prompt's window `height` rows, and the transcript's the rest.
---@param transcript integer
---@param prompt integer
---@param height integer
function M.divide(transcript, prompt, height)
  if not M.is_float(prompt) then
    return api.nvim_win_set_height(prompt, height)
  end
  local above = float(height + 2)
  api.nvim_win_set_config(transcript, above)
  api.nvim_win_set_config(
    prompt,
    vim.tbl_extend("force", above, { row = above.row + above.height + 2, height = height })
  )
end

--- Opens the prompt's window under the transcript's.
---@param transcript integer
---@param bufnr integer
---@return integer winid
function M.open_below(transcript, bufnr)
  local place = M.is_float(transcript) and float(0) or { split = "below", win = transcript, height = 2 }
  return api.nvim_open_win(bufnr, false, place)
end

-- Neovim itself gives all of a change in the screen's size to one window. Other tabs learn of it when entered.
api.nvim_create_autocmd({ "VimResized", "WinResized", "TabEnter" }, {
  group = api.nvim_create_augroup("PinionLayout", {}),
  callback = function()
    for _, winid in ipairs(api.nvim_tabpage_list_wins(0)) do
      if vim.w[winid].pinion_size then
        keep_share(winid)
      end
    end
  end,
})

return M
