-- Overlays and panels. Node lays them out and acts on their keys; this draws its frames and reports back.
local Field = require("pinion.views.field")
local config = require("pinion.config")
local focus = require("pinion.views.focus")
local geometry = require("pinion.views.geometry")
local paint = require("pinion.views.paint")
local queue = require("pinion.editor.queue")
local rpc = require("pinion.rpc")
local windows = require("pinion.views.windows")

local M = {}

---@type table<integer, boolean>
local watched = {}

---@param params { surface: integer }
---@param chan integer
---@return pinion.Surface?
local function find(params, chan)
  return vim.iter(windows.surfaces):find(function(surface)
    return surface.chan == chan and surface.id == params.surface and not surface.dismissed
  end)
end

---@param surface pinion.Surface
---@return table
local function room_of(surface)
  local extra = { keys = config.values.keys.view, passive = surface.panel and not surface.origin }
  extra.whole = not surface.panel and geometry.whole() or nil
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

---@param surface pinion.Surface
local function remove(surface)
  windows.update(function()
    windows.surfaces = vim.tbl_filter(function(each)
      return each ~= surface
    end, windows.surfaces)
    windows.give_back(surface)
    if surface.field then
      surface.field:destroy()
    end
    if vim.api.nvim_buf_is_valid(surface.buf) then
      vim.api.nvim_buf_delete(surface.buf, { force = true })
    end
  end)
end

---@param surface pinion.Surface
---@param frame pinion.ViewFrame
local function bind(surface, frame)
  local field, actions = surface.field, {}
  for _, binding in ipairs(frame.bindings) do
    local function run()
      if surface.panel and binding.name == "close" then
        windows.update(function()
          windows.give_back(surface)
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
  for _, surface in ipairs(windows.surfaces) do
    local inside = windows.owns(surface, winid)
    if inside ~= (surface.origin ~= nil) then
      surface.origin = inside and { win = previous } or nil
      report(surface, { room = room_of(surface) })
    end
  end
  queue.push_soon(windows.update)
end

---@param event { match: string }
local function on_closed(event)
  for _, surface in ipairs(windows.surfaces) do
    if windows.owns(surface, tonumber(event.match) or -1) then
      report(surface, { dismissed = true })
      surface.frame, surface.dismissed = nil, true
      queue.push_soon(function()
        remove(surface)
      end)
    end
  end
end

local function on_resized()
  for _, surface in ipairs(windows.surfaces) do
    report(surface, { room = room_of(surface) })
  end
end

local group = vim.api.nvim_create_augroup("pinion.views", {})
for event, callback in pairs({ WinEnter = on_enter, WinClosed = on_closed, VimResized = on_resized }) do
  vim.api.nvim_create_autocmd(event, {
    group = group,
    callback = function(args)
      if #windows.surfaces > 0 and not windows.arranging then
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
  table.insert(windows.surfaces, surface)
  if not watched[chan] then
    watched[chan] = true
    rpc.on_close(chan, function()
      for _, each in ipairs(windows.surfaces) do
        if each.chan == chan then
          remove(each)
        end
      end
    end)
  end
  return room_of(surface)
end

---@param params { surface: integer, frame: pinion.ViewFrame, from: integer }
---@param chan integer
function M.draw(params, chan)
  local surface, frame = find(params, chan), params.frame
  if not surface then
    return
  end
  local is_new = not surface.frame or surface.frame.screen ~= frame.screen
  local old_field = surface.field
  windows.update(function()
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
    windows.update(function()
      old_field:destroy()
    end)
  end
end

---@param params { surface: integer }
---@param chan integer
function M.enter(params, chan)
  local surface = find(params, chan)
  if surface then
    windows.update(function()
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
