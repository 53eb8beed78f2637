-- A floating terminal with no process: the host writes to it and gets its keys. Extensions' components run in one.
local focus = require("pinion.views.focus")
local geometry = require("pinion.views.geometry")
local queue = require("pinion.editor.queue")
local rpc = require("pinion.rpc")

local api = vim.api

local M = {}

local FOCUS_POLL_MS = 50

---@class (exact) pinion.Terminal
---@field bufnr integer
---@field winid integer
---@field channel integer
---@field origin pinion.Focus

---@type table<string, pinion.Terminal>
local terminals = {}
--- Those that wait for the cursor to be free.
---@type table<string, true>
local wanted = {}

---@return vim.api.keyset.win_config
local function place()
  return geometry.overlay(vim.o.lines)
end

---@param winid integer
---@return { columns: integer, rows: integer }
local function size(winid)
  return { columns = api.nvim_win_get_width(winid), rows = api.nvim_win_get_height(winid) }
end

---@param id integer
---@param chan integer
---@return integer winid
local function create(id, chan)
  local origin, bufnr = focus.here(), api.nvim_create_buf(false, true)
  local winid = api.nvim_open_win(bufnr, false, vim.tbl_extend("force", place(), { style = "minimal" }))
  local channel = api.nvim_open_term(bufnr, {
    force_crlf = false,
    on_input = function(_, _, _, data)
      rpc.send(chan, "terminal.input", { id = id, data = data })
    end,
  })
  terminals[chan .. ":" .. id] = { bufnr = bufnr, winid = winid, channel = channel, origin = origin }
  api.nvim_create_autocmd("VimResized", {
    callback = function()
      if not api.nvim_win_is_valid(winid) then
        return true
      end
      api.nvim_win_set_config(winid, place())
      rpc.send(chan, "terminal.resize", vim.tbl_extend("error", { id = id }, size(winid)))
    end,
  })
  api.nvim_create_autocmd("WinClosed", {
    pattern = tostring(winid),
    once = true,
    callback = function()
      rpc.send(chan, "terminal.closed", { id = id })
    end,
  })
  rpc.on_close(chan, function()
    M.close({ id = id }, chan)
  end)
  -- Many people map <Esc> to leave Terminal mode, and components need it to close.
  vim.keymap.set("t", "<Esc>", "<Esc>", { buffer = bufnr, nowait = true })
  vim.wo[winid][0].winfixbuf = true
  vim.bo[bufnr].filetype = "pinion-view"
  focus.go({ win = winid, typing = true })
  require("pinion.editor.events").fire({ name = "Question", data = {} })
  return winid
end

--- Opens once that will not catch keys meant for something else, and answers with its size.
---@param params { id: integer }
---@param chan integer
---@return fun(done: fun(size: table?, err: string?))
function M.open(params, chan)
  local key = chan .. ":" .. params.id
  wanted[key] = true
  return function(done)
    local function try()
      if not wanted[key] then
        done(nil, "It was closed before it could open.")
      elseif focus.is_free(chan) then
        done(size(create(params.id, chan)))
      elseif rpc.is_open(chan) then
        vim.defer_fn(function()
          queue.push(try)
        end, FOCUS_POLL_MS)
      end
    end
    try()
  end
end

---@param params { id: integer, data: string }
---@param chan integer
function M.write(params, chan)
  local terminal = terminals[chan .. ":" .. params.id]
  if terminal and api.nvim_buf_is_loaded(terminal.bufnr) then
    api.nvim_chan_send(terminal.channel, params.data)
  end
end

---@param params { id: integer }
---@param chan integer
function M.close(params, chan)
  local key = chan .. ":" .. params.id
  local terminal = terminals[key]
  terminals[key], wanted[key] = nil, nil
  if not terminal then
    return
  end
  if api.nvim_get_current_win() == terminal.winid and api.nvim_win_is_valid(terminal.origin.win) then
    focus.go(terminal.origin)
  end
  -- The user may have deleted it.
  pcall(api.nvim_buf_delete, terminal.bufnr, { force = true })
end

return M
