-- Shows a review: a quickfix list of hunks, drawn in their buffers too. node/features/editing/review/ decides.
local bindings = require("pinion.editor.review.bindings")
local compare = require("pinion.editor.compare")
local inline = require("pinion.editor.inline")
local quickfix = require("pinion.editor.quickfix")
local rpc = require("pinion.rpc")
local tracked = require("pinion.editor.tracked")
local windows = require("pinion.editor.windows")

local M = {}

--- A `ReviewItem` of node/editor/protocol/review.ts.
---@class (exact) pinion.ReviewItem: pinion.QuickfixPlace
---@field start integer
---@field count integer
---@field removed string[]
---@field whole boolean
---@field note? string

local LIST = "review"
local REDRAW_AFTER_TYPING_MS = 150
local namespace = vim.api.nvim_create_namespace("pinion.review")

--- A Neovim shows one review at a time.
---@type { id: string, chan: integer, items: pinion.ReviewItem[], by_path: table<string, pinion.ReviewItem[]> }?
local review

---@param event string
---@param params table
local function send(event, params)
  if review then
    rpc.send(review.chan, event, vim.tbl_extend("error", params, { id = review.id }))
  end
end

---@return boolean
local function is_in_list()
  return vim.fn.win_gettype() == "quickfix" and quickfix.is_current(LIST)
end

--- Where the user is. From the chat or Pi's terminal, that is the window they came from.
---@return { path: string, lnum: integer, whole?: boolean }?
function M.target()
  if review and is_in_list() then
    local item = review.items[vim.fn.line(".")]
    return item and { path = item.path, lnum = item.lnum, whole = item.whole }
  end
  local winid = vim.bo.buftype == "" and vim.api.nvim_get_current_win() or vim.fn.win_getid(vim.fn.winnr("#"))
  if winid ~= 0 then
    return { path = tracked.path(vim.api.nvim_win_get_buf(winid)), lnum = vim.api.nvim_win_get_cursor(winid)[1] }
  end
end

