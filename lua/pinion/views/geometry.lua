-- Where floats go. Each has a border, and a column of padding on either side of its text.
local M = {}

local OVERLAY = { width = 100, height = 36 }
local PANEL = { width = 44, height = 18 }

---@return integer
local function usable_lines()
  return vim.o.lines - vim.o.cmdheight
end

--- The most text that the screen can show in a float.
---@return { width: integer, height: integer }
function M.whole()
  return { width = math.max(10, vim.o.columns - 4), height = math.max(3, usable_lines() - 2) }
end

--- The most text that a surface can show, unless its view takes the whole screen.
---@param panel boolean
---@return { width: integer, height: integer }
function M.room(panel)
  local most = panel and PANEL or OVERLAY
  return {
    width = math.max(10, math.min(most.width, vim.o.columns - 4)),
    height = math.max(3, math.min(most.height, usable_lines() - 3)),
  }
end

---@param width integer
---@param height integer
---@param row integer
---@return vim.api.keyset.win_config
local function box(width, height, row)
  local border = (vim.o.winborder == "" or vim.o.winborder == "none" or vim.o.winborder == "shadow") and "rounded"
  return {
    relative = "editor",
    width = width + 2,
    height = math.max(1, height),
    row = math.max(0, row),
    col = math.max(0, math.floor((vim.o.columns - width - 4) / 2)),
    border = border or nil,
    zindex = 45,
  }
end

--- An overlay with the cursor keeps its top still, so that its lines do not jump as it grows.
---@param height integer
---@return vim.api.keyset.win_config
function M.overlay(height)
  local room = M.room(false)
  height = math.min(height, room.height)
  return box(room.width, height, math.min(math.floor(usable_lines() / 5), usable_lines() - height - 3))
end

---@return vim.api.keyset.win_config
function M.full_screen()
  local room = M.whole()
  return box(room.width, room.height, 0)
end

--- An overlay without the cursor keeps to the edge that is further from it, and never covers it.
---@param width integer
---@param height integer
---@return vim.api.keyset.win_config
function M.aside(width, height)
  local above = vim.fn.win_screenpos(0)[1] + vim.fn.winline() - 2
  local below = usable_lines() - above - 2
  height = math.min(height, math.max(above, below) - 3)
  return box(width, height, above > below and 0 or usable_lines() - height - 3)
end

--- Panels hang below each other in the top right corner.
---@param width integer
---@param height integer
---@param row integer
---@return vim.api.keyset.win_config
function M.panel(width, height, row)
  return vim.tbl_extend("force", box(width, height, row), { col = math.max(0, vim.o.columns - width - 4), zindex = 40 })
end

return M
