-- Overlays and panels. Node lays them out and acts on their keys; this draws its frames and reports back.
local Field = require("pinion.views.field")
local config = require("pinion.config")
local focus = require("pinion.views.focus")
local geometry = require("pinion.views.geometry")
local paint = require("pinion.views.paint")
local queue = require("pinion.editor.queue")
local rpc = require("pinion.rpc")

local M = {}

local POLL_MS = 50

---@class (exact) pinion.Frame The twin of Frame in node/views/frame.ts
---@field screen integer
---@field title string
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
---@field frame? pinion.Frame
---@field field? pinion.Field
---@field origin? pinion.Place Where the cursor came from. Set for as long as the surface has it
---@field dismissed? boolean Whether the user has closed its window
---@field wanting? integer Since when it has waited to take the cursor

---@type pinion.Surface[] Oldest first
local surfaces = {}
---@type table<integer, boolean>
local watched = {}
--- Set while we move windows ourselves, so that it is not taken for the user's doing.
local arranging = false

---@param params { surface: integer }
---@param chan integer
---@return pinion.Surface?
local function find(params, chan)
  return vim.iter(surfaces):find(function(surface)
    return surface.chan == chan and surface.id == params.surface and not surface.dismissed
  end)
end

---@param surface pinion.Surface
---@param winid integer
---@return boolean
local function owns(surface, winid)
  return winid == surface.win or (surface.field ~= nil and winid == surface.field.win)
end

--- Whether another surface has taken the cursor from this one, and will give it back.
---@param surface pinion.Surface
---@return boolean
local function is_lent(surface)
  return vim.iter(surfaces):any(function(other)
    return other.origin ~= nil and owns(surface, other.origin.win)
  end)
end

---@param surface pinion.Surface
---@return table
local function room_of(surface)
  local extra = { keys = config.values.keys.view, passive = surface.panel and not surface.origin }
  return vim.tbl_extend("force", geometry.room(surface.panel), extra)
end

---@param surface pinion.Surface
---@param event table
local function report(surface, event)
  event.surface, event.screen = surface.id, surface.frame and surface.frame.screen or 0
  if surface.field and vim.api.nvim_buf_is_loaded(surface.field.buf) then
    event.typed = { input = surface.field.input.id, text = surface.field:read() }
  end
  rpc.send(surface.chan, "view", event)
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
local function give_back(surface)
  local origin = surface.origin
  surface.origin = nil
  if origin and owns(surface, vim.api.nvim_get_current_win()) then
    focus.go(vim.api.nvim_win_is_valid(origin.win) and origin or { win = vim.fn.win_getid(1) })
  end
end

---@param surface pinion.Surface
---@param frame pinion.Frame
---@param panel_row integer
---@return vim.api.keyset.win_config
local function outline(surface, frame, panel_row)
  local height = vim.api.nvim_buf_line_count(surface.buf)
  local room = geometry.room(surface.panel)
  if frame.document and height < room.height then
    height = vim.iter(vim.api.nvim_buf_get_lines(surface.buf, 0, -1, false)):fold(0, function(sum, line)
      return sum + math.floor(vim.fn.strdisplaywidth(line) / (room.width - 8)) + 1
    end)
  end
  local outer = surface.panel and geometry.panel(room.width, height, panel_row)
    or (surface.origin and geometry.overlay(height) or geometry.aside(height))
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
---@param frame pinion.Frame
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
  for _, surface in ipairs(surfaces) do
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
  arranging = true
  local ok, err = pcall(function()
    if change then
      change()
    end
    arrange()
  end)
  arranging = false
  assert(ok, err)
end

---@param surface pinion.Surface
local function remove(surface)
  M.update(function()
    surfaces = vim.tbl_filter(function(each)
      return each ~= surface
    end, surfaces)
    give_back(surface)
    if surface.field then
      surface.field:destroy()
    end
    if vim.api.nvim_buf_is_valid(surface.buf) then
      vim.api.nvim_buf_delete(surface.buf, { force = true })
    end
  end)
end

