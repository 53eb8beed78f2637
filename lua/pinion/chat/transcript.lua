-- A chat's transcript buffer. The host decides its lines, highlights and folds; this applies them.
-- The buffer ends with one empty line of its own, and a window follows the stream while its cursor is there.
local buffer = require("pinion.chat.buffer")
local highlights = require("pinion.chat.highlights")
local host = require("pinion.host")

local api, fn = vim.api, vim.fn

local M = {}

---@class (exact) pinion.Transcript
---@field bufnr? integer
---@field stale boolean The host's rows are not the buffer's, so only a frame that starts afresh applies
---@field unsaved? integer[] The rows that are in no session file yet
---@field footer? integer The first row of the footer
---@field reported? pinion.Viewport

---@class (exact) pinion.Viewport
---@field views integer[][]
---@field tail integer
---@field width integer

---@class (exact) pinion.ChatFrame
---@field chat string
---@field reset boolean
---@field edits { from: integer, to: integer, lines: string[] }[]
---@field paints { row: integer, spans: [integer, integer, string][] }[]
---@field folds { from: integer, to: integer, open: boolean }[]
---@field unsaved? integer[]
---@field footer integer
---@field state? pinion.ChatState

--- What the rest of a wrapped line stays clear of: a mark, a list's bullet or number, or a diff's line number.
local HANGING = [[\v^(\s*([-*+>❯·✓✗●∴]|\d+[.)])|  [-+ ]\s*\d+) ]]

local namespace = api.nvim_create_namespace("pinion.transcript")

---@param chat pinion.Chat
---@return integer[]
local function windows(chat)
  return buffer.is_alive(chat.transcript.bufnr) and fn.win_findbuf(chat.transcript.bufnr) or {}
end

---@param winid integer
---@return boolean
local function is_following(winid)
  return api.nvim_win_get_cursor(winid)[1] == api.nvim_buf_line_count(api.nvim_win_get_buf(winid))
end

--- Adds the runs of rows that the current window shows, leaving out the insides of closed folds.
---@param views integer[][]
local function collect_views(views)
  local from, last = fn.line("w0"), fn.line("w$")
  local lnum = from
  while lnum <= last do
    local fold_end = fn.foldclosedend(lnum)
    if fold_end > 0 or lnum == last then
      table.insert(views, { from - 1, lnum })
      lnum = math.max(lnum, fold_end)
      from = lnum + 1
    end
    lnum = lnum + 1
  end
end

---@param chat pinion.Chat
---@return pinion.Viewport
function M.viewport(chat)
  local viewport = { views = {}, tail = 0, width = (chat.transcript.reported or { width = 80 }).width }
  for _, winid in ipairs(windows(chat)) do
    api.nvim_win_call(winid, function()
      collect_views(viewport.views)
    end)
    viewport.width = api.nvim_win_get_width(winid)
    viewport.tail = math.max(viewport.tail, is_following(winid) and api.nvim_win_get_height(winid) or 0)
  end
  chat.transcript.reported = viewport
  return viewport
end

--- Tells the host what is in sight, if that has changed.
---@param chat pinion.Chat
---@param fresh? boolean A window has no folds yet
function M.report(chat, fresh)
  local before = chat.transcript.reported
  local viewport = M.viewport(chat)
  if chat.opened and (fresh or not vim.deep_equal(before, viewport)) then
    host.send("chat.view", vim.tbl_extend("force", viewport, { chat = chat.id, fresh = fresh }))
  end
end

--- The buffer, made again and refilled by the host if the user has deleted it.
---@param chat pinion.Chat
---@return integer bufnr
function M.buffer(chat)
  local transcript = chat.transcript
  if buffer.is_alive(transcript.bufnr) then
    return transcript.bufnr
  end
  if transcript.bufnr then
    host.send("chat.redraw", { chat = chat.id })
  end
  local bufnr = buffer.create(chat, "chat")
  chat.transcript = { bufnr = bufnr, stale = true }
  vim.bo[bufnr].undolevels = -1
  vim.bo[bufnr].formatlistpat = HANGING
  vim.bo[bufnr].modifiable = false
  require("pinion.chat.actions").map(chat, bufnr, "chat")
  -- Opening a fold has no event of its own, but ends in SafeState.
  api.nvim_create_autocmd("SafeState", {
    buffer = bufnr,
    callback = function()
      M.report(chat)
    end,
  })
  api.nvim_create_autocmd("BufWinEnter", {
    buffer = bufnr,
    callback = function()
      -- Neovim restores the folds that the buffer had when last shown, wherever their lines have gone since.
      vim.cmd("setlocal foldmethod=manual | normal! zE")
      M.report(chat, true)
    end,
  })
  return bufnr
end