--- Goes to the next or the previous hunk, in any file and around the ends.
---@param direction 1|-1
local function step(direction)
  local items, here = review and review.items or {}, M.target()
  local goal
  for index, item in ipairs(items) do
    if here and item.path == here.path then
      local is_passed = (item.lnum - here.lnum) * direction <= 0
      if direction == 1 then
        goal = is_passed and index + 1 or goal or index
      else
        goal = not is_passed and index or goal or index - 1
      end
    end
  end
  local item = items[((goal or 1) - 1) % math.max(1, #items) + 1]
  if item then
    windows.open_file(item.path, item.lnum)
  end
end

---@type pinion.ReviewHandlers
local handlers = {
  step = step,
  command = function(args)
    -- In the side-by-side view, the keys for it and for closing lead back.
    if not ((args == "diff" or args == "close") and compare.leave()) then
      send("review.key", { args = args, target = M.target() })
    end
    return true
  end,
}

---@param bufnr integer
local function draw(bufnr)
  local items = review and vim.bo[bufnr].buftype == "" and review.by_path[tracked.path(bufnr)] or {}
  vim.api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
  -- In diff mode, lines of ours would push the two sides out of line.
  local is_compared = vim.iter(vim.fn.win_findbuf(bufnr)):any(function(winid)
    return vim.wo[winid].diff
  end)
  for _, item in ipairs(is_compared and {} or items) do
    inline.draw(bufnr, namespace, { start = item.start, count = item.count, other = item.removed, note = item.note })
  end
  -- A file keeps its keys until the review ends, so that the one for the next hunk works after its last.
  if #items > 0 or (review and vim.bo[bufnr].buftype == "quickfix" and quickfix.is_current(LIST)) then
    bindings.attach(bufnr, handlers)
  end
end

--- A buffer that is in no window is drawn when it enters one.
local function draw_all()
  for _, bufnr in ipairs(vim.api.nvim_list_bufs()) do
    vim.api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
  end
  vim.iter(vim.api.nvim_list_wins()):map(vim.api.nvim_win_get_buf):each(draw)
end

--- Whether a buffer is what a revert has left of a file that the agent added.
---@param bufnr integer
---@return boolean
local function is_spent(bufnr)
  return tracked.is_file(bufnr)
    and not vim.bo[bufnr].modified
    and not vim.uv.fs_stat(tracked.path(bufnr))
    and vim.api.nvim_buf_get_offset(bufnr, vim.api.nvim_buf_line_count(bufnr)) <= 1
end

--- Takes the current window from a file that is gone to the next hunk, or else to the file that was last used.
---@param earlier pinion.ReviewItem[] The items while that file was among them
---@param now table<string, pinion.ReviewItem[]>
local function move_on(earlier, now)
  local path = tracked.path(0)
  local at = vim.iter(ipairs(earlier)):find(function(_, item)
    return item.path == path
  end)
  if not at or now[path] or vim.wo.winfixbuf then
    return
  end
  for offset = 1, #earlier do
    local items = now[earlier[(at + offset - 1) % #earlier + 1].path]
    if items then
      vim.api.nvim_win_set_buf(0, windows.load(items[1].path))
      vim.fn.cursor(items[1].lnum, 1)
      return vim.cmd("normal! zv")
    end
  end
  local listed = vim.fn.getbufinfo({ buflisted = 1 })
  table.sort(listed, function(a, b)
    return a.lastused > b.lastused
  end)
  local last = vim.iter(listed):find(function(info)
    return vim.bo[info.bufnr].buftype == "" and not is_spent(info.bufnr)
  end)
  vim.api.nvim_win_set_buf(0, last and last.bufnr or vim.api.nvim_create_buf(true, false))
end

local function listen()
  local group = vim.api.nvim_create_augroup("pinion.review", {})
  vim.api.nvim_create_autocmd("BufWinEnter", {
    group = group,
    callback = function(event)
      draw(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd({ "TabEnter", "TabClosed" }, {
    group = group,
    callback = function()
      vim.schedule(draw_all)
    end,
  })
  local edits = 0
  vim.api.nvim_create_autocmd({ "TextChanged", "InsertLeave", "BufReadPost", "FileChangedShellPost" }, {
    group = group,
    callback = function(event)
      if vim.bo[event.buf].buftype ~= "" then
        return
      end
      local path = tracked.path(event.buf)
      edits = edits + 1
      local edit = edits
      vim.defer_fn(function()
        if edit == edits then
          send("review.edited", { path = path })
        end
      end, REDRAW_AFTER_TYPING_MS)
    end,
  })
end

---@param params { id: string, items: pinion.ReviewItem[] }
function M.update(params)
  if not review or review.id ~= params.id then
    return
  end
  local earlier, by_path = review.items, {}
  review.items, review.by_path = params.items, by_path
  for _, item in ipairs(params.items) do
    review.by_path[item.path] = review.by_path[item.path] or {}
    table.insert(review.by_path[item.path], item)
  end
  quickfix.update(LIST, params.items)
  for _, winid in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    if is_spent(vim.api.nvim_win_get_buf(winid)) and not vim.wo[winid].diff then
      vim.api.nvim_win_call(winid, function()
        move_on(earlier, by_path)
      end)
    end
  end
  draw_all()
end

---@param params { id: string }
function M.close(params)
  if not review or review.id ~= params.id then
    return
  end
  review = nil
  vim.api.nvim_del_augroup_by_name("pinion.review")
  bindings.detach(handlers)
  draw_all()
  quickfix.clear(LIST)
end

---@param params { id: string, title: string, items: pinion.ReviewItem[] }
---@param chan integer
local function open(params, chan)
  if review then
    send("review.closed", {})
    M.close(review)
  end
  review = { id = params.id, chan = chan, items = {}, by_path = {} }
  rpc.on_close(chan, function()
    M.close(params)
  end)
  listen()
  vim.cmd.stopinsert()
  local first = params.items[1]
  windows.open_file(first.path, first.lnum)
  quickfix.show({
    name = LIST,
    title = params.title .. bindings.hint({ "next", "keep", "revert" }),
    places = params.items,
  })
  M.update(params)
end

---@param params { id: string, title: string, items: pinion.ReviewItem[] }
---@param chan integer
---@return function
function M.open(params, chan)
  return quickfix.prepare(params.items, function()
    open(params, chan)
  end)
end

---@param params { text: string }
function M.say(params)
  vim.api.nvim_echo({ { params.text } }, true, {})
end

return M