---@param surface pinion.Surface
---@param frame pinion.Frame
local function bind(surface, frame)
  local field, actions = surface.field, {}
  for _, binding in ipairs(frame.bindings) do
    local function run()
      if surface.panel and binding.name == "close" then
        M.update(function()
          give_back(surface)
        end)
        report(surface, { room = room_of(surface) })
      else
        report(surface, { press = binding.name })
      end
    end
    local own = config.values.keys.view[binding.name] ~= nil
    for _, key in ipairs(own and { "" } or binding.keys) do
      local desc = binding.label or binding.name:gsub("_", " ")
      table.insert(
        actions,
        { name = binding.name, keys = key, desc = desc, modes = field and field:modes(key), run = run }
      )
    end
  end
  paint.bind(field and field.buf or surface.buf, actions)
end

--- Follows the cursor when the user moves it into or out of a surface.
local function on_enter()
  local winid, previous = vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#"))
  for _, surface in ipairs(surfaces) do
    local inside = owns(surface, winid)
    if inside ~= (surface.origin ~= nil) then
      surface.origin = inside and { win = previous } or nil
      report(surface, { room = room_of(surface) })
    end
  end
  vim.schedule(function()
    queue.push(M.update)
  end)
end

---@param event { match: string }
local function on_closed(event)
  for _, surface in ipairs(surfaces) do
    if owns(surface, tonumber(event.match) or -1) then
      report(surface, { dismissed = true })
      surface.frame, surface.dismissed = nil, true
      vim.schedule(function()
        queue.push(function()
          remove(surface)
        end)
      end)
    end
  end
end

local function on_resized()
  for _, surface in ipairs(surfaces) do
    report(surface, { room = room_of(surface) })
  end
end

local group = vim.api.nvim_create_augroup("pinion.views", {})
for event, callback in pairs({ WinEnter = on_enter, WinClosed = on_closed, VimResized = on_resized }) do
  vim.api.nvim_create_autocmd(event, {
    group = group,
    callback = function(args)
      if #surfaces > 0 and not arranging then
        callback(args)
      end
    end,
  })
end

---@param params { surface: integer, panel: boolean }
---@param chan integer
---@return table room
function M.open(params, chan)
  local surface = { chan = chan, id = params.surface, panel = params.panel, buf = paint.buffer() }
  table.insert(surfaces, surface)
  if not watched[chan] then
    watched[chan] = true
    rpc.on_close(chan, function()
      for _, each in ipairs(surfaces) do
        if each.chan == chan then
          remove(each)
        end
      end
    end)
  end
  return room_of(surface)
end

---@param params { surface: integer, frame: pinion.Frame, from: integer }
---@param chan integer
function M.draw(params, chan)
  local surface, frame = find(params, chan), params.frame
  if not surface then
    return
  end
  local is_new = not surface.frame or surface.frame.screen ~= frame.screen
  local old_field = surface.field
  M.update(function()
    local last = vim.api.nvim_buf_line_count(surface.buf)
    local at_end = surface.win and vim.api.nvim_win_get_cursor(surface.win)[1] == last
    surface.frame = frame
    paint.lines(surface.buf, params.from, frame.lines)
    paint.select(surface.buf, frame.selected)
    local document = frame.document
    if document and surface.win then
      local follows = is_new and document.tail or (not is_new and at_end and (document.tail or last > 1))
      if follows or is_new then
        vim.api.nvim_win_set_cursor(surface.win, { follows and vim.api.nvim_buf_line_count(surface.buf) or 1, 0 })
      end
    end
    if is_new then
      vim.bo[surface.buf].syntax = document and document.filetype or ""
      surface.wanting = not surface.panel and vim.uv.now() or nil
    end
    if not frame.input then
      surface.field = nil
    elseif is_new or not old_field or old_field.input.id ~= frame.input.id then
      surface.field = Field.new(frame.input, function()
        report(surface, {})
      end)
    else
      old_field.input = frame.input
    end
    bind(surface, frame)
  end)
  -- Only now has the cursor left it.
  if old_field and old_field ~= surface.field then
    M.update(function()
      old_field:destroy()
    end)
  end
end

---@param params { surface: integer }
---@param chan integer
function M.enter(params, chan)
  local surface = find(params, chan)
  if surface then
    M.update(function()
      surface.origin = surface.origin or focus.here()
    end)
    report(surface, { room = room_of(surface) })
  end
end

---@param params { surface: integer }
---@param chan integer
function M.close(params, chan)
  local surface = find(params, chan)
  if surface then
    remove(surface)
  end
end

return M