---@param bufnr integer
---@param from integer
---@param to integer
---@param lines string[]
local function set_lines(bufnr, from, to, lines)
  if from ~= to then
    api.nvim_buf_clear_namespace(bufnr, namespace, from, to)
  end
  vim.bo[bufnr].modifiable = true
  api.nvim_buf_set_lines(bufnr, from, to, false, lines)
  vim.bo[bufnr].modifiable = false
end

---@param bufnr integer
---@param row integer
---@param spans [integer, integer, string][]
local function paint(bufnr, row, spans)
  for index, span in ipairs(spans) do
    local from, to, group = unpack(span)
    local mark = { end_col = to, priority = 100 + math.min(index, 90), strict = false }
    if to < 0 then
      mark = { line_hl_group = group }
    elseif group == "" then
      mark.conceal = ""
    else
      mark.hl_group = highlights.resolve(group)
    end
    api.nvim_buf_set_extmark(bufnr, namespace, row, from, mark)
  end
end

--- Makes folds in the current window. One that holds the cursor stays open: a search may have led there.
---@param folds { from: integer, to: integer, open: boolean }[]
local function fold(folds)
  local cursor = fn.line(".")
  for _, range in ipairs(folds) do
    local first = range.from + 1
    if fn.foldlevel(first) == 0 then
      vim.cmd(("%d,%dfold"):format(first, range.to))
      if range.open or vim.wo.foldlevel > 0 or (cursor > first and cursor <= range.to) then
        vim.cmd(first .. "foldopen")
      end
    end
  end
end

---@param winid integer
---@param refill? boolean Lines have gone or folded, so earlier ones should come back into view
local function go_to_end(winid, refill)
  api.nvim_win_call(winid, function()
    fn.winrestview({ lnum = fn.line("$"), col = 0, topline = refill and 1 or nil, skipcol = refill and 0 or nil })
    -- Scrolls, which would otherwise wait until the window is the current one.
    fn.line("w0")
  end)
end

---@param chat pinion.Chat
function M.follow(chat)
  vim.iter(windows(chat)):each(go_to_end)
end

---@param chat pinion.Chat
---@param frame pinion.ChatFrame
function M.apply(chat, frame)
  local bufnr = M.buffer(chat)
  if chat.transcript.stale and not frame.reset then
    return
  end
  chat.transcript.stale, chat.transcript.unsaved, chat.transcript.footer = false, frame.unsaved, frame.footer
  local shown = windows(chat)
  local following = frame.reset and shown or vim.tbl_filter(is_following, shown)
  local shrinks = frame.reset or #frame.folds > 0
  if frame.reset then
    set_lines(bufnr, 0, -1, {})
  end
  for _, edit in ipairs(frame.edits) do
    set_lines(bufnr, edit.from, edit.to, edit.lines)
    shrinks = shrinks or #edit.lines < edit.to - edit.from
  end
  for _, line in ipairs(frame.paints) do
    paint(bufnr, line.row, line.spans)
  end
  for _, winid in ipairs(frame.folds[1] and shown or {}) do
    api.nvim_win_call(winid, function()
      -- The user may have chosen another way to fold.
      if vim.wo.foldmethod == "manual" then
        fold(frame.folds)
      end
    end)
  end
  for _, winid in ipairs(following) do
    go_to_end(winid, shrinks)
  end
end

--- Adds words of our own, for when there is no host to say them.
---@param chat pinion.Chat
---@param text string
---@param group string
function M.say(chat, text, group)
  local bufnr = M.buffer(chat)
  local row = api.nvim_buf_line_count(bufnr) - 1
  local lines = vim.split(text, "\n")
  chat.transcript.stale = true
  set_lines(bufnr, row, row, lines)
  api.nvim_buf_set_extmark(bufnr, namespace, row, 0, { end_row = row + #lines, hl_group = group })
  M.follow(chat)
end

--- The streamed text that a host took with it. What showed that host at work is removed.
---@param chat pinion.Chat
---@return string?
function M.take_unsaved(chat)
  local bufnr, rows = chat.transcript.bufnr, chat.transcript.unsaved
  chat.transcript.unsaved = nil
  if not (bufnr and buffer.is_alive(bufnr)) or chat.transcript.stale then
    return nil
  end
  chat.transcript.stale = true
  set_lines(bufnr, chat.transcript.footer, api.nvim_buf_line_count(bufnr) - 1, {})
  return rows and buffer.text(bufnr, rows[1], rows[2])
end

api.nvim_create_autocmd({ "WinScrolled", "WinResized" }, {
  group = api.nvim_create_augroup("PinionTranscript", {}),
  callback = function(event)
    for _, chat in ipairs(require("pinion.chat.registry").all) do
      for _, winid in ipairs(event.event == "WinResized" and vim.tbl_filter(is_following, windows(chat)) or {}) do
        go_to_end(winid, true)
      end
      M.report(chat)
    end
  end,
})

return M
