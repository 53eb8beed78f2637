-- Which surface has which windows and the cursor, and where those windows go.
local focus = require("pinion.views.focus")
local geometry = require("pinion.views.geometry")
local paint = require("pinion.views.paint")
local queue = require("pinion.editor.queue")

local M = {}

local POLL_MS = 50

---@class (exact) pinion.ViewFrame The twin of Frame in node/views/frame.ts
---@field screen integer
---@field title string
---@field fullScreen? boolean
---@field lines pinion.Line[]
---@field bindings { name: string, keys: string[], label?: string }[]
---@field selected? integer
---@field input? pinion.Input
---@field document? { filetype?: string, tail?: boolean }
---@field footer? string

---@class (exact) pinion.Surface
---@field chan integer
---@field id integer
---@field panel boolean
---@field buf integer
---@field win? integer
---@field frame? pinion.ViewFrame
---@field field? pinion.Field
---@field origin? pinion.Focus Where the cursor came from. Set for as long as the surface has it
---@field dismissed? boolean Whether the user has closed its window
---@field wanting? integer Since when it has waited to take the cursor

---@type pinion.Surface[] Oldest first
M.surfaces = {}
--- Set while we move windows ourselves, so that it is not taken for the user's doing.
M.arranging = false

---@param surface pinion.Surface
---@param winid integer
---@return boolean
function M.owns(surface, winid)
  return winid == surface.win or (surface.field ~= nil and winid == surface.field.win)
end

--- Whether another surface has taken the cursor from this one, and will give it back.
---@param surface pinion.Surface
---@return boolean
local function is_lent(surface)
  return vim.iter(M.surfaces):any(function(other)
    return other.origin ~= nil and M.owns(surface, other.origin.win)
  end)
end

--- Closes a window that a surface or a field holds, if it has one.
---@param holder? { win?: integer }
local function shut(holder)
  local winid = holder and holder.win
  if holder and winid then
    holder.win = nil
    -- It may be gone, or be the last of its tab page.
    pcall(vim.api.nvim_win_close, winid, true)
  end
end

---@param surface pinion.Surface
function M.give_back(surface)
  local origin = surface.origin
  surface.origin = nil
  if origin and M.owns(surface, vim.api.nvim_get_current_win()) then
    focus.go(vim.api.nvim_win_is_valid(origin.win) and origin or { win = vim.fn.win_getid(1) })
  end
end

---@param surface pinion.Surface
---@param frame pinion.ViewFrame
---@param panel_row integer
---@return vim.api.keyset.win_config
local function outline(surface, frame, panel_row)
  local height = vim.api.nvim_buf_line_count(surface.buf)
  local room = frame.fullScreen and geometry.whole() or geometry.room(surface.panel)
  if frame.document and height < room.height then
    height = vim.iter(vim.api.nvim_buf_get_lines(surface.buf, 0, -1, false)):fold(0, function(sum, line)
      return sum + math.floor(vim.fn.strdisplaywidth(line) / (room.width - 8)) + 1
    end)
  end
  local outer = surface.panel and geometry.panel(room.width, height, panel_row)
    or not surface.origin and geometry.aside(room.width, height)
    or frame.fullScreen and geometry.full_screen()
    or geometry.overlay(height)
  local footer = (surface.origin or surface.panel) and frame.footer or nil
  if not (surface.origin or surface.panel) then
    footer = surface.wanting and "Waiting: pause in Normal mode to come here" or "Ctrl+W w comes back here"
  end
  outer.title, outer.footer = (" %s "):format(frame.title), footer and (" %s "):format(footer) or ""
  -- While the field has the cursor, window commands pass over the text around it.
  outer.focusable = not (surface.origin and surface.field)
  return outer
end

--- Puts a surface's windows where they belong, and the cursor in them if it has it.
---@param surface pinion.Surface
---@param frame pinion.ViewFrame
---@param panel_row integer
local function place(surface, frame, panel_row)
  if surface.win and vim.api.nvim_win_get_tabpage(surface.win) ~= vim.api.nvim_get_current_tabpage() then
    shut(surface.field)
    shut(surface)
  end
  local outer = outline(surface, frame, panel_row)
  local options = { wrap = frame.document ~= nil, linebreak = true, statuscolumn = " " }
  local opening = surface.win == nil
  surface.win = paint.float(surface.win, surface.buf, outer, options)
  if not frame.document then
    vim.api.nvim_win_set_cursor(surface.win, { (frame.selected or 0) + 1, 0 })
  elseif opening and frame.document.tail then
    vim.api.nvim_win_set_cursor(surface.win, { vim.api.nvim_buf_line_count(surface.buf), 0 })
  end
  if not surface.origin then
    shut(surface.field)
    return
  end
  local target = surface.field and surface.field:show(outer) or { win = surface.win }
  if vim.api.nvim_get_current_win() ~= target.win and not is_lent(surface) then
    focus.go(target)
  end
end

local polling = false

--- Brings every window up to date. Of several Pi processes' overlays, the oldest shows and the rest wait.
local function arrange()
  local panel_row, overlay = vim.o.showtabline == 0 and 0 or 1, nil
  for _, surface in ipairs(M.surfaces) do
    local frame = surface.frame
    if frame and surface.panel then
      place(surface, frame, panel_row)
      panel_row = panel_row + vim.api.nvim_win_get_height(surface.win) + 2
    elseif frame and not overlay then
      overlay = surface
    end
  end
  if not overlay then
    return
  end
  if overlay.wanting and (overlay.origin or focus.is_free(overlay.chan)) then
    overlay.origin, overlay.wanting = overlay.origin or focus.here(), nil
  end
  -- It shows only once the user has had time to pause, so that it seldom appears in one place and moves to another.
  if overlay.win or not overlay.wanting or vim.uv.now() - overlay.wanting > focus.IDLE_MS then
    place(overlay, overlay.frame, 0)
  end
  if overlay.wanting and not polling then
    polling = true
    vim.defer_fn(function()
      polling = false
      queue.push(M.update)
    end, POLL_MS)
  end
end

--- Makes a change to the surfaces, if any, and then arranges them.
---@param change? fun()
function M.update(change)
  M.arranging = true
  local ok, err = pcall(function()
    if change then
      change()
    end
    arrange()
  end)
  M.arranging = false
  assert(ok, err)
end

return M
