-- When an overlay may take the cursor, and how the cursor and mode travel there and back.
local M = {}

--- A pause this long means that the user is not in the middle of typing.
M.IDLE_MS = 600
local COMMAND_KEYS = { vim.keycode("<Cmd>"), "\128\253g" } -- The second stands for a mapping's Lua function.

---@class (exact) pinion.Focus
---@field win integer
---@field typing? boolean Insert mode, or Terminal mode in a terminal
---@field cursor? integer[]
---@field tick? integer The buffer's changedtick when `cursor` was noted

local namespace = vim.api.nvim_create_namespace("pinion.views.focus")
---@type table<integer, integer> Each channel's process
local pids = {}
--- When the last key came, and whether it gave an order (which an overlay may be the answer to) or was plain typing.
local last = { at = 0, order = false }
---@type pinion.Focus? Where the cursor is bound, while the keys that change the mode are still to run
local bound

---@return boolean
local function in_our_buffer()
  return vim.startswith(vim.bo.filetype, "pinion-")
end

---@param key string
local function note(key)
  local mode = vim.api.nvim_get_mode().mode
  local order = (key == "\r" and (mode == "c" or mode == "t"))
    or (in_our_buffer() and vim.list_contains(COMMAND_KEYS, key))
  last = { at = vim.uv.now(), order = order }
end

---@param params { pid: integer }
---@param chan integer
function M.watch(params, chan)
  if next(pids) == nil then
    -- Nothing is known of the keys before now.
    last = { at = vim.uv.now(), order = in_our_buffer() }
    vim.on_key(function(key, typed)
      if typed ~= "" then
        note(key)
      end
    end, namespace)
  end
  pids[chan] = params.pid
end

---@param ancestor integer
---@param pid integer
---@return boolean
local function leads_to(ancestor, pid)
  return ancestor == pid
    or vim.iter(vim.api.nvim_get_proc_children(ancestor)):any(function(child)
      return leads_to(child, pid)
    end)
end

--- Whether the Pi on a channel can have the cursor now without catching keys that were meant for something else.
---@param chan integer
---@return boolean
function M.is_free(chan)
  local mode = vim.api.nvim_get_mode().mode
  local idle = vim.uv.now() - last.at >= M.IDLE_MS
  -- An operator such as `cc` counts as pending for as long as its Insert mode lasts.
  local unfinished = vim.fn.state(vim.startswith(mode, "i") and "m" or "mo") ~= ""
  if not (idle or last.order) or unfinished or vim.fn.reg_recording() ~= "" then
    return false
  end
  if mode == "t" then
    local job = vim.b.terminal_job_pid
    return in_our_buffer() or (job ~= nil and leads_to(job, pids[chan]))
  end
  -- The mode stays "ic" after a completion menu has closed.
  if (mode == "i" or (mode == "ic" and vim.fn.pumvisible() == 0)) and in_our_buffer() then
    local is_empty = vim.api.nvim_buf_line_count(0) == 1 and vim.api.nvim_get_current_line() == ""
    return is_empty or vim.b.pinion_sent == vim.b.changedtick or (last.order and vim.uv.now() - last.at < 2 * M.IDLE_MS)
  end
  return mode == "n" or mode == "nt"
end

---@return pinion.Focus
function M.here()
  local mode = vim.api.nvim_get_mode().mode
  local typing, cursor = mode == "t" or vim.startswith(mode, "i"), vim.api.nvim_win_get_cursor(0)
  if typing and cursor[2] >= #vim.api.nvim_get_current_line() then
    cursor[2] = vim.v.maxcol
  end
  return bound or { win = vim.api.nvim_get_current_win(), typing = typing, cursor = cursor, tick = vim.b.changedtick }
end

--- If the text has changed since, the window's own cursor has moved with it, but cannot stay past a line's end.
---@param place pinion.Focus
local function follow_text(place)
  local tick = vim.api.nvim_buf_get_changedtick(vim.api.nvim_win_get_buf(place.win))
  if place.cursor and place.tick and place.tick ~= tick then
    local row, column = unpack(vim.api.nvim_win_get_cursor(place.win))
    place.cursor, place.tick = { row, place.cursor[2] == vim.v.maxcol and vim.v.maxcol or column }, tick
  end
end

---@param place pinion.Focus
local function put_cursor(place)
  if place.cursor and vim.bo.buftype ~= "terminal" then
    -- The text may have become shorter.
    pcall(vim.api.nvim_win_set_cursor, place.win, place.cursor)
  end
end

--- The second half of `go`, run from Normal mode.
function M.arrive()
  local place = bound
  bound = nil
  if place and place.win == vim.api.nvim_get_current_win() then
    follow_text(place)
    if place.typing then
      vim.cmd.startinsert()
    end
    put_cursor(place)
  end
end

--- Moves to a window and mode. Keys that are typed ahead run only after that.
---@param place pinion.Focus
function M.go(place)
  local mode = vim.api.nvim_get_mode().mode
  follow_text(place)
  vim.api.nvim_set_current_win(place.win)
  local typing_mode = vim.bo.buftype == "terminal" and "t" or "i"
  if not bound and mode == (place.typing and typing_mode or "n") then
    put_cursor(place)
    return
  end
  if not bound then
    vim.api.nvim_feedkeys(vim.keycode([[<C-\><C-n><Cmd>lua require("pinion.views.focus").arrive()<CR>]]), "in", false)
  end
  bound = place
end

return M
